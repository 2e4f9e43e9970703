/** Every core MCP tool, with right and wrong arguments. */
import { Buffer } from "node:buffer";
import { bridgeBench } from "../../../tests/support/can.ts";
import { boardBench, eventually, merge } from "../../../tests/support/mod.ts";
import { echoingPty } from "../support/rivals.ts";
import type { Json } from "../support/rpc.ts";
import type { Scene } from "./scene.ts";
import { claim, image_path, onBoard, onEcho, pause, uart } from "./steps.ts";

const port_id = "dut_uart";
const uploads = { artifacts: { allow_upload: true } };

export const listing: Scene = async (stage) => {
  const { device } = stage.props.use(await echoingPty());
  await stage.open(merge(bridgeBench(), boardBench({ type: "openocd" }, device, uploads)));
  for (const revision of ["2025-06-18", "2025-03-26", "2024-11-05"]) {
    await using server = stage.rival.mcp();
    const { protocolVersion, serverInfo } = (await server.initialize(revision)).result;
    stage.note(`initialize ${revision}`, { protocolVersion, name: serverInfo.name });
  }
  const { tools } = (await (await stage.server()).request("tools/list")).result;
  for (const { name, inputSchema } of tools) {
    stage.note(`tool ${name}`, {});
    for (const [key, { type }] of Object.entries<Json>(inputSchema.properties ?? {})) {
      const required = inputSchema.required?.includes(key) ?? false;
      stage.note(`argument ${name}.${key}`, {
        ...required || { required },
        ...typeof type === "string" && { type },
      });
    }
  }
  await stage.call("dance");
  for (const { name } of tools) {
    // These would reach out to PyPI, or rewrite the bench file, if they took the call.
    if (!/^(server_upgrade|project_config_)/.test(name)) {
      await stage.call(name, { colour: 1 }, "unknown argument");
    }
  }
};

export const portTools: Scene = async (stage) => {
  const ws = await onEcho(stage);
  await stage.call("get_last_report", {}, "none");
  await stage.call("classify_last_error", {}, "none");
  await stage.call("com_ports_list");
  await stage.call("com_write", { port_id, text: "x" }, "closed");
  await stage.call("com_session_start", { port_id: "nope" }, "unknown port");
  await stage.call("com_session_start", { port_id });
  await stage.call("com_session_start", { port_id }, "again");
  await stage.call("com_read", { port_id }, "empty");
  await stage.call("com_write", { port_id, text: "one;two;" });
  await stage.call("com_read", { port_id, until: ["two;"] }, "until");
  await stage.call("com_write", { port_id, hex: "FF" }, "hex");
  await stage.call("com_read", { port_id, wait_timeout_s: 5, max_bytes: 1 });
  await stage.call("com_read", { port_id, until: "never", wait_timeout_s: 0.2 }, "in vain");
  const wrong = {
    neither: {},
    both: { text: "a", hex: "61" },
    odd: { hex: "6" },
    number: { text: 1 },
  };
  for (const [detail, input] of Object.entries({ ...wrong, long: { text: "x".repeat(5000) } })) {
    await stage.call("com_write", { port_id, ...input }, detail);
  }
  await stage.call("com_read", { port_id, max_bytes: 0 }, "no bytes");
  await stage.call("com_session_stop", { port_id });
  await stage.call("com_session_stop", { port_id }, "again");
  await stage.call("probe_target", {}, "no debugger");

  const devices = [{ kind: "uart", id: port_id }];
  await stage.call("bench_run_start", { devices: [{ kind: "uart", id: "nope" }] }, "unknown");
  await stage.call("bench_run_start", { devices, label: "mine" });
  await stage.call("bench_run_start", { devices }, "again");
  await stage.call("bench_run_status");
  await stage.call("bench_run_stop");
  await stage.call("bench_run_stop", {}, "again");

  const plan = async (...steps: object[]): Promise<object> => ({
    test_config_path: await ws.writePlan("plan.yaml", {
      version: 3,
      steps: [uart("open"), ...steps],
    }),
  });
  await stage.call("test_reactor_run", await plan(), "green");
  await stage.call("test_reactor_run", await plan(claim({ equals: "x" }, 0.2)), "red");
  await stage.call("get_last_report");
  await stage.call("classify_last_error");
  await stage.call("test_reactor_run", { test_config_path: "none.yaml" }, "no plan");
  const detached = { ...await plan(pause(600_000)), detach: true };
  const { run } = await stage.call("test_reactor_run", detached, "detached");
  await stage.call("com_session_start", { port_id }, "busy");
  await stage.call("test_reactor_stop", { run });
  await eventually(async () =>
    (await stage.rival.run("test-reactor-status", "--run", run, "--json")).json.state === "stopped"
  );
  await stage.call("test_reactor_status", { run });
  await stage.call("test_reactor_status", { run: "run-0123456789abcdef" }, "unknown");
};

