/* A tickless kernel that hilt does not know. Its tasks take turns. */
#pragma once
#include <stdint.h>

typedef struct link { struct link *next, *previous; } link_t;
/* It lies at the top of its task's stack. */
typedef struct { uint32_t is_asleep, *sp; link_t link; } task_t;

task_t *task_create(uint32_t *stack_end, void (*run)(void));
void task_yield(void);
void task_sleep_for_ever(void);
/* The same, on no list of the kernel's. */
void task_vanish(void);
void kernel_start(void);
