/* Its shell does what the first letter on its console names. */
#include "board.h"
#include "kernel.h"

#define APART __attribute__((noipa))
#define IN_HANDLER (((uint32_t)Error_Handler & ~1) + 2)
#ifdef __riscv
#define MASK() ({ __asm volatile("csrci mstatus, 8"); })
#define UNMASK() ({ __asm volatile("csrsi mstatus, 8"); })
#else
#define MASK() ({ __asm volatile("cpsid i"); })
#define UNMASK() ({ __asm volatile("cpsie i"); })
#endif

extern uint32_t stack_top[];
/* The heap grows down, and start-up code does not clear it. */
static volatile struct { uint32_t *end; } heap = {stack_top - 1024};

volatile uint32_t led, never;
/* A crash's record for the next boot: a word that has no section, and two copies of a stack. */
#define RECORD (((volatile uint32_t *)stack_top)[-4096])
#ifdef __riscv
#define COPY dump.words
#define FIXED allocate()
#else
#define COPY ((volatile uint32_t *)0x20010000)
#define FIXED top_of((uint32_t *)0x20012000)
#endif
static volatile struct { uint32_t words[24], sum; } dump __attribute__((section(".noinit_stack")));
static uint32_t shell_stack[256] __attribute__((aligned(16)));
static uint32_t worker_stack[256] __attribute__((aligned(16)));
static uint32_t backup_mem[256] __attribute__((aligned(16), section(".noinit_stack")));

APART void Error_Handler(void) { for (;; led ^= 1) task_yield(); }

APART __attribute__((noreturn)) void halt(void) { for (MASK();;) {} }

APART __attribute__((noreturn)) void give_up(void) {
  if (never) halt();
  for (;;) task_sleep_for_ever();
}

APART __attribute__((noreturn)) void report(void) {
  print("failed\n");
  give_up();
}

APART __attribute__((noreturn)) void assert_panic(void) {
  led = 1;
  report();
}

APART void app_fatal_error(void) { for (;;) task_vanish(); }

/* It returns. */
APART void assert_failed(void) {
  task_yield();
  led++;
}

/* It would return if a debugger told it to. */
APART void vAssertCalled(void) { while (!never) task_yield(); }

APART void assert_post_action(void) { while (!never) task_vanish(); }

APART void waits_unlisted(void) { assert_post_action(), led++; }
APART void waits(void) { vAssertCalled(), led++; }
APART void blinks(void) { if (!never) Error_Handler(), led++; }
APART void asserts(void) { if (!never) assert_panic(); }
APART void vanishes(void) { if (!never) app_fatal_error(), led++; }
APART void complains(void) { assert_failed(), led++; }

/* With optimisation it jumps to the job, and leaves no frame. */
APART void dispatch(void (*job)(void)) { job(); }

task_t block, *table[2], *not_yet_created;
struct { uint32_t *saved; } oddly_named;
struct { uint32_t *stack_ptr; } last_trouble;
char *buffers[2];
static void (*volatile job)(void);
APART void worker(void) {
  for (dispatch(job);;) task_sleep_for_ever();
}

/* Its buffer keeps the frames that an earlier boot has left. */
APART void hoarder(void) {
  volatile char buffer[400];
  for (buffer[0] = 1;;) task_yield();
}

static uint32_t *allocate(void) { return (heap.end -= 256) + 256; }

APART uint32_t *top_of(uint32_t *stack) { return stack + 256; }

APART void poll_masked(uint32_t times) {
  MASK();
  while (!never && --times) {}
  UNMASK();
}

APART uint32_t sum_of_dump(void) {
  uint32_t sum = RECORD + 1;
  for (int at = 0; at < 24; at++) sum += dump.words[at] + COPY[at];
  return sum;
}

APART void save_dump(task_t *task) {
  task_yield();
  for (int at = 0; at < 24; at++) COPY[at] = dump.words[at] = task->sp[at];
  RECORD = IN_HANDLER;
  dump.sum = sum_of_dump();
}

/* The same on the heap, below a sum. */
static uint32_t *volatile spare;
APART uint32_t sum_of_spare(void) {
  uint32_t sum = 1;
  for (int at = 0; at < 24; at++) sum += spare[at];
  return sum;
}

APART void save_spare(task_t *task) {
  task_yield();
  for (int at = 0; at < 24; at++) spare[at] = task->sp[at];
  spare[24] = sum_of_spare();
}

