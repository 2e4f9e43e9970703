import * as z from "zod";
import { svdOf } from "../../bench/svd_file.ts";
import { formatAddress } from "../../bytes.ts";
import { type Facts, HiltError } from "../../errors.ts";
import type { Type } from "../../firmware/dwarf/types.ts";
import type { Field, Register } from "../../firmware/svd/svd.ts";
import { decode, exactly, integerOf, type Reading, type Value } from "../../firmware/values.ts";
import { defineAction, type Preflight } from "../action.ts";
import { readBoard } from "./inspect.ts";
import { claimSchema, describeClaim, judge } from "./symbol_claim.ts";

declare module "../../facts.ts" {
  interface Facts {
    register?: string;
    /** Of a whole register: each field that can be read. */
    register_fields?: Record<string, Value>;
  }
}

export const readRegister = defineAction({
  name: "read_register",
  tool: "debug_register_value",
  description: "Reads a peripheral's register or field by its SVD name, and checks a claim on it.",
  kind: "debugger",
  input: z.strictObject({
    register: z.string().min(1).max(512).describe("Such as `USART2.CR1` or `USART2.CR1.UE`."),
    comparator: claimSchema.optional().describe("What the value must be."),
  }),
  // A read can clear a flag or empty a FIFO.
  effect: "open",
  requires: "read_memory",
  permissions: () => ["read"],
  claims: ({ comparator }) => comparator !== undefined,
  label: ({ register, comparator }) =>
    comparator ? `${register} ${describeClaim(comparator)}` : register,

  preflight({ register: path, comparator }, check) {
    const { register, field } = svdOf(check.bench, check.device).find(path);
    const name = field ? `${register.name}.${field.name}` : register.name;
    requireAllowed(register, check);
    if (!(field ?? register).isReadable) {
      throw new HiltError("invalid_argument", `${name} is write-only.`, { field: "register" });
    }
    // It throws if the claim could not be judged, whatever the register holds.
    if (comparator) {
      judge(comparator, name, readingOf(register, new Uint8Array(register.size), field));
    }
    return { name, register, field, comparator };
  },

  async run({ name, register, field, comparator }, context) {
    const { address, size } = register;
    const bytes = await readBoard(context, address, size);
    const reading = readingOf(register, bytes, field);
    const [value, number] = [decode(reading), integerOf(reading, false)];
    const fields = register.fields.filter(({ isReadable }) => isReadable)
      .sort((a, b) => b.shift - a.shift).map((
        each,
      ) => [each.name, decode(readingOf(register, bytes, each))]);
    const facts: Facts = {
      register: name,
      address: formatAddress(address),
      size_bytes: size,
      value,
      value_unsigned: exactly(number),
      ...!field && { register_fields: Object.fromEntries(fields) } satisfies Facts,
    };
    const found = !field
      ? `${name} is 0x${number.toString(16).padStart(2 * size, "0")}`
      : `${name} is ${value === exactly(number) ? value : `${value} (${number})`}`;
    if (!comparator) return { summary: `${found}.`, ...facts };

    const verdict = judge(comparator, name, reading);
    const all = { ...facts, comparator, ...verdict.facts };
    if (verdict.holds) return { summary: `${found}.`, ...all };
    const summary = `${found}, against the claim ${describeClaim(comparator)}.`;
    throw new HiltError("comparator_unmet", summary, all);
  },
});

/** As a variable of the firmware would be, so that claims mean the same on both. */
function readingOf(register: Register, bytes: Uint8Array, field?: Field): Reading {
  const { name, size, littleEndian } = register;
  const plain = { name: field?.name ?? name, size, signed: false };
  const type: Type = field?.values.size
    ? { ...plain, kind: "enum", values: field.values }
    : { ...plain, kind: "integer" };
  return {
    type,
    bytes,
    littleEndian,
    bits: field && { size, shift: field.shift, width: field.width },
  };
}

/** A register whose read is known to change something must be listed by its own name. */
function requireAllowed(register: Register, { device }: Preflight<"debugger">): void {
  const { name, peripheral, hasReadAction } = register;
  const entries = device.config.allowed_peripherals.map((entry) => entry.toLowerCase());
  const own = peripheral.toLowerCase();
  const isListed = entries.some((entry) =>
    entry.endsWith("*") ? own.startsWith(entry.slice(0, -1)) : entry === own
  );
  if (entries.includes(name.toLowerCase()) || (isListed && !hasReadAction)) return;
  const summary = isListed
    ? `Reading ${name} changes the chip, so the bench must allow it by that name.`
    : `The bench does not allow the peripheral ${peripheral}.`;
  throw new HiltError("permission_denied", summary, {
    permission: `debuggers.${device.name}.allowed_peripherals`,
  });
}
