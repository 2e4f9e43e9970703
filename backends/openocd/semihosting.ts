import type { Caller } from "../semihosting/caller.ts";
import { memoryOf } from "./memory.ts";
import type { Openocd } from "./process.ts";

export function callerOf(ocd: Openocd, signal: AbortSignal): Caller {
  const failure = ["debugger_error", "OpenOCD failed at a semihosting call."] as const;
  const run = (script: string): Promise<string> =>
    ocd.run(script, signal, failure, { quiet: true });
  return {
    ...memoryOf(ocd, signal),
    architecture: () => ocd.architecture(signal),
    async haltedRegisters(names) {
      const state = await ocd.state(signal);
      if (!state) throw ocd.failure("target_state_unconfirmed", "The core's state cannot be read.");
      if (state !== "halted") return undefined;
      const text = await run(`concat ${names.map((name) => `[reg ${name}]`).join(" ")}`);
      const values = [...text.matchAll(/\(\/\d+\): (0x\w+)/g)].map(([, value]) => Number(value));
      if (values.length !== names.length) throw ocd.failure(...failure);
      return Object.fromEntries(names.map((name, index) => [name, values[index]]));
    },
    async resumeWith(registers) {
      const writes = Object.entries(registers).map(([name, value]) => `reg ${name} ${value}; `);
      await run(`${writes.join("")}resume`);
    },
  };
}
