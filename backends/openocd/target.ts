/** Identity, resets and run control of OpenOCD's current target. */
import type { CoreRegisters, CoreState } from "../../core/arch/arch.ts";
import type { Range } from "../../core/firmware/ranges.ts";
import type { Target } from "../debugger/kept_probe.ts";
import { coresOf, RELEASE_OTHERS } from "./cores.ts";
import { NO_ID, WRONG_TARGET } from "./failures.ts";
import { memoryOf } from "./memory.ts";
import { whileParked } from "./parking.ts";
import type { Openocd } from "./process.ts";

export interface Bank extends Range {
  index: number;
  driver: string;
  /** An STM32 driver reads the chip's identity and size without halting it or running code. */
  passive: boolean;
}

/** A bank's size is not to be trusted until it has been probed. */
export async function listBanks(ocd: Openocd, signal: AbortSignal): Promise<Bank[]> {
  const text = await ocd.run("flash banks", signal, ["debugger_error", "No flash list."]);
  return [...text.matchAll(/^#(\d+) : .* \((\S+)\) at (0x\w+), size (0x\w+)/gm)]
    .map(([, index, driver, base, size]) => ({
      index: Number(index),
      driver,
      passive: driver.startsWith("stm32"),
      start: Number(base),
      end: Number(base) + Number(size),
    }));
}

/**
 * Probes banks, and throws if a driver finds another chip. Tells whether all of them answered.
 * Where a reset follows, a chip that gives no id is asked again after it.
 */
export async function probeBanks(
  ocd: Openocd,
  banks: Bank[],
  signal: AbortSignal,
  { resetFollows = false } = {},
): Promise<boolean> {
  let all = true;
  for (const { index } of banks) {
    const before = [...ocd.lines];
    let [isOther, hasNoId] = [false, false];
    const { ok } = await ocd.attempt(`flash probe ${index}`, signal, {
      heed(line) {
        isOther ||= WRONG_TARGET[0].test(line);
        hasNoId ||= NO_ID.test(line);
      },
    });
    if (ok) continue;
    all = false;
    if (hasNoId && resetFollows) {
      ocd.lines = before;
      break;
    }
    if (hasNoId) {
      const summary = "The chip gives no id. It sleeps, is held in reset, or is not the one " +
        "that `target_cfg` describes.";
      throw ocd.failure("target_not_detected", summary, []);
    }
    if (isOther || !ocd.alive) throw ocd.failure("target_not_detected", WRONG_TARGET[2]);
  }
  return all;
}

const RESET_FAILED = ["reset_failed", "OpenOCD could not reset the chip."] as const;

export function targetOf(ocd: Openocd, signal: AbortSignal): Target {
  const architecture: Target["architecture"] = () => ocd.architecture(signal);
  const core = { ...memoryOf(ocd, signal), pc: async () => (await readRegisters(["pc"])).pc };

  const sawRestart = (): void => void (ocd.hasRestarted = true);
  const ownState = async (): Promise<CoreState> =>
    await (await architecture())?.stateOf({ ...core, sawRestart }) ?? "running";

  async function restart(command: string, wanted: "running" | "halted"): Promise<CoreState> {
    let stoppedItself: CoreState | undefined;
    function heed(line: string): void {
      if (line.includes("clearing lockup")) stoppedItself = "locked_up";
      if (/halted due to (breakpoint|watchpoint)/.test(line)) stoppedItself ??= "halted";
    }
    await ocd.run(command, signal, RESET_FAILED, { heed });
    ocd.holdsReset = false;
    const state = await ocd.state(signal, heed);
    if (state === "running" && wanted === state) {
      // An ST-Link's high-level driver takes a locked-up core for a running one.
      const own = await ownState().catch(() => undefined);
      return own === "locked_up" ? own : state;
    }
    if (state === wanted) return wanted;
    // The core did run. That it stopped again at once is the firmware's doing.
    if (state === "halted" && stoppedItself) return stoppedItself;
    const summary = `After \`${command}\` the core is ${state ?? "not answering"}.`;
    throw ocd.failure("reset_failed", summary);
  }

  async function readRegisters(names: string[]): Promise<CoreRegisters> {
    // Up to 0.12 it spells them as the manual does, and later in lower case.
    const wanted = [...new Set([...names, ...names.map((name) => name.toLowerCase())])].join(" ");
    const script =
      `set _ ""; foreach name {${wanted}} { catch { append _ [reg $name] " " } }; set _`;
    const unread = "The core's registers cannot be read";
    const text = await ocd.run(script, signal, ["debugger_error", `${unread}.`]);
    const registers = Object.fromEntries(
      [...text.matchAll(/(\w+) \(\/\d+\): (0x\w+)/g)]
        .map(([, name, value]) => [name.toLowerCase(), Number(value)]),
    );
    if (registers.pc !== undefined) return registers;
    throw ocd.failure("halt_not_confirmed", `${unread}: it is not halted.`);
  }

  return {
    ...core,
    architecture,
    cores: coresOf(ocd, signal, () => targetOf(ocd, signal)),
    registers: async () => readRegisters((await architecture())?.registers ?? ["pc"]),
    async state() {
      const polled = await ocd.state(signal);
      if (!polled) {
        throw ocd.failure("target_state_unconfirmed", "The core's state cannot be read.");
      }
      if (polled !== "halted") return await ownState();
      // OpenOCD halts a core that it finds locked up.
      return (await architecture())?.isLockupPc(await core.pc()) ? "locked_up" : "halted";
    },
    async halt() {
      if (await ocd.state(signal) === "halted") return;
      await ocd.attempt("halt 2000", signal);
      if (await ocd.state(signal) === "halted") return;
      throw ocd.failure("halt_not_confirmed", "The core did not halt.");
    },
    async resume() {
      if (await ocd.state(signal) === "running") return;
      await ocd.run("resume", signal, ["debugger_error", "The core did not resume."]);
    },
    setBreakpoint: async (address) => (await ocd.attempt(`bp ${address} 2 hw`, signal)).ok,
    async clearBreakpoint(address) {
      await ocd.run(`rbp ${address}`, signal, ["debugger_error", "A breakpoint was not cleared."]);
    },
    async hold(mode = "halt") {
      const reset = (): Promise<CoreState> =>
        whileParked(ocd, signal, () => restart(`reset ${mode}`, "halted"));
      await reset();
      await (await architecture())?.confirmReset(core, reset);
    },
    // `reset run` would let the core go before the reset, and so boot it twice. That is still the
    // better way for a chip that halts only some time after its reset.
    async release() {
      const exact = await (await architecture())?.atResetVector(core);
      if (!exact) return await restart("reset run", "running");
      // The others go first: firmware waits for them as it boots.
      await ocd.run(RELEASE_OTHERS, signal, RESET_FAILED, { quiet: true });
      return await restart("resume", "running");
    },
  };
}
