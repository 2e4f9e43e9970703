/*
 * Goes wrong in the way that -DCRASH=function names. It replaces the main.c of ../firmware.
 * -DPROCESS_STACK runs it on the process stack, and -DFPU with floating-point state in use.
 */
#include <stdint.h>

#define REG(address) (*(volatile uint32_t *)(address))
#define SYST_CSR REG(0xE000E010)
#define SYST_RVR REG(0xE000E014)
#define CPACR REG(0xE000ED88)
#define USART2_DR REG(0x40004404)
#define USART2_CR1 REG(0x4000440C)
#define APART __attribute__((noipa))

volatile uint32_t sink, stage, secret = 0x5EC2E7;
volatile float gain = 1.5f;
void (*volatile callback)(void);
uint64_t thread_stack[128];

APART void bad_read(void) { sink = REG(0x60000010); }

APART void bad_write(void) { REG(0x60000020) = 1; }

APART void bad_jump(void) {
  callback = (void (*)(void))0x60000001;
  callback(); /* bad_jump */
  sink++;
}

APART void null_call(void) {
  callback(); /* null_call */
  sink++;
}

APART void undefined_instruction(void) { __asm volatile("udf #0"); }

APART void overflow(void) {
  volatile uint32_t local[6];
  local[0] = 1;
  if (local[0]) overflow(); /* overflow */
  local[1] = 1;
}

APART void inner(void) {
  volatile uint32_t unused[3];
  unused[0] = 1;
  __asm volatile("" ::: "lr");
}

APART void outer(void) {
  volatile uint32_t unused[3];
  inner();
  unused[0] = 1;
}

/* Each frame's unused buffer keeps the return addresses of calls that are over. */
APART void littered_overflow(void) {
  volatile uint32_t unused[16];
  unused[0] = 1;
  outer();
  if (unused[0]) littered_overflow(); /* littered_overflow */
  sink++;
}

APART void endless_loop(void) { for (;;) sink++; }

APART void asleep(void) { for (;;) __asm volatile("wfi"); }

APART void lockup(void) { __asm volatile("cpsid f\n udf #0"); }

APART void fault_in_interrupt(void) {
  SYST_RVR = 1000, SYST_CSR = 7;
  endless_loop();
  sink++;
}

void systick_handler(void) {
  bad_read();
  sink++;
}

void usart2_handler(void) {}

APART void run_task(void) {
  volatile uint32_t local[3];
#ifdef FPU
  gain *= 2;
#endif
  stage = local[0] = 7;
  USART2_DR = '!';
  CRASH(); /* run_task */
  sink++;
}

int main(void) {
  CPACR = 0xF << 20;
  USART2_CR1 = 1 << 13 | 1 << 3;
#ifdef PROCESS_STACK
  __asm volatile("msr psp, %0\n msr control, %1\n isb" ::"r"(thread_stack + 120), "r"(2));
#endif
  run_task(); /* main */
  for (;;) {}
}
