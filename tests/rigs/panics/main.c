/*
 * Gives up in a handler that keeps busy, in the way that the first letter on its console names.
 * With any other letter it calls the same functions, and is sound.
 */
#include "board.h"

#define APART __attribute__((noipa))
#ifndef HANDLER_IS
#define HANDLER_IS APART
#endif

volatile uint32_t led, sink, is_ok = 1;

/* It calls nothing, so only the link register tells who has called it. */
APART void spin(void) { for (uint32_t left = 3000000; left; left--) sink++; }

APART void delay(void) {
  spin();
  sink++;
}

APART void blink_for_ever(void) { for (;; led ^= 1) delay(); }

HANDLER_IS void Error_Handler(void) { for (;; led ^= 1) spin(); }

APART void __assert_func(void) { for (;; delay()) print("."); }

/* With optimisation it ends in a jump, and leaves no frame. */
APART void vAssertCalled(void) { blink_for_ever(); }

APART void app_fatal_error(void) { for (;; led ^= 1) delay(); }

/* Neither has a symbol. The second returns, just before an empty loop. */
static inline __attribute__((always_inline)) void die(void) {
  print("dead\n");
  for (;;) {}
}

static inline __attribute__((always_inline)) void log_error_handler(void) { print("logged\n"); }

/* These two return. The second is for a button. */
APART void assert_failed(void) {
  print("noted\n");
  sink++;
}

APART void on_panic(void) {
  for (int i = 0; i < 10000; i++) delay();
}

APART void check(void) {
  if (is_ok) Error_Handler(); /* check */
}

APART void deep(void) {
  volatile char buffer[6000];
  buffer[0] = 1;
  __assert_func(); /* deep */
  buffer[1] = 1;
}

/* Its buffer keeps what earlier calls and boots have left on the stack. */
APART void work(void) {
  volatile char buffer[200];
  for (buffer[0] = 1;; led ^= 1) delay();
}

#ifndef __riscv
void Default_Handler(void) { for (;; led ^= 1) spin(); }
void timer_handler(void) __attribute__((alias("Default_Handler")));
void SVC_Handler(void) {}
void PendSV_Handler(void) { for (;;) {} }

APART void on_tick(void) { sink++; }

/* It takes three quarters of the core's time, from whatever else runs. */
void SysTick_Handler(void) {
  static int ticks;
  if (++ticks > 5) on_tick();
  while (REG(0xE000E018) > REG(0xE000E014) / 4) {}
}

static void start_ticks(void) {
  REG(0xE000ED20) = 0xFF << 16; /* PendSV ranks lowest. */
  REG(0xE000E014) = 1000000;
  REG(0xE000E010) = 7;
}
#endif

int main(void) {
  int letter;
  print("boot\n");
  while ((letter = poll_char()) < 0) {}
  print("!");
  if (letter == 'e') Error_Handler();
  if (letter == 'j') check();
  if (letter == 'a') __assert_func();
  if (letter == 'd') deep();
  if (letter == 'v') vAssertCalled();
  if (letter == 'f') app_fatal_error();
  if (letter == 'x') die();
  if (letter == 's') {
    log_error_handler();
    for (;;) {}
  }
  if (letter == 'i') NVIC_ISER0 = NVIC_ISPR0 = 1 << TIMER_IRQ;
#ifndef __riscv
  if (letter == 'h' || letter == 't') start_ticks();
  if (letter == 'h') REG(0xE000ED04) = 1 << 28;
#endif
  if (letter == 'n' || letter == 'r') assert_failed();
  if (letter == 'r') Error_Handler();
  if (letter == 'p') on_panic();
  if (letter == 'l') for (;; led ^= 1) spin();
  work();
}
