/** The one-liners that work through a debugger. */
import { type Command, InvalidArgumentError, Option } from "commander";
import { diagnose } from "../../core/actions/debug/diagnose.ts";
import { readSymbols } from "../../core/actions/debug/read_symbol.ts";
import { shortValue } from "../../core/actions/debug/variables.ts";
import { flash as flashAction } from "../../core/actions/flash.ts";
import { orUndefined } from "../../core/attempt.ts";
import { findDevice } from "../../core/bench/devices.ts";
import { prepare } from "../../core/gate/preflight.ts";
import { probeBoard } from "../../core/reactor/probe_board.ts";
import { BOOT_WAIT_S, type Restart, restartAndRead } from "../../core/reactor/restart_and_read.ts";
import { type Result, success } from "../../core/result.ts";
import { printable } from "../../core/text.ts";
import type { Cli } from "../cli.ts";
import {
  addCommand,
  allowOption,
  deviceOption,
  parseCount,
  parsePath,
  parseSeconds,
  type Register,
  waitOption,
} from "../command.ts";
import type { LiveFlags } from "../live_values.ts";
import { oneAction, oneLiner, type OneLinerFlags } from "../one_liner.ts";
import { renderDiagnosis, renderResult } from "../render/result.ts";
import { dim } from "../render/terminal.ts";
import { isRegister, readWithRegisters } from "./read_registers.ts";

interface RestartFlags extends OneLinerFlags {
  until?: string;
  timeout: number;
  port?: string;
}

interface FlashFlags extends RestartFlags {
  reset?: boolean;
  watch?: boolean;
}

export const board: Register = (program, cli) => {
  const example = "hilt flash build/app.elf --reset --until READY";
  const flash = addCommand(program, "flash", "program and verify an image", example)
    .argument(
      "<image...>",
      "ELF, HEX, S-record, UF2, BIN or flasher_args.json; several files are one image",
    )
    .option("--reset", "then let it run; --until implies this")
    .addOption(new Option("--watch", "do it again when the image changes").conflicts("on"));
  withUntil(flash).action((paths: string[], flags: FlashFlags) =>
    flashCommand(cli, paths.map(parsePath), flags)
  );

  const reset = addCommand(program, "reset", "reset the board", "hilt reset --until READY")
    .option("--mode <mode>", "run, halt or init", "run");
  withUntil(reset).action((flags: RestartFlags & { mode: string }) =>
    restart(cli, flags, { mode: flags.mode })
  );

  addCommand(
    program,
    "probe",
    "check that the board answers, with a reset only if it needs one",
    "hilt probe",
  )
    .addOption(deviceOption())
    .addOption(waitOption())
    .action((flags: OneLinerFlags) =>
      oneLiner(cli, flags, (caller, options) => probeBoard(caller, flags.device, options))
    );

  addCommand(program, "diagnose", "say where the firmware is, and why it crashed", "hilt diagnose")
    .option("--image <file>", "the ELF file (default: the one last flashed)", parsePath)
    .addOption(deviceOption())
    .addOption(waitOption())
    .action((flags: OneLinerFlags & { image?: string }) =>
      oneAction(cli, flags, diagnose, { image_path: flags.image }, (result) => [
        ...renderResult(result),
        ...renderDiagnosis(result),
      ])
    );

  addCommand(
    program,
    "read <symbols...>",
    "read variables and registers without halting the core",
    "hilt read ticks",
    "hilt read 'motor.currents[2]' 'link->name'",
    "hilt read USART2.CR1.UE",
    "hilt read --run 7e21 state",
    "hilt read speed motor.mode --every 100ms",
    "hilt read speed --every 20ms --for 60 > speed.csv",
  )
    .addOption(
      new Option("--every <time>", "keep reading: a live table, or in a pipe CSV or JSON lines")
        .argParser(parseInterval).conflicts("run"),
    )
    .option("--for <seconds>", "with --every: end after this long", parseSeconds)
    .option("--count <samples>", "with --every: end after this many", parseCount)
    .option("--run <run>", "read that run's core dump, and not the board")
    .option("--image <file>", "the ELF file (default: the one last flashed)", parsePath)
    .addOption(deviceOption())
    .addOption(waitOption())
    .action(async (symbols: string[], flags: LiveFlags & { run?: string }, command: Command) => {
      if (flags.every) return (await import("../live_values.ts")).readLive(cli, symbols, flags);
      if ((flags.for ?? flags.count) !== undefined) {
        command.error("error: --for and --count need --every");
      }
      if (flags.run === undefined && symbols.some((name) => isRegister(cli, flags, name))) {
        return readWithRegisters(cli, flags, symbols, renderValue);
      }
      const input = { symbols, image_path: flags.image };
      return flags.run === undefined
        ? oneAction(cli, flags, readSymbols, input, renderValue)
        : readDump(cli, flags.run, flags.device, input);
    });
};