export const probeTools: Scene = async (stage) => {
  const ws = await onBoard(stage, uploads);
  for (const name of ["debugger_info", "debugger_probes_list", "probe_target"]) {
    await stage.call(name);
  }
  await stage.call("flash_firmware", { image_path });
  await stage.call("flash_firmware", {}, "no image");
  await stage.call("flash_firmware", { image_path: "build/none.elf" }, "missing");
  await stage.call("flash_firmware", { image_path: "../x.elf" }, "outside");
  await stage.call("reset_target");
  await stage.call("reset_target", { mode: "halt" }, "halt");
  await stage.call("reset_target", { mode: "dance" }, "wrong mode");
  await stage.call("artifact_upload", { image_path }, "path");
  const data_base64 = Buffer.from(await Deno.readFile(ws.path(image_path))).toString("base64");
  const { artifact_id } = await stage.call("artifact_upload", { filename: "a.elf", data_base64 });
  const capture = { port_id, until: "boot" };
  await stage.call("flash_firmware", { artifact_id, reset_after_flash: true, capture }, "capture");
  await stage.call("flash_firmware", { image_path, capture }, "capture without reset");

  const symbol = "commands_handled";
  await stage.call("debug_get_session_status", {}, "none");
  await stage.call("debug_continue", {}, "no session");
  await stage.call("debug_start_session", { image_path, mode: "reset_halt" });
  await stage.call("debug_start_session", { image_path }, "again");
  await stage.call("debug_set_breakpoint", { location: "main" });
  for (const name of ["list_breakpoints", "continue", "get_stop_reason", "get_session_status"]) {
    await stage.call(`debug_${name}`);
  }
  await stage.call("debug_symbol_info", { symbol });
  await stage.call("debug_symbol_value", { symbol });
  await stage.call("debug_symbol_value", { symbol: "nope" }, "unknown");
  await stage.call("debug_dump_symbol_ihex", { symbol, output_path: "build/dump.hex" });
  await stage.call("debug_dump_symbol_ihex", { symbol, output_path: "../dump.hex" }, "outside");
  await stage.call("debug_clear_breakpoints");
  await stage.call("debug_continue", { timeout_s: 0.3 }, "no stop");
  await stage.call("debug_halt");
  await stage.call("debug_stop_session");
  await stage.call("debug_stop_session", {}, "again");
};

export const busTools: Scene = async (stage) => {
  await stage.open(bridgeBench());
  const bus_id = "bus";
  await stage.call("can_buses_list");
  await stage.call("can_read", { bus_id }, "closed");
  await stage.call("can_session_start", { bus_id: "nope" }, "unknown bus");
  await stage.call("can_session_start", { bus_id });
  await stage.call("can_session_start", { bus_id }, "again");
  await stage.call("can_read", { bus_id }, "empty");
  await stage.call("can_send", { bus_id, frame_id: "0x129", data_hex: "AB" });
  await stage.call("can_read", { bus_id, until_id: [0x12a] });
  await stage.call("can_send", { bus_id, frame_id: 0x800 }, "large id");
  await stage.call("can_send", { bus_id, frame_id: 1, data_hex: "00".repeat(9) }, "long");
  await stage.call("can_session_stop", { bus_id });
  await stage.call("can_session_stop", { bus_id }, "again");
};
