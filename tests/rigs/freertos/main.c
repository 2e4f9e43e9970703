/*
 * Three tasks on FreeRTOS. "shell" answers `ping`, and `headroom` with the kernel's own figure for
 * "sensor". Any other command starts the defect of that name, as -DDEFECT='"name"' does at each boot.
 * Tests find a line by the comment at its end.
 */
#include "FreeRTOS.h"
#include "board.h"
#include "queue.h"
#include "semphr.h"
#include "task.h"

#define NOINLINE __attribute__((noinline))
#define REBOOTING 0x5EB007ED

typedef void (*Job)(void);

SemaphoreHandle_t bus_lock, cfg_lock, log_lock;
QueueHandle_t jobs;
TaskHandle_t sensor, logger;
volatile uint32_t samples, interrupts, channel = 9;
volatile float level = 1.5f;
Job volatile on_sample, logger_job;
/* Above the variables, where start-up code leaves it alone. */
#define REBOOT_FLAG REG(0x20010000)

NOINLINE static void take_both(SemaphoreHandle_t first, SemaphoreHandle_t second) {
  xSemaphoreTake(first, portMAX_DELAY);
  vTaskDelay(3);
  xSemaphoreTake(second, portMAX_DELAY); /* take_both */
  samples++;
}

static void bus_then_cfg(void) { take_both(bus_lock, cfg_lock); }
static void log_then_bus(void) { take_both(log_lock, bus_lock); }

NOINLINE static uint32_t filter(uint32_t depth) {
  volatile uint32_t window[8];
  for (int i = 0; i < 8; i++) window[i] = depth;
  vTaskDelay(depth ? 0 : 1);
  return depth ? filter(depth - 1) + window[3] : 0; /* filter */
}

static void overflow(void) { samples = filter(channel * 2); }

NOINLINE static void select_channel(void) {
  configASSERT(channel > 0);
  samples++;
  configASSERT(channel < 8); /* select_channel */
  samples++;
  configASSERT(channel != 3);
}

NOINLINE static void give_nothing(void) {
  xSemaphoreGive((SemaphoreHandle_t)on_sample); /* give_nothing */
  samples++;
}

NOINLINE static void notify_listener(void) {
  on_sample(); /* notify_listener */
  samples++;
}

NOINLINE static void wait_for_ready(void) {
  taskENTER_CRITICAL();
  while (channel) {} /* wait_for_ready */
  taskEXIT_CRITICAL();
}

static void freeze(void) {
  taskDISABLE_INTERRUPTS();
  for (;;) {}
}

NOINLINE static void start_timer(void) {
  NVIC_ISER0 = NVIC_ISPR0 = 1 << TIMER_IRQ;
  for (;;) {}
}

static void hang_in_handler(void) {
  channel = 0;
  start_timer();
}

void timer_handler(void) {
  while (!channel) {} /* timer_handler */
  interrupts++;
  NVIC_ISPR0 = 1 << TIMER_IRQ;
}

static void keep_lock(void) {
  xSemaphoreTake(cfg_lock, portMAX_DELAY);
  vTaskSuspend(NULL);
}

/* No defect, though interrupts are masked nearly all of the time. */
static void keep_busy(void) {
  for (;;) {
    taskENTER_CRITICAL();
    for (int i = 0; i < 20000; i++) samples++;
    taskEXIT_CRITICAL();
  }
}

static void in_sensor(Job job) { xQueueSend(jobs, &job, portMAX_DELAY); }

static int is(const char *line, const char *word) {
  while (*word && *line == *word) line++, word++;
  return *line == *word;
}

