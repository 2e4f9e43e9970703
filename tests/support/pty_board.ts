import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "./eventually.ts";
import { spawn } from "./process.ts";
import { tempFolder } from "./temp.ts";

export type BoardStep =
  | { send: string; times?: number }
  | { hex: string }
  | { pause_ms: number }
  | { await: string };

export interface PtyBoard extends AsyncDisposable {
  /** The path that hilt opens. */
  device: string;
  /** All that was written to the board. */
  readonly heard: string;
  send(data: string | Uint8Array): Promise<void>;
  /** Waits for `text`, after whatever the previous call waited for. */
  hear(text: string): Promise<void>;
  play(script: BoardStep[]): Promise<void>;
  /** Removes the device, like pulling its cable. */
  unplug(): Promise<void>;
}

/** A pseudo-terminal whose far end is played by the test. */
export async function ptyBoard(): Promise<PtyBoard> {
  const folder = await tempFolder();
  const device = folder.path("tty");
  const socat = spawn("socat", [`PTY,link=${device},raw,echo=0`, "STDIO"], { stdin: true });
  await eventually(() => existsSync(device));
  let position = 0;
  const board: PtyBoard = {
    device,
    get heard(): string {
      return socat.stdout;
    },
    send: (data) => socat.write(data),
    async hear(text: string): Promise<void> {
      const what = `the board to hear ${JSON.stringify(text)}`;
      await eventually(() => socat.stdout.includes(text, position), { what });
      position = socat.stdout.indexOf(text, position) + text.length;
    },
    async play(script: BoardStep[]): Promise<void> {
      for (const step of script) {
        if ("send" in step) await board.send(step.send.repeat(step.times ?? 1));
        else if ("hex" in step) await board.send(Buffer.from(step.hex.replace(/\s/g, ""), "hex"));
        else if ("pause_ms" in step) await sleep(step.pause_ms);
        else await board.hear(step.await);
      }
    },
    async unplug(): Promise<void> {
      socat.kill();
      await socat.finished();
    },
    async [Symbol.asyncDispose](): Promise<void> {
      await socat[Symbol.asyncDispose]();
      await folder[Symbol.asyncDispose]();
    },
  };
  return board;
}