/** It keeps a unit, since a client sends it on to its bench. */
function parseInterval(text: string): `${number}ms` {
  const [, amount, unit] = text.match(/^(\d*\.?\d+) ?(ms|s)$/i) ?? [];
  const ms = Number(amount) * (unit?.length === 1 ? 1000 : 1);
  if (ms >= 1 && ms <= 3_600_000) return `${ms}ms`;
  throw new InvalidArgumentError(
    "Give a time with its unit, such as 100ms or 2s, from 1ms to an hour.",
  );
}

/** A flash and a reset can wait for the new boot to say something. */
function withUntil(command: Command): Command {
  return command
    .option("--until <text>", "pass only once the new boot has printed this")
    .option("--timeout <seconds>", "how long to wait for it", parseSeconds, BOOT_WAIT_S)
    .option("--port <name>", "needed only when the board has several")
    .addOption(allowOption())
    .addOption(deviceOption())
    .addOption(waitOption());
}

async function flashCommand(cli: Cli, paths: string[], flags: FlashFlags): Promise<void> {
  const how = { image_path: paths, reset_after_flash: flags.reset };
  if (!flags.watch) return restart(cli, flags, how);
  const { watch } = await import("../watch.ts");
  await watch(cli, (files) => {
    // Preflight knows the files that a list of images names. What it refuses, the flash will tell.
    const scope = { ...cli.openGate().scope(), onRead: files.note };
    for (const path of paths) files.note(path, true);
    const board = findDevice(cli.bench, "debugger", flags.device);
    orUndefined(() => prepare(scope, flashAction, board, how));
    return restart(cli, flags, how);
  });
}

function restart(cli: Cli, flags: RestartFlags, how: Restart): Promise<void> {
  const { device, port, until: text, timeout: timeout_s } = flags;
  const wait = text === undefined ? undefined : { port, text, timeout_s };
  return oneLiner(cli, flags, (caller, call) => restartAndRead(caller, device, how, wait, call));
}

async function readDump(
  cli: Cli,
  run: string,
  device: string | undefined,
  input: object,
): Promise<void> {
  const { readFromDump } = await import("../../core/review/read_dump.ts");
  const result = success(readSymbols.tool, await readFromDump(cli.bench, run, device, input));
  cli.report(
    result,
    () => [...renderValue(result), dim(`From the core dump of ${result.from_run}.`)],
  );
}

/** The summary has room for a short value only. A long one follows in full. */
function renderValue(result: Result): string[] {
  if (result.symbols) {
    return result.symbols.flatMap((it) => renderValue({ ...result, symbols: undefined, ...it }));
  }
  const { ok, text, value, hex } = result;
  const rest = !ok || shortValue(result)
    ? []
    : (text ?? value) === undefined
    ? hex!.match(/.{1,64}/g)!
    : JSON.stringify(text ?? value).match(/.{1,96}(?:,|$)|.{96}/g)!;
  return [...renderResult(result), ...rest.map((line) => `  ${printable(line)}`)];
}
