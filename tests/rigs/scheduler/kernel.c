/*
 * With -DBY_EXCEPTION it switches in PendSV, and idles there with interrupts masked. Otherwise it
 * switches in a call, and always has a task that runs. With -DMAIN_STACK it has no process stack,
 * and with -DSTAYS_AWAKE it idles without sleeping.
 */
#include "kernel.h"
#include "board.h"
#include <stddef.h>

#define APART __attribute__((noipa, used))
#define NAKED __attribute__((naked, noipa))
#define TASK_OF(it) ((task_t *)((char *)(it) - offsetof(task_t, link)))
#ifdef MAIN_STACK
#define STACK "msp"
#define TO_TASK "mvn lr, #6; bx lr"
#else
#define STACK "psp"
#define TO_TASK "mvn lr, #2; bx lr"
#endif
#ifdef STAYS_AWAKE
#define SLEEP "nop"
#else
#define SLEEP "wfi"
#endif

static link_t tasks = {&tasks, &tasks};
static task_t *current;

APART void task_exit(void) { task_sleep_for_ever(); }

/* Takes the stack pointer of the task that leaves, and gives that of the next. */
APART uint32_t *schedule(uint32_t *sp) {
  link_t *next = &tasks;
  if (current) current->sp = sp, next = &current->link;
  for (int laps = 0; (next = next->next) == &tasks || TASK_OF(next)->is_asleep;) {
#ifdef BY_EXCEPTION
    if (next == &tasks && laps++) __asm volatile("cpsid i;" SLEEP "; cpsie i" ::: "memory");
#endif
  }
  return (current = TASK_OF(next))->sp;
}

#if defined __riscv
#define SAVED(op) op " ra, 0(sp);" op " s0, 4(sp);" op " s1, 8(sp);" op " s2, 12(sp);" \
  op " s3, 16(sp);" op " s4, 20(sp);" op " s5, 24(sp);" op " s6, 28(sp);"
enum { CONTEXT_WORDS = 16, RESUME = 0, ENTRY = 2 };
NAKED static void trampoline(void) { __asm("jalr s1; j task_exit"); }
NAKED static void switch_tasks(void) {
  __asm("addi sp, sp, -64;" SAVED("sw") "mv a0, sp; call schedule; sw a0, 60(sp); lw sp, 60(sp);"
        SAVED("lw") "addi sp, sp, 64; ret");
}
#elif defined BY_EXCEPTION
enum { CONTEXT_WORDS = 16, LR = 13, PC, XPSR };
NAKED void PendSV_Handler(void) {
  __asm("mrs r0," STACK "; stmdb r0!, {r4-r11}; msr " STACK ", r0; bl schedule;"
        "ldmia r0!, {r4-r11}; msr " STACK ", r0;" TO_TASK);
}
static inline __attribute__((always_inline)) void switch_tasks(void) {
  REG(0xE000ED04) = 1 << 28;
  __asm volatile("dsb; isb" ::: "memory");
}
#else
enum { CONTEXT_WORDS = 10, ENTRY = 1, RESUME = 9 };
NAKED static void trampoline(void) { __asm("blx r4; b task_exit"); }
NAKED static void switch_tasks(void) {
#ifdef MAIN_STACK
  __asm("push {r3-r11, lr}; mov r0, sp; bl schedule; mov sp, r0; pop {r3-r11, pc}");
#else
  __asm("push {r3-r11, lr}; mrs r0, psp; bl schedule; msr psp, r0; pop {r3-r11, pc}");
#endif
}
void PendSV_Handler(void) {}
#endif

task_t *task_create(uint32_t *stack_end, void (*run)(void)) {
  task_t *task = (task_t *)stack_end - 1;
  uint32_t *sp = (uint32_t *)task - CONTEXT_WORDS;
#ifdef BY_EXCEPTION
  sp[LR] = (uint32_t)task_exit, sp[PC] = (uint32_t)run & ~1, sp[XPSR] = 1 << 24;
#else
  sp[RESUME] = (uint32_t)trampoline, sp[ENTRY] = (uint32_t)run;
#endif
  *task = (task_t){0, sp, {&tasks, tasks.previous}};
  tasks.previous = tasks.previous->next = &task->link;
  return task;
}

#ifdef YIELDS_IN_ASSEMBLY
/* It has no rules for unwinding, and its return address stays in the link register. */
__asm(".global task_yield; .thumb_func; task_yield: push {r4, r5}; ldr r0, =0xE000ED04;"
      "mov r1, #1 << 28; str r1, [r0]; dsb; isb; pop {r4, r5}; bx lr; .ltorg");
#elif defined YIELDS_BY_UNMASKING
/* It leaves off at the return of assembly that it jumps to, and so has no frame of its own. */
__asm(".global unmask; .thumb_func; unmask: cpsie i; isb; bx lr");
void unmask(void);
APART void task_yield(void) {
  __asm volatile("cpsid i" ::: "memory");
  switch_tasks();
  unmask();
}
#else
APART void task_yield(void) {
  switch_tasks();
  __asm volatile("");
}
#endif

APART void task_sleep_for_ever(void) {
  current->is_asleep = 1;
  task_yield();
}

APART void task_vanish(void) {
  current->link.previous->next = current->link.next;
  current->link.next->previous = current->link.previous;
  task_sleep_for_ever();
}

void kernel_start(void) {
#if !defined __riscv && !defined MAIN_STACK
  static uint32_t scratch[64];
  __asm volatile("msr psp, %0; msr control, %1; isb" ::"r"(scratch + 48), "r"(2) : "memory");
#endif
  task_yield();
}

void SVC_Handler(void) {}
void SysTick_Handler(void) {}
void timer_handler(void) {}