APART void shell(void) {
  int letter;
  UNMASK();
  print(dump.sum == sum_of_dump() ? "kept, boot\n" : "boot\n");
  while ((letter = poll_char()) < 0) {}
  if (letter == 'W' || letter == 'X' || letter == 'V') spare = heap.end - 1024;
  print(letter == 'V' && spare[24] == sum_of_spare() ? "kept!\n" : "!\n");
  if (letter == 'a') asserts();
  /* As a register that was saved on a stack. */
  if (spare) heap.end[-2048] = (uint32_t)spare;
  job = letter == 'A' ? asserts : letter == 'v' ? vanishes : letter == 'n' ? complains : blinks;
  if (letter == 'A' || letter == 'e' || letter == 'n') task_create(worker_stack + 256, worker);
  if (letter == 'h' || letter == 'v') task_create(allocate(), worker);
  if (letter == 'b') task_create(allocate(), hoarder);
  /* These point at what "h" has left: its control block, and its saved context. */
  if (letter == 's') heap.end -= 3;
  if (letter == 'S') heap.end = (uint32_t *)heap.end[-3];
  if (letter == 'x') heap.end = 0;
  if (letter == 'q') buffers[0] = (char *)heap.end[-3];
  if (letter == 'd') last_trouble.stack_ptr = (uint32_t *)heap.end[-3];
  if (letter == 'l') not_yet_created = (task_t *)allocate() - 1;
  if (letter == 'L') table[0] = (task_t *)allocate() - 1;
  /* No list has these tasks, but a table has, or a variable is the control block. */
  if (letter == 'k' || letter == 'K' || letter == 'u' || letter == 'U' || letter == 'F' || letter == 'G') {
    job = letter == 'G' ? waits_unlisted : vanishes;
    table[0] = task_create(letter == 'U' ? backup_mem + 256 : letter == 'F' ? FIXED : allocate(), worker);
    task_yield();
    if (letter == 'K') block.sp = table[0]->sp, table[0] = 0;
    if (letter != 'k' && letter != 'K') oddly_named.saved = table[0]->sp, table[0] = 0;
  }
  if (letter == 'g') {
    job = waits;
    table[0] = task_create(worker_stack + 256, worker);
    task_yield();
    block.sp = table[0]->sp;
  }
  if (letter == 'w') save_dump(task_create(allocate(), worker));
  if (letter == 'W') save_spare(task_create(worker_stack + 256, worker));
  if (letter == 'X') save_spare(task_create(allocate(), worker));
  if (letter == 'm') for (MASK(); !never;) {}
  if (letter == 'c') poll_masked(150000000);
#ifndef __riscv
  if (letter == 'C' || letter == 'D') {
    MASK(), REG(0xE000E014) = 1680000, REG(0xE000E010) = 5;
    for (int hundredths = 500; hundredths;) hundredths -= REG(0xE000E010) >> 16 & 1;
    UNMASK(), print("done\n");
    if (letter == 'C') blinks();
  }
#endif
  if (letter == 'f') __builtin_trap();
  if (letter == 'i') for (;; UNMASK()) { MASK(); __asm volatile("wfi"); }
#ifdef BY_EXCEPTION
  /* Only after "y" does SysTick outrank the PendSV in which the kernel idles. */
  if (letter == 'y') REG(0xE000ED20) = 0xff << 16;
  if (letter == 'y' || letter == 'Z') REG(0xE000E014) = 10000, REG(0xE000E010) = 7;
  if (letter == 'y' || letter == 'z' || letter == 'Z') {
    /* A word that points into a handler has the board diagnosed. */
    led = IN_HANDLER;
    task_sleep_for_ever();
  }
#endif
  for (;; task_yield()) {
    for (int left = 1000000; left; left--) led++;
#ifndef __riscv
    if ((letter = poll_char()) == 'r') restart();
    if (letter == 'p') print("!\n"), blinks();
    if (letter == 'P') print("!\n"), asserts();
    if (letter == 'h') print("!\n"), task_create(allocate(), worker);
    if (letter == 'm') for (print("!\n"), MASK(); !never;) {}
    if (letter == 'G') print("!\n"), job = waits_unlisted, table[0] = task_create(allocate(), worker);
    if (letter == 'M') {
      /* It answers after the next letter, and then spins in another place. */
      for (print("!\n"), MASK(); poll_char() < 0;) {}
      UNMASK(), print("!\n");
      for (MASK(); !never;) {}
    }
    if (letter == 'R') print("!\n"), restart();
#endif
  }
}

int main(void) {
  task_create(shell_stack + 256, shell);
  kernel_start();
}
