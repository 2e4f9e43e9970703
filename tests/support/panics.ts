/** The firmware in tests/rigs/panics, whose handlers keep busy, and what a plan must say of each. */
import assert from "node:assert/strict";
import { APP, debugBench, type DebuggerType, FLASH_APP } from "./debug_bench.ts";
import { buildFirmware, readSources, type Sources } from "./firmware.ts";
import { BOOTED, doing, RESET, runCases } from "./letter_cases.ts";

export const INLINED = ["-O2", "-DHANDLER_IS=static inline __attribute__((always_inline))"];

export const PANICS = {
  e: /panicked.*error handler was called in main/,
  j: /panicked.*error handler was called/,
  a: /failed an assert.*Failed assert in main/,
  d: /failed an assert.*Failed assert in deep/,
  v: /failed an assert.*Failed assert in main/,
  f: /panicked.*Panic in main/,
  x: /panicked.*Panic in main/,
  i: /loops for ever in its IRQ 28 handler/,
};

export async function panicsFirmware(...flags: string[]): Promise<string> {
  return onBoard(await readSources("tests/rigs/panics"), flags);
}

export async function endingsFirmware(): Promise<string> {
  return onBoard(await readSources("tests/rigs/endings"), ["-O2"]);
}

/**
 * A log as Zephyr's. It holds back the line that a letter names for 0.3 s, after "h" for ever, and
 * after "m" behind four others.
 */
export function heldLogFirmware(): Promise<string> {
  return zephyrWith(`#include "board.h"
    static volatile uint32_t buffered_cnt;
    const int _log_backend_list_start = 1, _log_backend_list_end = 2;
    void k_sys_fatal_error_handler(void) {}
    void give_up(void) {
      REG(0xE000E014) = 1680000;
      REG(0xE000E010) = 5;
      print("ready\\r\\n");
      for (int letter;;) {
        while ((letter = poll_char()) < 'a') {}
        buffered_cnt = letter == 'm' ? 5 : 1;
        for (print("OK\\r\\n"); buffered_cnt; buffered_cnt--) {
          for (int left = 30; left || letter == 'h';) left -= REG(0xE000E010) >> 16 & 1;
          print(letter == 'f' ? "E: >>> ZEPHYR FATAL ERROR 3: Kernel oops on CPU 0" : "done");
          print(letter != 'a' && buffered_cnt == 1 ? " <err>\\r\\n" : "\\r\\n");
        }
      }
    }`);
}

/** It ends as a Zephyr without threads does, under that name or another. */
export function endAfterMain(name: string): Promise<string> {
  return zephyrWith(`void ${name}(void) { __asm volatile("cpsid i"); for (;;) {} }`, name);
}

/** The kernel of tests/rigs/zephyr, one of whose threads sleeps in an error handler. */
export function sleepingPanic(): Promise<string> {
  return zephyrWith(`__attribute__((noipa)) void Error_Handler(void) { for (;;) k_sleep(); }
    void give_up(void) { Error_Handler(); }`);
}

/** One of its threads spins with interrupts masked, and as in a tickless kernel no SysTick is due. */
export function ticklessFreeze(): Promise<string> {
  return zephyrWith(`void give_up(void) {
    *(volatile int *)0xE000E010 = 0;
    __asm volatile("cpsid i");
    for (;;) {}
  }`);
}

/** The same, in a loop that has a way out. */
export function ticklessPoll(): Promise<string> {
  return zephyrWith(`void give_up(void) {
    static volatile int is_ready;
    *(volatile int *)0xE000E010 = 0;
    __asm volatile("cpsid i");
    while (!is_ready) {}
  }`);
}

/** It waits in the function in which Zephyr idles, and does not sleep there. */
export function zephyrInIdle(): Promise<string> {
  return zephyrWith(
    `void arch_cpu_idle(void) { for (;;) __asm volatile("cpsid i; cpsie i"); }`,
    "arch_cpu_idle",
  );
}

/** A thread ends in a loop with a handler's name: as its own function, or by a jump to it. */
export function threadNamedAsHandler(entry: "can_error_handler" | "give_up"): Promise<string> {
  const jump = entry === "give_up"
    ? `__attribute__((naked)) void give_up(void) { __asm("b can_error_handler"); }`
    : "";
  return zephyrWith(`void can_error_handler(void) { for (;;) k_sleep(); }\n${jump}`, entry);
}

