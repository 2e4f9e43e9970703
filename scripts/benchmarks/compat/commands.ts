/** The other commands, runs in the background, and bench files that are wrong. */
import { type Bench, eventually, merge, portBench } from "../../../tests/support/mod.ts";
import { echoingPty } from "../support/rivals.ts";
import { outcomeOf, type Scene } from "./scene.ts";
import { onEcho, pause, uart } from "./steps.ts";

export const commands: Scene = async (stage) => {
  const ws = await onEcho(stage);
  await ws.writePlan("good.yaml", { version: 3, steps: [uart("open")] });
  await ws.writePlan("other.yaml", { version: 3, steps: [uart("open", { device: "nope" })] });
  await ws.write("bad.yaml", "version: 3\nsteps: 1\n");
  const key = "com_ports.dut_uart.allow_write";
  for (
    const line of [
      ...["good.yaml", "good.yaml bad.yaml", "other.yaml", "--strict other.yaml", "none.yaml"]
        .map((args) => `check-plan ${args}`),
      ...["check-plan", "test-reactor --colour", "test-reactor-stop", "dance"],
      "test-reactor --test-config good.yaml --detach --junit-xml x.xml",
      "test-reactor --test-config good.yaml --wait-s 901",
      ...["test-reactor-status", "lease-status", "com-ports", "debugger-probes", "doctor"],
      ...["status", "stop"].map((verb) => `test-reactor-${verb} --run run-0123456789abcdef`),
      "run-evidence --report none.json --out out",
      ...[`revoke ${key}`, `grant ${key}`, "grant nope"],
      "recover --confirm-safe-state --quarantine-id none",
      ...["init", "init --agent codex", "setup --agent codex"],
    ]
  ) await stage.command(line, ...line.split(" "));
};

export const background: Scene = async (stage) => {
  const ws = await onEcho(stage);
  await ws.writePlan("long.yaml", {
    version: 3,
    steps: [uart("open"), pause(600_000), uart("close")],
  });
  await ws.writePlan("short.yaml", { version: 3, steps: [uart("open")] });
  const status = async (run: string): Promise<{ state: string }> =>
    (await stage.rival.run("test-reactor-status", "--run", run, "--json")).json;

  const { run } = await stage.command(
    "detach",
    "test-reactor",
    "--test-config",
    "long.yaml",
    "--detach",
  );
  try {
    await eventually(async () => (await status(run)).state === "running");
    await stage.plan("busy", [uart("open")]);
    await stage.command("running", "test-reactor-status", "--run", run);
    await stage.command("list", "test-reactor-status");
  } finally {
    await stage.command("stop", "test-reactor-stop", "--run", run);
  }
  await eventually(async () => (await status(run)).state !== "running");
  await stage.command("stopped", "test-reactor-status", "--run", run);
  stage.note("stopped report", await ws.readJson(".agentic-hil/reports/last-report.json"));
  const short = await stage.command("short", "test-reactor", "--test-config", "short.yaml");
  await stage.command("finished", "test-reactor-status", "--run", short.run);

  await ws.writePlan("long.yaml", { version: 3, steps: [uart("open"), pause(600_000)] });
  const process = stage.rival.spawn(["test-reactor", "--test-config", "long.yaml", "--json"]);
  await eventually(async () =>
    (await stage.rival.run("test-reactor-status", "--json")).json.active_runs.length > 0
  );
  await stage.rival.run("test-reactor", "--test-config", "short.yaml");
  process.kill("SIGINT");
  stage.note("Ctrl-C", outcomeOf(await process.finished()));
};

export const benches: Scene = async (stage) => {
  const good = portBench(stage.props.use(await echoingPty()).device);
  const ws = await stage.open(good);
  await ws.writePlan("plan.yaml", { version: 3, steps: [uart("open")] });
  const attempt = (label: string): Promise<unknown> =>
    stage.command(label, "test-reactor", "--test-config", "plan.yaml");
  const port = (dut_uart: Bench): Bench => ({ com_ports: { dut_uart } });
  const changes: Record<string, Bench> = {
    "unknown key": { colour: 1 },
    "wrong type": port({ baudrate: "fast" }),
    "withdrawn key": { devices: {} },
    "read grant in version 2": port({ permissions: { allow_read: true } }),
    "version 1 without a read grant": { version: 1 },
    "version 3 without identity": { version: 3 },
    "version 3": { version: 3, ...port({ identity_source: "device" }) },
    "another workspace": { workspace_root: ws.home },
    "state in the workspace": { state_root: ws.path("state") },
    "reports outside": { reports: { directory: "../reports" } },
    "no roots": { artifacts: { allowed_roots: [] } },
    "no executable": { debuggers: { dut: { executable: ws.outside.path("none") } } },
    "no device": port({ device: undefined }),
    "absent device": port({ device: ws.outside.path("tty") }),
  };
  for (const [label, change] of Object.entries(changes)) {
    await ws.writeBench(merge(good, change));
    await attempt(label);
  }
  await ws.write(ws.benchFile, "version: [\n");
  await attempt("not YAML");
  await Deno.remove(ws.benchFile);
  await attempt("no file");
  await stage.call("com_session_start", { port_id: "dut_uart" }, "no file");
};
