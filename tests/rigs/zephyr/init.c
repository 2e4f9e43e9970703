/* The kernel. Threads take turns, and only when one yields or waits. */
#include "board.h"
#include "kernel.h"

#define NOINLINE __attribute__((noipa))
enum { PENDING = 2, SLEEPING = 4, QUEUED = 0x80, STACK_WORDS = 128 };

struct {
  struct { struct k_thread *current, *idle_thread; uint32_t nested; } cpus[1];
#ifndef BARE
  struct k_thread *threads;
#endif
} _kernel;
struct k_thread z_idle_threads[1];
struct k_work_q { struct k_thread thread; } k_sys_work_q;
uint64_t curr_tick;
#define CURRENT _kernel.cpus[0].current

static struct k_thread *all[6];
static uint32_t stacks[7][STACK_WORDS] __attribute__((aligned(8)));
static unsigned created, turn;

/* As in Zephyr, an option is a symbol, and a function in assembly has no size. */
__asm(
#ifndef BARE
    ".global CONFIG_INIT_STACKS\n.equ CONFIG_INIT_STACKS, 1\n"
#endif
    ".pushsection .text.idle,\"ax\"\n.thumb_func\narch_cpu_idle: wfi\nb arch_cpu_idle\n.popsection");
void arch_cpu_idle(void);

NOINLINE void z_thread_entry(void (*entry)(void)) {
  entry();
  for (;;) k_sleep();
}

/* A thread of the kernel's own, in which no code of the application runs. */
static void work_queue_main(void) {
  for (;;) k_sleep();
}

NOINLINE void k_thread_create(struct k_thread *thread, const char *name, int priority, void (*entry)(void)) {
  uint32_t *stack = stacks[created + 1], *frame = stack + STACK_WORDS - 8;
#ifndef BARE
  for (uint32_t *word = stack; word < frame; word++) *word = 0xAAAAAAAA;
  for (int i = 0; name[i]; i++) thread->name[i] = name[i];
  thread->stack_info.start = (uintptr_t)stack;
  thread->stack_info.size = sizeof stacks[0];
  thread->next_thread = _kernel.threads;
  _kernel.threads = thread;
#endif
  frame[0] = (uint32_t)entry;
  /* As on a stack that an earlier thread has used, LR looks like a return address. */
  frame[5] = (uint32_t)__builtin_return_address(0);
  frame[6] = (uint32_t)z_thread_entry & ~1u;
  frame[7] = 1 << 24;
  thread->callee_saved.psp = (uint32_t)frame;
  thread->base.prio = (int8_t)priority;
  thread->base.thread_state = thread == z_idle_threads ? 0 : QUEUED;
  all[created++] = thread;
}

/* Takes the registers of the thread that leaves, and gives those of the next. */
__attribute__((used)) static void *swap(const uint32_t *saved) {
  for (int i = 0; CURRENT && i < 9; i++) ((uint32_t *)&CURRENT->callee_saved)[i] = saved[(i + 1) % 9];
  struct k_thread *next = z_idle_threads;
  for (unsigned i = 0; i < created && next == z_idle_threads; i++) {
    if (all[++turn % created]->base.thread_state == QUEUED) next = all[turn % created];
  }
  return &(CURRENT = next)->callee_saved;
}

__attribute__((naked)) void PendSV_Handler(void) {
  __asm("mrs r3, psp\npush {r3-r11}\nmov r0, sp\nbl swap\nadd sp, #36\n"
        "ldm r0, {r4-r12}\nmsr psp, r12\nmvn lr, #2\nbx lr");
}

NOINLINE void k_yield(void) {
  REG(0xE000ED04) = 1 << 28;
  __asm volatile("dsb\nisb" : : : "memory");
}

static void pend(struct link *queue) {
  CURRENT->base.pended_on = queue;
  CURRENT->base.thread_state = PENDING;
  for (;;) k_yield();
}

NOINLINE void z_impl_k_mutex_lock(struct k_mutex *mutex) {
  if (mutex->owner) pend(&mutex->wait_q);
  mutex->owner = CURRENT;
}

NOINLINE void z_impl_k_sem_take(struct k_sem *sem) { pend(&sem->wait_q); }

NOINLINE void z_impl_k_poll(void) {
  static struct link queue;
  pend(&queue);
}

/* As Zephyr does for an interrupt on RISC-V. That stack lies below those of the threads. */
NOINLINE void run_on_interrupt_stack(void (*handler)(void)) {
  _kernel.cpus[0].nested++;
  __asm volatile("mov sp, %0\nblx %1" : : "r"(stacks[0] + STACK_WORDS / 2), "r"(handler) : "memory");
}

NOINLINE void k_sleep(void) {
  CURRENT->base.timeout.node.next = &CURRENT->base.timeout.node;
  CURRENT->base.thread_state = SLEEPING;
  for (;;) k_yield();
}

void z_start(void) {
  k_thread_create(&k_sys_work_q.thread, "sysworkq", -1, work_queue_main);
  k_thread_create(_kernel.cpus[0].idle_thread = z_idle_threads, "idle", 15, arch_cpu_idle);
  k_yield();
}

NOINLINE void arch_system_halt(void) {
  __asm volatile("cpsid i");
  for (;;) {}
}

void SVC_Handler(void) { arch_system_halt(); }
void SysTick_Handler(void) {}
void timer_handler(void) {}
