import { jsonIn } from "../../core/attempt.ts";
import type { Device } from "../../core/bench/bench.ts";
import type { Host } from "../../core/devices/host.ts";
import { HiltError } from "../../core/errors.ts";
import { withDeadline } from "../../core/deadline.ts";
import { classify, type Rule } from "../debugger/output.ts";
import { DebuggerProcess } from "../debugger/process.ts";

// deno-fmt-ignore
const RULES: Rule[] = [
  [/unsupported machine type|Could not find ROM image .none./, "target_type_invalid", "This QEMU does not have the bench file's `machine`."],
];

interface Message {
  id?: number;
  return?: unknown;
  error?: { desc: string };
  event?: string;
  data?: { reason?: string };
  QMP?: { version: { qemu: { major: number; minor: number; micro: number } } };
}

/** One running QEMU, with its machine protocol (QMP) on standard input and output. */
export class Qemu extends DebuggerProcess<Message> {
  /** How often the firmware, or its watchdog, has reset the chip since this was last cleared. */
  restarts = 0;
  /** As of its latest answer, whose events tell. It saves a look the round trip of `isRunning`. */
  wasRunning = false;
  /** Called whenever the core has stopped, for any reason. */
  onStop?: () => void;
  #nextId = 0;

  constructor(device: Device<"debugger">, host: Host, args: string[]) {
    super("QEMU", device, host, [...args, "-qmp", "stdio"]);
  }

  /** QEMU aborts where silicon would lock up, and prints the registers first. */
  get lockedUp(): boolean {
    return !this.alive && this.lines.some((line) => /^qemu: fatal: Lockup/.test(line));
  }

  /** Gives a command's result, or undefined once the core has locked up. */
  async ask<T>(execute: string, args: object, signal: AbortSignal): Promise<T | undefined> {
    const id = this.#nextId++;
    const request = `${JSON.stringify({ execute, arguments: args, id })}\n`;
    const reply = await this.inTime(`\`${execute}\``, signal, (signal) => {
      return this.exchange(request, signal, id);
    });
    if (reply?.error) throw this.failure(`QEMU refused \`${execute}\`: ${reply.error.desc}`);
    if (!reply && !this.lockedUp) throw this.failure("QEMU ended unexpectedly.");
    return reply?.return as T | undefined;
  }

  /** A port's steps start and ask QEMU too, and they have no deadline of their own. */
  inTime<T>(
    part: string,
    signal: AbortSignal,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    return withDeadline(this.device.config.timeout_s * 1000, `QEMU's ${part}`, signal, work);
  }

  /** Runs a command that only the human monitor has. */
  monitor(line: string, signal: AbortSignal): Promise<string | undefined> {
    return this.ask("human-monitor-command", { "command-line": line }, signal);
  }

  /** QEMU's description of each character device, by its id. */
  async chardevs(signal: AbortSignal): Promise<Map<string, string>> {
    const all = await this.ask<{ label: string; filename: string }[]>("query-chardev", {}, signal);
    return new Map(all?.map(({ label, filename }) => [label, filename]));
  }

  failure(summary: string): HiltError {
    const next_step = "Read the transcript, and try again.";
    return classify(this.lines, RULES, new HiltError("debugger_error", summary, { next_step }));
  }

  override async close(): Promise<void> {
    this.kill();
    await this.ended;
  }

  protected hear(line: string, stream: string): void {
    const message = stream === "stdout" ? jsonIn<Message>(line) : undefined;
    if (!message) return this.note(line);
    if (message.QMP) {
      const { major, minor, micro } = message.QMP.version.qemu;
      this.host.emit({ type: "tool_version", name: "qemu", version: `${major}.${minor}.${micro}` });
    }
    // It is a RESET event, or a SHUTDOWN while restarts are caught.
    if (message.data?.reason === "guest-reset") this.restarts++;
    if (message.event === "STOP" || message.event === "RESUME") {
      this.wasRunning = message.event !== "STOP";
    }
    if (message.event === "STOP") this.onStop?.();
    if (message.id !== undefined) this.answer(message, message.id);
  }
}
