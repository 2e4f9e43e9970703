/** Child processes that a test can watch while they run, and that end with it. */
import { eventually, PATIENCE_MS } from "./eventually.ts";

export interface SpawnOptions {
  cwd?: string;
  env?: Record<string, string>;
  clearEnv?: boolean;
  detached?: boolean;
  /** Text to send before closing stdin, or `true` to keep it open for `write`. */
  stdin?: string | true;
  /** The child is killed after this long, and `finished` rejects. */
  timeoutMs?: number;
}

export interface Result {
  code: number;
  signal: Deno.Signal | null;
  stdout: string;
  stderr: string;
  /** Both streams, in the order of arrival: a good message for an assertion. */
  output: string;
  /** Stdout, parsed. */
  // deno-lint-ignore no-explicit-any
  readonly json: any;
}

export class Process implements AsyncDisposable {
  stdout = "";
  stderr = "";
  output = "";
  readonly #name: string;
  readonly #child: Deno.ChildProcess;
  readonly #stdin: WritableStreamDefaultWriter<Uint8Array>;
  readonly #ended: Promise<Deno.CommandStatus>;
  #running = true;
  #timedOut = false;

  constructor(command: string, args: string[], options: SpawnOptions) {
    const { stdin = "", timeoutMs, ...rest } = options;
    this.#name = [command, ...args].join(" ");
    const pipes = { stdin: "piped", stdout: "piped", stderr: "piped" } as const;
    this.#child = new Deno.Command(command, { args, ...rest, ...pipes }).spawn();
    this.#stdin = this.#child.stdin.getWriter();
    if (stdin !== true) this.write(stdin).catch(() => {}).then(() => this.closeStdin());
    this.#ended = this.#watch(timeoutMs);
  }

  get pid(): number {
    return this.#child.pid;
  }

  write(data: string | Uint8Array): Promise<void> {
    return this.#stdin.write(typeof data === "string" ? new TextEncoder().encode(data) : data);
  }

  closeStdin(): Promise<void> {
    return this.#stdin.close().catch(() => {});
  }

  kill(signal: Deno.Signal = "SIGTERM"): void {
    if (this.#running) this.#child.kill(signal);
  }

  /** Waits until either stream has shown `wanted`. Fails as soon as the child ends without it. */
  async waitFor(wanted: string | RegExp): Promise<void> {
    const seen = (): boolean =>
      typeof wanted === "string" ? this.output.includes(wanted) : wanted.test(this.output);
    await eventually(() => seen() || !this.#running).catch(() => {});
    if (!seen() && !this.#running) await this.#ended;
    if (!seen()) throw new Error(`${this.#name} never printed ${wanted}:\n${this.output}`);
  }

  async finished(): Promise<Result> {
    const { code, signal } = await this.#ended;
    const { stdout, stderr, output } = this;
    if (this.#timedOut) throw new Error(`${this.#name} did not end in time:\n${output}`);
    return Object.defineProperty({ code, signal, stdout, stderr, output } as Result, "json", {
      get(): unknown {
        try {
          return JSON.parse(stdout);
        } catch (cause) {
          throw new Error(`Stdout is not JSON (exit ${code}):\n${output}`, { cause });
        }
      },
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.kill("SIGKILL");
    await this.#ended;
  }

  async #watch(timeoutMs: number | undefined): Promise<Deno.CommandStatus> {
    const orphaned = new AbortController();
    const streams = (["stdout", "stderr"] as const).map((name) => {
      const write = (text: string): void => {
        this[name] += text;
        this.output += text;
      };
      return this.#child[name].pipeThrough(new TextDecoderStream())
        .pipeTo(new WritableStream({ write }), orphaned).catch(() => {});
    });
    const deadline = timeoutMs === undefined ? undefined : setTimeout(() => {
      this.#timedOut = true;
      this.kill("SIGKILL");
    }, timeoutMs);
    const status = await this.#child.status;
    this.#running = false;
    clearTimeout(deadline);
    // A grandchild may hold the pipes open for ever.
    const grace = setTimeout(() => orphaned.abort(), 5000);
    await Promise.all([...streams, this.closeStdin()]);
    clearTimeout(grace);
    return status;
  }
}

export function spawn(command: string, args: string[] = [], options: SpawnOptions = {}): Process {
  return new Process(command, args, options);
}

/** Runs a program to its end, whatever its exit code. */
export function run(command: string, args: string[] = [], options?: SpawnOptions): Promise<Result> {
  return spawn(command, args, { timeoutMs: PATIENCE_MS, ...options }).finished();
}

/** Runs a program that has to succeed, and returns its stdout. */
export async function sh(
  command: string,
  args?: string[],
  options?: SpawnOptions,
): Promise<string> {
  const { code, stdout, output } = await run(command, args, options);
  if (code !== 0) throw new Error(`${command} ${args?.join(" ")} exited with ${code}:\n${output}`);
  return stdout;
}
