/** A project folder with a home, a bench and locks of its own, and hilt to run in it. */
import { join, resolve } from "node:path";
import { stringify } from "yaml";
import type { Bench } from "./benches.ts";
import { PATIENCE_MS } from "./eventually.ts";
import { exampleFirmware } from "./firmware.ts";
import { repoPath } from "./paths.ts";
import { type Process, type Result, spawn, type SpawnOptions } from "./process.ts";
import { TempFolder, tempFolder } from "./temp.ts";

const built = Deno.env.get("HILT_BIN");

/** The command line that starts hilt: `$HILT_BIN`, or else the source. */
export const HILT: readonly string[] = built ? [resolve(built)] : [
  Deno.execPath(),
  ...["run", "-A", "--no-prompt", "--config", repoPath("deno.json"), repoPath("main.ts")],
];

/** Deno's cache of dependencies, which a new HOME would hide. */
const denoDir = Deno.env.get("DENO_DIR") ??
  join(Deno.env.get("XDG_CACHE_HOME") ?? join(Deno.env.get("HOME") ?? "/", ".cache"), "deno");

export interface Invocation {
  command: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
}

export class Workspace extends TempFolder {
  /** The folder around the workspace, for files that must lie outside it. */
  readonly outside: TempFolder;
  readonly home: string;
  readonly stateRoot: string;
  /** The bench file that `writeBench` writes unless given a name. */
  readonly benchFile: string;
  /** The whole environment of hilt. A test may change it. */
  readonly env: Record<string, string>;
  readonly #children = new AsyncDisposableStack();

  constructor(outside: TempFolder, name: string) {
    super(outside.path(name));
    this.outside = outside;
    this.home = outside.path("home");
    this.stateRoot = outside.path("state");
    this.env = {
      PATH: Deno.env.get("PATH") ?? "",
      HOME: this.home,
      XDG_CONFIG_HOME: join(this.home, ".config"),
      XDG_STATE_HOME: join(this.home, ".local/state"),
      XDG_CACHE_HOME: join(this.home, ".cache"),
      HILT_LOCK_DIR: outside.path("locks"),
      DENO_DIR: denoDir,
      DENO_NO_UPDATE_CHECK: "1",
      NO_COLOR: "1",
    };
    this.benchFile = join(this.env.XDG_CONFIG_HOME, "hilt/benches/test.yaml");
  }

  /** Writes a bench file for this workspace, and returns its path. */
  writeBench(bench: Bench, name = "test"): Promise<string> {
    const text = toYaml({ workspace_root: this.root, state_root: this.stateRoot, ...bench });
    return this.write(resolve(this.benchFile, `../${name}.yaml`), text);
  }

  /** Writes a plan, or just its steps, and returns the `name` to give to hilt. */
  async writePlan(name: string, plan: object): Promise<string> {
    await this.write(name, toYaml(Array.isArray(plan) ? { steps: plan } : plan));
    return name;
  }

  /** Puts the example's three plans in plans/, and its firmware at build/example.elf. */
  async addExample(build: "defective" | "fixed"): Promise<void> {
    for (const name of ["nominal", "diagnostic", "recovery"]) {
      await this.copy(repoPath(`plans/${name}.yaml`), `plans/${name}.yaml`);
    }
    await this.copy(exampleFirmware(build), "build/example.elf");
  }

  /** How to start hilt here, in the shape that the MCP client's stdio transport takes. */
  command(...args: string[]): Invocation {
    const { root: cwd, env } = this;
    return { command: HILT[0], args: [...HILT.slice(1), ...args], cwd, env };
  }

  /** Starts hilt. It is killed, at the latest, with the workspace. */
  spawn(args: string[], options: SpawnOptions = {}): Process {
    return this.#children.use(spawn(HILT[0], [...HILT.slice(1), ...args], {
      ...options,
      cwd: this.path(options.cwd ?? "."),
      clearEnv: true,
      env: { ...this.env, ...options.env },
    }));
  }

  /** Runs hilt to its end: `hilt("run", plan)`, or `hilt(["run", plan], options)`. */
  hilt(...args: string[]): Promise<Result>;
  hilt(args: string[], options?: SpawnOptions): Promise<Result>;
  hilt(...given: unknown[]): Promise<Result> {
    const [args, options] = (Array.isArray(given[0]) ? given : [given]) as [
      string[],
      SpawnOptions?,
    ];
    return this.spawn(args, { timeoutMs: PATIENCE_MS, ...options }).finished();
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    await this.#children.disposeAsync();
    await this.outside[Symbol.asyncDispose]();
  }
}

function toYaml(value: object): string {
  return stringify(value, { version: "1.1", aliasDuplicateObjects: false });
}

/** Makes a workspace, with no bench file unless one is given. `name` is its folder's. */
export async function workspace(bench?: Bench, { name = "project" } = {}): Promise<Workspace> {
  const made = new Workspace(await tempFolder(), name);
  for (const folder of [made.root, made.home, made.env.HILT_LOCK_DIR]) await Deno.mkdir(folder);
  if (bench) await made.writeBench(bench);
  return made;
}