/** The kernel of tests/rigs/scheduler, which hilt does not know. */
export async function schedulerFirmware(...flags: string[]): Promise<string> {
  return onBoard(await readSources("tests/rigs/scheduler"), flags);
}

/** Firmware without a kernel, which is all in one file and has no interrupt but SysTick. */
export function oneFileFirmware(main: string, flags: string[] = []): Promise<string> {
  const handlers = ["SVC_Handler", "PendSV_Handler", "timer_handler"].map((it) =>
    `void ${it}(void) {}`
  );
  return onBoard({ "main.c": ['#include "board.h"', ...handlers, main].join("\n") }, flags);
}

/** Its main loop has one turn after each long run of a handler, which a busy SysTick preempts. */
function raisingFirmware(isStorm: boolean): Promise<string> {
  const main = `#include "board.h"
    volatile int sink;
    void SVC_Handler(void) {}
    void PendSV_Handler(void) {}
    void SysTick_Handler(void) { for (int left = 3000; left; left--) sink++; }
    void timer_handler(void) {
      for (int left = 30000; left; left--) sink++;
      if (${Number(isStorm)}) NVIC_ISPR0 = 1 << TIMER_IRQ;
    }
    int main(void) {
      REG(0xE000E400 + TIMER_IRQ) = 0x80;
      REG(0xE000E014) = 168000, REG(0xE000E010) = 7, NVIC_ISER0 = 1 << TIMER_IRQ;
      for (;;) NVIC_ISPR0 = 1 << TIMER_IRQ, ({ __asm volatile("isb"); });
    }`;
  return onBoard({ "main.c": main }, []);
}

export async function assertStormsAreTold(type: DebuggerType): Promise<void> {
  await using bench = await debugBench(type, await raisingFirmware(false));
  const boot = [{ action: "uart_open" }, FLASH_APP, { action: "delay", duration_ms: 100 }];
  const sound = await bench.run(...boot);
  assert.equal(sound.code, 0, sound.report.summary);
  const silent = await bench.run(...boot, { action: "uart_expect", text: "x", timeout_s: 0.1 });
  assert.match(silent.report.diagnosis.summary, /^Running in main/);
  await bench.ws.copy(await raisingFirmware(true), APP);
  const { report } = await bench.run(...boot);
  assert.match(report.summary, /keeps other code from running.*IRQ 28 keeps/);
}

async function zephyrWith(giveUp: string, entry = "give_up"): Promise<string> {
  const { "init.c": kernel, ...sources } = await readSources("tests/rigs/zephyr");
  const handler = `#include "kernel.h"\n${giveUp}\n`;
  const changes = { "zephyr/kernel/init.c": kernel, "main.c": handler + sources["main.c"] };
  return onBoard({ ...sources, ...changes }, [`-DDEFECT=${entry}`]);
}

async function onBoard(sources: Sources, flags: string[]): Promise<string> {
  const { "board.c": board, "board.h": header, "string.h": strings } = await readSources(
    "tests/rigs/freertos",
  );
  const { "link.ld": script } = await readSources("tests/rigs/firmware");
  const files = { "board.c": board, "board.h": header, "string.h": strings, "link.ld": script };
  return buildFirmware({ ...files, ...sources }, ["-I.", ...flags]);
}

/** A case for each letter, in one plan, so that each boot finds the stack of the one before. */
export function runLetters(bench, letters: string) {
  const cases = [...letters].map((letter, index) => ({
    name: `${index} ${letter}`,
    steps: [...index === 0 ? [FLASH_APP, BOOTED] : RESET, ...doing(letter)],
  }));
  return runCases(bench, ...cases);
}

export async function assertLetters(bench, letters: string): Promise<void> {
  const { test_cases: cases, health } = await runLetters(bench, letters);
  for (const [index, { name, verdict, summary }] of cases.entries()) {
    const words = PANICS[letters[index]];
    assert.equal(verdict, words ? "failed" : "passed", `${name}: ${summary}`);
    if (words) assert.match(summary, words, `${name}: ${summary}`);
  }
  assert.deepEqual(health, [{ device: "dut", status: "checked" }]);
}
