/* Three threads on the kernel in init.c. -DDEFECT=name chooses what "sensor" does. */
#include "board.h"
#include "kernel.h"

struct { int speed; struct k_mutex lock; } bus;
struct k_sem work;
struct k_thread _k_thread_obj_sensor, _k_thread_obj_shell, _k_thread_obj_logger;
/* As if from the heap: no variable covers it. */
#define LOOSE_LOCK ((struct k_mutex *)0x20010000)

static void take_both(struct k_mutex *first, struct k_mutex *second) {
  z_impl_k_mutex_lock(first);
  k_yield();
  z_impl_k_mutex_lock(second); /* take_both */
}

void deadlock(void) { take_both(&bus.lock, LOOSE_LOCK); }
void sound(void) { z_impl_k_sem_take(&work); /* sound */ }
void panic(void) {
  k_except(K_ERR_KERNEL_PANIC); /* panic */
  bus.speed++;
}
void nested(void) { run_on_interrupt_stack(panic); }
void overflow(void) { k_except(K_ERR_STACK_CHK_FAIL); /* overflow */ }

/* On an LM3S6965, for each byte that comes. As Zephyr's port there, it jumps and resets nothing. */
void reboot(void) {
  while (REG(0x4000C018) & 1 << 4) {}
  curr_tick += REG(0x4000C000);
  __asm volatile("movs r0, #0\nmsr control, r0\nisb\nmov r1, #0xE000E000\n"
                 "str r0, [r1, #0xD08]\nldr r0, [r0, #4]\nbx r0");
}

static void shell(void) {
  take_both(LOOSE_LOCK, &bus.lock);
  z_impl_k_poll();
}

static void logger(void) { k_sleep(); /* logger */ }

int main(void) {
  /* The MPU forbids the start of flash, as Zephyr's guard against NULL does where that is at 0. */
  REG(0xE000ED9C) = 0x08000000 | 1 << 4;
  REG(0xE000EDA0) = 6 << 1 | 1;
  REG(0xE000ED94) = 5;
  LOOSE_LOCK->owner = 0;
  k_thread_create(&_k_thread_obj_sensor, "sensor", 5, DEFECT);
  k_thread_create(&_k_thread_obj_shell, "shell", 7, shell);
  k_thread_create(&_k_thread_obj_logger, "logger", -1, logger);
  print("!");
  z_start();
}
