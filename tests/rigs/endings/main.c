/* Answers each letter on its console with "OK", and then does what that letter names. */
#include "board.h"

#define APART __attribute__((noipa))

volatile uint32_t is_ready;

#ifdef __riscv
#define MASK() __asm volatile("csrci mstatus, 8")
#else
#define MASK() __asm volatile("cpsid i")
#define UNMASK() __asm volatile("cpsie i")

void SVC_Handler(void) {}
void PendSV_Handler(void) {}
void SysTick_Handler(void) {}

/* It does not clear what raises it. */
void timer_handler(void) { NVIC_ISPR0 = 1 << TIMER_IRQ; }

static void start_ticks(void) {
  REG(0xE000ED20) = 0xFFu << 24; /* They rank lowest. */
  REG(0xE000E014) = 1680000;
  REG(0xE000E010) = 7;
}

APART void power_down(void) {
  MASK();
  REG(0xE000E010) = 0;
  for (;;) __asm volatile("wfi");
}

APART void await_ready(void) { while (!is_ready) {} }

/* A second, by the ticks that it keeps waiting. */
APART void erase(void) { for (int left = 100; left;) left -= REG(0xE000E010) >> 16 & 1; }
#endif

APART void Error_Handler(void) {
  MASK();
  for (;;) {}
}

APART void stop(void) {
  MASK();
  for (;;) {}
}

int main(void) {
  print("boot\r\n");
  for (;;) {
    int letter = poll_char();
    if (letter < 'a') continue;
    print("OK\r\n");
    if (letter == 'f') __builtin_trap();
    if (letter == 'e') Error_Handler();
    if (letter == 's') stop();
    if (letter == 'd') for (;;) {}
#ifndef __riscv
    if (letter == 'r') restart();
    if (letter == 'p') power_down();
    if (letter == 'b') __asm volatile("bkpt");
    if (letter != 'i' && letter < 't') continue;
    start_ticks();
    if (letter == 'i') NVIC_ISER0 = NVIC_ISPR0 = 1 << TIMER_IRQ;
    MASK();
    if (letter == 'w') await_ready();
    if (letter == 'z') while (!is_ready) __asm volatile("wfi");
    erase();
    if (letter == 'u') __builtin_trap();
    if (letter == 'v') Error_Handler();
    UNMASK();
#endif
  }
}
