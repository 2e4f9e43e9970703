/** Builds as ESP-IDF lays them out, and a bench for the modelled board. */
import { Buffer } from "node:buffer";
import { sha256 } from "../../core/digest.ts";
import type { EspBoard } from "../rigs/esp/board.ts";
import { checksum } from "../rigs/esp/chip.ts";
import { venvProgram } from "./paths.ts";
import type { TempFolder } from "./temp.ts";

/** An application of one segment. The model prints its `texts`. */
export function espImage(texts: string[], { chipId = 5, elf = new Uint8Array() } = {}) {
  const description = Buffer.alloc(256);
  description.writeUInt32LE(0xabcd5432);
  description.write(sha256(elf), 144, "hex");
  const said = Buffer.from(texts.map((text) => `\0${text}`).join("") + "\0");
  const body = Buffer.concat([description, said, Buffer.alloc(-said.length & 3)]);
  const head = Buffer.alloc(32);
  head.set([0xe9, 1, 2, 0x20]);
  head.writeUInt16LE(chipId, 12);
  head.writeUInt16LE(0xffff, 17);
  head.writeUInt32LE(0x3c000020, 24);
  head.writeUInt32LE(body.length, 28);
  const tail = Buffer.alloc(16 - body.length % 16);
  tail[tail.length - 1] = checksum(body);
  return Buffer.concat([head, body, tail]);
}

/** Writes build/ with a bootloader, a partition table, an application and both kinds of list. */
export async function writeEspBuild(
  ws: TempFolder,
  texts: string[],
  options: Parameters<typeof espImage>[1] = {},
) {
  const files = {
    "0x0": ["bootloader/bootloader.bin", espImage(["loader"], options).fill(0, 32, 36)],
    "0x10000": ["app.bin", espImage(texts, options)],
    "0x8000": ["partition_table/partition-table.bin", Buffer.from([0xaa, 0x50, 1, 2])],
  };
  const entries = Object.entries(files);
  for (const [, [name, bytes]] of entries) await ws.write(`build/${name}`, bytes);
  if (options.elf) await ws.write("build/app.elf", options.elf);
  const pairs = entries.map(([address, [name]]) => [address, name]);
  const list = { write_flash_args: ["--erase-all"], flash_files: Object.fromEntries(pairs) };
  await ws.write("build/flasher_args.json", JSON.stringify(list));
  const lines = ["--flash-size 1MB --erase-all", ...pairs.map((pair) => pair.join(" "))];
  await ws.write("build/flash_args", lines.join("\n"));
  return entries.map(([address, [, bytes]]) => [Number(address), bytes]);
}

/** The real esptool, sent to the board's quick way into the bootloader. An attempt lasts 0.75 s. */
export function quickEsptool(folder: TempFolder, board: EspBoard, attempts = 1): Promise<string> {
  const script = `#!/bin/bash
    export ESPTOOL_CONNECT_ATTEMPTS=${attempts}
    ${venvProgram("esptool")} "\${@/#--port=*/--port=${board.loaderUrl}}" || exit
    [[ $* != *hard-reset* ]] || read < /dev/tcp/127.0.0.1/${new URL(board.resetUrl).port}`;
  return folder.write("bin/esptool", script, 0o755);
}

export function espBench(device: string, executable: string, changes: object = {}) {
  const permissions = { allow_flash: true, allow_reset: true };
  const dut = { type: "esptool", executable, com_port: "dut_uart", flash_address: "0x10000" };
  return {
    version: 2,
    debuggers: { dut: { ...dut, permissions, ...changes } },
    com_ports: { dut_uart: { device, permissions: { allow_write: true } } },
    artifacts: { allowed_roots: ["build"] },
  };
}
