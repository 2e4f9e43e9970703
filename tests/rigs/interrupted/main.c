/*
 * A task on FreeRTOS that ends as the first letter on its console names, while a timer's interrupt
 * goes on. `on_timer` and `on_tick` are for breakpoints, and are first called when the task is well
 * past its start. With a capital letter the kernel can mask that interrupt.
 * Link with --wrap=SysTick_Handler.
 */
#include "FreeRTOS.h"
#include "board.h"
#include "task.h"

#define APART __attribute__((noipa))
#define ATOMIC(work) { taskDISABLE_INTERRUPTS(); work; taskENABLE_INTERRUPTS(); }
/* The kernel masks from 0x50 on. */
enum { URGENT = 0x10, MASKABLE = 0x60 };

volatile uint32_t sink, ticks, is_ok = 1, priority;

APART void blink(void) { for (int i = 0; i < 1000; i++) sink++; }

APART void on_timer(void) { sink++; }
APART void on_tick(void) { sink--; }

void timer_handler(void) {
#ifdef OWN_MASK
  uint32_t mask;
  __asm volatile("mrs %0, basepri; msr basepri_max, %1" : "=&r"(mask) : "r"(OWN_MASK));
  on_timer();
  __asm volatile("msr basepri, %0" ::"r"(mask));
#else
  on_timer();
#endif
}

/* The chip's timers keep no steady pace in QEMU, so SysTick leaves the kernel and drives this one. */
void __wrap_SysTick_Handler(void) {
  if (priority && ++ticks > 5) on_tick(), NVIC_ISPR0 = 1 << TIMER_IRQ;
}

APART static void start_timer(uint32_t rank) {
  ((volatile uint8_t *)0xE000E400)[TIMER_IRQ] = priority = rank;
  NVIC_ISER0 = 1 << TIMER_IRQ;
  *(volatile uint8_t *)0xE000ED23 = URGENT; /* SysTick */
}

APART static void fail(void) {
  for (;;) {
    configASSERT(!is_ok);
    vTaskDelay(1);
  }
}

APART static void freeze(void) {
  taskENTER_CRITICAL();
  sink++;
  for (;;) {} /* freeze */
}

APART static void shut_out(void) {
  __asm volatile("cpsid f");
  for (;;) {}
}

/* These are sound. Kernels' masks end in such barriers too. */
APART static void settle(void) {
  __asm volatile("cpsie i; dsb; isb"); for (;;) {}
}

APART static void rest(void) {
  print("resting\n");
  for (;;) {}
}

APART static void guard_each(void) {
  for (;;) ATOMIC(blink());
}

APART static void guard_first(void) {
  ATOMIC(for (int i = 0; i < 100; i++) blink());
  for (;;) vTaskDelay(1);
}

static void app_task(void *unused) {
  int letter;
  print("boot\n");
  while ((letter = poll_char()) < 0) {}
  start_timer(letter < 'a' ? MASKABLE : URGENT);
  letter |= 'a' - 'A';
  print("!");
  if (letter == 'a') fail();
  if (letter == 'f') freeze();
  if (letter == 'x') shut_out();
  if (letter == 's') settle();
  if (letter == 'e') guard_each();
  if (letter == 'g') guard_first();
  rest();
}

void vApplicationIdleHook(void) { __asm volatile("wfi"); }

void vApplicationStackOverflowHook(TaskHandle_t task, char *name) {
  taskDISABLE_INTERRUPTS();
  for (;;) {}
}

int main(void) {
  xTaskCreate(app_task, "app", 256, NULL, 1, NULL);
  vTaskStartScheduler();
}
