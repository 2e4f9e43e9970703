/** `hilt init` writes a bench file. `hilt setup` does so if need be, and registers the server. */
import { dirname } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { DRIVERS } from "../../backends/mod.ts";
import { devicesOf } from "../../core/bench/devices.ts";
import { loadBench } from "../../core/bench/load.ts";
import { namesIn, realPath } from "../../core/paths.ts";
import { type Outcome, success } from "../../core/result.ts";
import type { Cli } from "../cli.ts";
import { addCommand, type Register } from "../command.ts";
import { AGENT_HOSTS } from "../operator/agent_hosts.ts";
import { field, renderResult } from "../render/result.ts";
import { FIRST_PLAN } from "../sandbox/operator_scopes.ts";

interface Flags {
  sim?: string;
  target?: string;
  force?: boolean;
  plan?: boolean;
  agent?: string;
  bench?: string;
  on?: string;
  require?: string[];
}

export const init: Register = (program, cli) => {
  const description = "write a bench file for this folder, from the attached hardware";
  const first = addCommand(program, "init", description, "hilt init", "hilt init --sim --plan")
    .option("--plan", `also write ${FIRST_PLAN}, for the newest image; a bench file is kept`);
  define(first, cli, false);

  const orKeep = "the same if there is none yet, and tell a coding agent of hilt";
  const setup = addCommand(
    program,
    "setup",
    orKeep,
    "hilt setup --agent claude-code --require plans/",
  );
  const on = new Option("--on <host>", "register the bench that ssh reaches under this name");
  define(setup, cli, true);
  setup.addOption(on.conflicts(["sim", "target", "force"]))
    .option("--require <plans...>", "keep the agent at work until `hilt green` passes for these");
};

function define(command: Command, cli: Cli, keepsBench: boolean): void {
  const simulators = DRIVERS.filter(({ simulates }) => simulates).map(({ type }) => type);
  const sim = new Option(
    "--sim [simulator]",
    "a simulated board, in a bench named sim, or sim-FOLDER if that is taken",
  );
  const agent = new Option("--agent <host>", "register the MCP server with this agent host");
  command
    .addOption(sim.choices(simulators).preset(simulators[0]))
    .addOption(agent.choices([...AGENT_HOSTS.keys()]))
    .option(
      "--target <chip>",
      "the chip, if it is not found, such as stm32f4x; with --sim, the machine",
      parseTarget,
    )
    .option("--force", "replace the bench file if it exists")
    .action(() => setUp(cli, command.optsWithGlobals(), keepsBench));
}

function parseTarget(text: string): string {
  if (/^[\w-]+$/.test(text)) return text;
  throw new InvalidArgumentError("Give a name of letters, digits, _ and -.");
}

async function setUp(cli: Cli, flags: Flags, keepsBench: boolean): Promise<void> {
  const { agent, on, sim } = flags;
  const workspace = (cli.launch.client ?? cli.launch.bench)?.workspace ?? realPath(Deno.cwd());
  const wanted = flags.bench ??
    (sim && (await import("../operator/init.ts")).simulatorName(workspace));
  const { prepareAgent } = await import("../operator/agent_setup.ts");
  const register = prepareAgent(cli.launch.self, workspace, { ...flags, bench: wanted });
  const bench = on ? undefined : await provideBench(cli, flags, wanted, keepsBench || !!flags.plan);
  const registered = register?.();
  const { written, offer } = bench ? await firstPlan(bench, flags) : {};
  const summary = [bench?.summary, written, registered?.summary].filter(Boolean).join(" ");
  const result = success(cli.tool, { ...bench, ...registered, summary });
  const check = on
    ? `Run \`hilt devices --on ${on}\`.`
    : "Read the bench file, and run `hilt doctor`.";
  const next = [`${check}${agent ? " Then restart the agent." : ""}`, ...offer ?? []];
  cli.report(result, () => [...renderResult(result), ...field("next", next)]);
}

/** Writes it if asked to. A project without plans is told that it can have one. */
async function firstPlan(
  { path, bench: name, warnings }: Outcome & { bench: string },
  flags: Flags,
): Promise<{ written?: string; offer?: string[] }> {
  const bench = loadBench(path!, Deno.cwd(), DRIVERS);
  if (!flags.plan && namesIn(dirname(FIRST_PLAN)).length > 0) return {};
  const { draftFirstPlan, writeFirstPlan } = await import("../operator/first_plan.ts");
  const plan = await draftFirstPlan(bench);
  // A warning may be that commands here use another bench.
  const choice = flags.bench || warnings ? ` --bench ${name}` : "";
  if (flags.plan) {
    return {
      written: writeFirstPlan(plan),
      offer: [`Then run \`hilt run ${FIRST_PLAN}${choice}\`.`],
    };
  }
  return {
    offer: plan && [`\`hilt init --plan${choice}\` writes a first plan, for ${plan.image}.`],
  };
}

async function provideBench(
  cli: Cli,
  flags: Flags,
  wanted: string | undefined,
  mayKeep: boolean,
): Promise<Outcome & { bench: string }> {
  // Without --force or a name, a bench file that is broken is told of, not passed over.
  const existing = flags.force || wanted ? cli.launch.bench : cli.benchIfAny;
  if (mayKeep && !flags.force && existing && (!wanted || wanted === existing.name)) {
    const isSimulated = devicesOf(existing, "debugger").some(({ config }) => config.simulated);
    const aside = isSimulated && !flags.sim
      ? " It is simulated: to look for a board, run a plain `hilt init`."
      : "";
    return { summary: `Kept ${existing.path}.${aside}`, bench: existing.name, path: existing.path };
  }
  const { initBench } = await import("../operator/init.ts");
  return await initBench({ ...flags, name: wanted, signal: cli.signal });
}