NOINLINE static void handle_command(const char *line) {
  if (is(line, "ping")) print("pong\r\n");
#ifndef BARE
  if (is(line, "headroom")) {
    print_number(uxTaskGetStackHighWaterMark(sensor) * sizeof(StackType_t));
    print(" bytes\r\n");
  }
#endif
  if (is(line, "deadlock")) {
    in_sensor(bus_then_cfg);
    take_both(cfg_lock, bus_lock);
  }
  if (is(line, "deadlock3")) {
    in_sensor(bus_then_cfg);
    logger_job = log_then_bus;
    xTaskNotifyGive(logger);
    take_both(cfg_lock, log_lock);
  }
  if (is(line, "kept_lock")) {
    in_sensor(keep_lock);
    take_both(log_lock, cfg_lock);
  }
  if (is(line, "busy")) in_sensor(keep_busy);
  if (is(line, "overflow")) in_sensor(overflow);
  if (is(line, "assert")) in_sensor(select_channel);
  if (is(line, "kernel_assert")) in_sensor(give_nothing);
  if (is(line, "null_call")) in_sensor(notify_listener);
  if (is(line, "masked")) in_sensor(wait_for_ready);
  if (is(line, "freeze")) in_sensor(freeze);
#ifdef __riscv
  if (is(line, "deafen")) {
    __asm volatile("csrw mie, zero");
    for (;;) {}
  }
#endif
  if (is(line, "storm")) in_sensor(start_timer);
  if (is(line, "stuck_handler")) in_sensor(hang_in_handler);
  if (is(line, "restart")) in_sensor(restart);
  if (is(line, "save")) print("saved\r\n"), restart();
  if (is(line, "reboot_loop")) {
    REBOOT_FLAG = REBOOTING;
    in_sensor(restart);
  }
}

static void shell_task(void *unused) {
  print("boot: freertos\r\n");
  if (REBOOT_FLAG == REBOOTING) {
    vTaskDelay(15);
    in_sensor(restart);
  }
#ifdef DEFECT
  handle_command(DEFECT);
#endif
  char line[24];
  for (unsigned length = 0;;) {
    int c = poll_char();
    if (c < 0) vTaskDelay(1); /* shell_task */
    else if (c >= ' ' && length < sizeof line - 1) line[length++] = (char)c;
    else if (length) {
      line[length] = 0;
      length = 0;
      handle_command(line);
    }
  }
}

static void sensor_task(void *unused) {
#ifdef __ARM_FP
  level *= 2; /* So its context holds the FPU's registers, and those of the others do not. */
#endif
  for (Job job;;) {
    xQueueReceive(jobs, &job, portMAX_DELAY); /* sensor_task */
    job();
  }
}

static void logger_task(void *unused) {
  for (;;) {
    ulTaskNotifyTake(pdTRUE, portMAX_DELAY); /* logger_task */
    logger_job();
  }
}

void vApplicationIdleHook(void) { __asm volatile("wfi"); }

void vApplicationStackOverflowHook(TaskHandle_t task, char *name) {
  taskDISABLE_INTERRUPTS();
  for (;;) {}
}

#ifdef ASSERT_CALLS
void vAssertCalled(const char *file, int line) {
  taskDISABLE_INTERRUPTS();
  print(file);
  print(":");
  print_number((uint32_t)line);
  print("\r\n");
  for (;;) {}
}
#endif

__attribute__((noipa)) void blink(void) {
  for (int i = 0; i < 1000000; i++) samples++;
}

#ifdef ASSERT_WAITS
void vAssertCalled(const char *file, int line) {
  for (;;) ASSERT_WAITS;
}
#endif

#ifdef ON_FAULT
void freertos_risc_v_application_exception_handler(void) {
  for (;;) { ON_FAULT; }
}

/* An entry of the application's own, which handles faults on the task's stack. */
__attribute__((naked, aligned(4))) void own_entry(void) {
  __asm("csrw mscratch, t0; csrr t0, mcause; bltz t0, 1f; addi t0, t0, -11; beqz t0, 1f\n"
        "call freertos_risc_v_application_exception_handler\n"
        "1: csrr t0, mscratch; j freertos_risc_v_trap_handler");
}
#endif

int main(void) {
#ifdef OWN_ENTRY
  __asm volatile("csrw mtvec, %0" ::"r"(own_entry));
#endif
  bus_lock = xSemaphoreCreateMutex();
  cfg_lock = xSemaphoreCreateMutex();
  log_lock = xSemaphoreCreateMutex();
  jobs = xQueueCreate(2, sizeof(Job));
  vQueueAddToRegistry(jobs, "job queue");
  xTaskCreate(shell_task, "shell", 256, NULL, 1, NULL);
  xTaskCreate(logger_task, "logger", 192, NULL, 2, &logger);
  /* What "sensor" overflows into. */
  on_sample = pvPortMalloc(1024) ? NULL : restart;
  xTaskCreate(sensor_task, "sensor", 192, NULL, 3, &sensor);
#ifdef RESTARTS_IN_MAIN
  while (poll_char() < 0) {}
  restart();
#endif
  vTaskStartScheduler();
}
