import type { Device } from "../../bench/bench.ts";
import type { Gauge } from "../../devices/sensor.ts";
import { HiltError } from "../../errors.ts";
import { programOf } from "../../firmware/program.ts";
import { floatOf, integerOf } from "../../firmware/values.ts";
import type { Context, Preflight } from "../action.ts";
import { heldElf } from "../debug/symbol_source.ts";
import { findSymbol, requireSymbol } from "../debug/symbols.ts";

export function checkSymbol(symbol: string, board: Device<"debugger">, check: Preflight): void {
  check.require("read_memory", board);
  check.requirePermission("read", board);
  requireSymbol(check.bench, symbol);
}

/** A variable of the firmware that the board holds, as a number. */
export async function symbolGauge(symbol: string, context: Context): Promise<Gauge> {
  const image = await heldElf(context);
  const { address, size, type, bits } = findSymbol(context.bench, image, symbol);
  const { littleEndian } = programOf(image).elf;
  if (type.kind === "array" || type.kind === "record" || !(bits || [1, 2, 4, 8].includes(size))) {
    throw new HiltError("symbol_width_not_numeric", `"${symbol}" is not one number.`);
  }
  return {
    spans: [{ address, size }],
    decode([bytes]: Uint8Array[]): number {
      const reading = { bytes, type, bits, littleEndian };
      if (type.kind === "float") return floatOf(reading);
      return Number(integerOf(reading, "signed" in type && type.signed));
    },
  };
}
