import type { Architecture } from "../../core/arch/arch.ts";
import { cortexM } from "../../core/arch/cortex_m/mod.ts";
import { rv32 } from "../../core/arch/riscv/mod.ts";
import { HiltError } from "../../core/errors.ts";
import type { Range } from "../../core/firmware/ranges.ts";
import { type FlashRegion, regionsFrom } from "../../core/firmware/sectors.ts";
import { didYouMean } from "../../core/suggest.ts";
import { NOT_STARTED } from "../debugger/output.ts";

export interface Cpu {
  architecture: Architecture;
  /** The builds of QEMU that have it, as in `qemu-system-arm`. */
  targets: string[];
  /** Where the migration format keeps the registers that `info registers` leaves out. */
  unprinted: Record<string, [section: string, word: number]>;
}

/** What hilt must know of a QEMU machine. */
export interface Machine {
  cpu: Cpu;
  /** What QEMU needs beside its name. */
  arguments?: string[];
  /** QEMU refuses a raw file that is larger than the machine's RAM. */
  needsElf?: boolean;
  /** In order of address, without gaps. */
  flash: FlashRegion[];
  /** Where TrustZone's Non-secure state finds the same flash. It lies below. */
  flashAlias?: number;
  /** What a core in the Non-secure state cannot read, and where it lies on QEMU's own bus. */
  secureRam?: (Range & { physical: number })[];
  /** How many UARTs it has, and which of them, counting from 1, is `sim://NAME`. */
  uarts: number;
  console: number;
  /** Where its UARTs' registers are, if they are STM32 USARTs. */
  usarts?: number[];
  /** Zephyr's port for it reboots without a reset. */
  rebootsByJump?: boolean;
}

const KIB = 1024;

const ARM_M: Cpu = {
  architecture: cortexM,
  targets: ["arm", "aarch64"],
  unprinted: {
    basepri: ["cpu/m", 2],
    control: ["cpu/m", 3],
    faultmask: ["cpu/m/faultmask-primask", 1],
    primask: ["cpu/m/faultmask-primask", 2],
    other_sp: ["cpu/m/other-sp", 1],
  },
};

/** With TrustZone, the registers above are those of the Non-secure state. */
const ARM_M_SECURE: Cpu = {
  ...ARM_M,
  unprinted: {
    ...ARM_M.unprinted,
    secure: ["cpu/m-security", 1],
    other_state_msp: ["cpu/m-security", 2],
    other_state_psp: ["cpu/m-security", 3],
    basepri_s: ["cpu/m-security", 4],
    primask_s: ["cpu/m-security", 5],
    faultmask_s: ["cpu/m-security", 6],
    control_s: ["cpu/m-security", 7],
  },
};

const RV32: Cpu = { architecture: rv32, targets: ["riscv32"], unprinted: {} };

const STM32F2_F4: Machine = {
  cpu: ARM_M,
  flash: regionsFrom(0x08000000, [[4, 16 * KIB], [1, 64 * KIB], [7, 128 * KIB]]),
  uarts: 6,
  console: 2,
  usarts: [0x40011000, 0x40004400, 0x40004800, 0x40004c00, 0x40005000, 0x40011400],
};

/** Its code memory is RAM, which the board's controller loads. */
const MPS2: Machine = {
  cpu: ARM_M,
  flash: regionsFrom(0, [[1024, 4 * KIB]]),
  uarts: 5,
  console: 1,
};

export const MACHINES: Record<string, Machine> = {
  "netduinoplus2": STM32F2_F4,
  "netduino2": STM32F2_F4,
  "stm32vldiscovery": {
    cpu: ARM_M,
    flash: regionsFrom(0x08000000, [[128, KIB]]),
    uarts: 3,
    console: 1,
    usarts: [0x40013800, 0x40004400, 0x40004800],
  },
  "lm3s6965evb": {
    cpu: ARM_M,
    flash: regionsFrom(0, [[256, KIB]]),
    uarts: 3,
    console: 1,
    rebootsByJump: true,
  },
  "microbit": { cpu: ARM_M, flash: regionsFrom(0, [[256, KIB]]), uarts: 1, console: 1 },
  "mps2-an385": MPS2,
  "mps2-an386": MPS2,
  // It starts in the Secure state, which has these addresses for the memory.
  "mps2-an505": {
    ...MPS2,
    cpu: ARM_M_SECURE,
    flash: regionsFrom(0x10000000, [[1024, 4 * KIB]]),
    flashAlias: 0,
    secureRam: [
      { start: 0x10000000, end: 0x10400000, physical: 0 },
      { start: 0x38000000, end: 0x38400000, physical: 0x28000000 },
    ],
  },
  // Its ROM jumps past the place of a HiFive1's boot loader.
  "sifive_e": {
    cpu: RV32,
    needsElf: true,
    flash: regionsFrom(0x20400000, [[1024, 4 * KIB]]),
    uarts: 2,
    console: 1,
  },
  // It runs from RAM, which firmware for it may expect to be cleared.
  "virt": {
    cpu: RV32,
    arguments: ["-bios", "none"],
    flash: regionsFrom(0x80000000, [[1024, 4 * KIB]], 0),
    uarts: 1,
    console: 1,
  },
};

export function machineNamed(name: string): Machine {
  if (Object.hasOwn(MACHINES, name)) return MACHINES[name];
  const names = Object.keys(MACHINES);
  throw new HiltError(
    "not_supported",
    `hilt does not know the flash of the QEMU machine "${name}".${didYouMean(name, names)}`,
    { ...NOT_STARTED, next_step: `Choose a \`machine\` from ${names.join(", ")}.` },
  );
}
