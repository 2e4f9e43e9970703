/** A workspace with one board, and the plans that run on it. */
import { type Process, type Result, sh, type Workspace, workspace } from "../support/mod.ts";
import { type Board, type BoardName, BOARDS } from "./boards.ts";

export const PATIENT_S = 60;
export const JUNIT = "out/junit.xml";
export const LAST_REPORT = "out/last-report.json";
export const DISK_BYTES = 8 * 2 ** 20;
const QUESTIONS = 6;

/** Why a plan must be red: a wrong answer, forbidden output, or the other image's version. */
export type Flaw = "answer" | "output" | "version";

export interface Plan {
  /** No other plan has this name, and each of its questions starts with it. */
  name: string;
  flaw?: Flaw;
  /** Its command line. Only `run` takes a plan file and writes JUnit. */
  args: string[];
  /** What the board must have sent, in this order, before the plan may pass. */
  proof: string[];
}

export interface Started {
  plan: Plan;
  process: Process;
}

export interface Ended {
  plan: Plan;
  result: Result;
}

export class Stage implements AsyncDisposable {
  /** The time that a board gets for each operation and answer. */
  timeoutS = PATIENT_S;
  /** The image that the next plans flash. */
  version = 1;
  #plans = 0;

  private constructor(
    readonly ws: Workspace,
    readonly board: Board,
    private readonly owned: AsyncDisposableStack,
  ) {}

  /** `ownDisks` puts state and outputs on small disks. It needs a private mount namespace. */
  static async open(name: BoardName, { ownDisks = false } = {}): Promise<Stage> {
    await using stack = new AsyncDisposableStack();
    const ws = stack.use(await workspace());
    for (const folder of [ws.stateRoot, ws.path("out")]) {
      await Deno.mkdir(folder);
      if (!ownDisks) continue;
      await sh("mount", ["-t", "tmpfs", "-o", `size=${DISK_BYTES}`, "none", folder]);
      stack.defer(async () => void await sh("umount", ["--lazy", folder]));
    }
    return new Stage(ws, stack.use(await BOARDS[name](ws)), stack.move());
  }

  get stateDir(): string {
    const root = `${this.ws.stateRoot}/hilt`;
    const find = (folder: string): string => {
      const names = [...Deno.readDirSync(folder)].map(({ name }) => name);
      return names.includes("runs") ? folder : find(`${folder}/${names[0]}`);
    };
    return find(root);
  }

  /** Writes the bench file, and one new plan for each entry of `flaws`. */
  async prepare(...flaws: (Flaw | undefined)[]): Promise<Plan[]> {
    await this.ws.writeBench({ ...this.board.bench(this.timeoutS), reports: { directory: "out" } });
    return await Promise.all(flaws.map((flaw) => this.#writePlan(flaw)));
  }

  /** The first question of a plan, asked with a one-line command instead. */
  oneLiner({ name, flaw }: Plan): Plan {
    const word = `${name}-0`;
    const claim = flaw
      ? ["--expect", "yes", "--timeout", "0.1"]
      : ["--expect", word, "--timeout", "60"];
    return { name, flaw, args: ["send", `echo ${word}`, ...claim], proof: [word] };
  }

  start(plan: Plan, flags: string[] = [], env: Record<string, string> = {}): Started {
    const args = [...plan.args, "--json", ...plan.args[0] === "run" ? flags : []];
    return {
      plan,
      process: this.ws.spawn(args, { env, timeoutMs: (this.timeoutS * 4 + 60) * 1000 }),
    };
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.owned.disposeAsync();
  }

  async #writePlan(flaw: Flaw | undefined): Promise<Plan> {
    const name = `p${++this.#plans}`;
    const { version, timeoutS: timeout_s, board: { hasDebugger } } = this;
    const port = { device: "dut_uart", timeout_s };
    const ask = (text: string, equals: string): object => (
      { ...port, action: "uart_ask", text: `${text}\n`, comparator: { equals } }
    );
    const boot = `boot: demo firmware v${version}`;
    const words = Array.from({ length: QUESTIONS }, (_, index) => `${name}-${index}`);
    const flash = [
      { device: "dut", action: "flash", image_path: `build/v${version}.elf` },
      { device: "dut", action: "reset", mode: "run" },
      { ...port, action: "uart_read", comparator: { equals: boot } },
    ];
    const ending = {
      answer: [ask("echo no", "yes")],
      output: [
        { device: "dut_uart", action: "uart_write", text: "echo PANIC\n" },
        { device: "dut_uart", action: "uart_absent", pattern: "PANIC", duration_s: timeout_s },
      ],
      version: [ask("version", String(3 - version))],
    };
    const steps = [
      { device: "dut_uart", action: "uart_open", clear_buffer: true },
      ...hasDebugger ? flash : [],
      ...words.map((word) => ask(`echo ${word}`, word)),
      ...flaw ? ending[flaw] : [],
    ];
    await this.ws.writePlan(`${name}.yaml`, { name, steps });
    return {
      name,
      flaw,
      args: ["run", `${name}.yaml`],
      proof: [...hasDebugger ? [boot] : [], ...words],
    };
  }
}

export async function ended({ plan, process }: Started): Promise<Ended> {
  return { plan, result: await process.finished() };
}
