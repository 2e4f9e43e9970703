/*
 * A small kernel of our own with the names of Zephyr's types, members and functions, since no
 * package ships Zephyr. With BARE it has none of the options that help a debugger.
 */
#pragma once
#include <stdint.h>

struct link { struct link *next, *prev; };
struct _timeout { struct link node; };

struct k_thread {
  struct {
    struct link qnode, *pended_on;
    uint8_t thread_state;
    union {
      struct { int8_t prio; uint8_t sched_locked; };
      uint16_t preempt;
    };
    struct _timeout timeout;
  } base;
  struct { uint32_t v1, v2, v3, v4, v5, v6, v7, v8, psp; } callee_saved;
#ifndef BARE
  struct k_thread *next_thread;
  char name[16];
  struct { uintptr_t start; unsigned size; } stack_info;
#endif
};

struct k_mutex { struct link wait_q; struct k_thread *owner; uint32_t lock_count; };
struct k_sem { struct link wait_q; unsigned count; };

enum { K_ERR_STACK_CHK_FAIL = 2, K_ERR_KERNEL_PANIC = 4 };
#define k_except(reason) __asm volatile("movs r0, %0\nsvc 2" : : "i"(reason) : "r0", "memory")

extern uint64_t curr_tick;

void k_thread_create(struct k_thread *thread, const char *name, int priority, void (*entry)(void));
void z_impl_k_mutex_lock(struct k_mutex *mutex);
void z_impl_k_sem_take(struct k_sem *sem);
void z_impl_k_poll(void);
void run_on_interrupt_stack(void (*handler)(void));
void k_yield(void);
/* No tick ever ends it. */
void k_sleep(void);
void z_start(void);
