/** The rigs and steps that the scenes share. */
import {
  type Bench,
  exampleFirmware,
  openocdBench,
  portBench,
  type Workspace,
} from "../../../tests/support/mod.ts";
import { echoingPty, sharedProbe } from "../support/rivals.ts";
import type { Stage } from "./scene.ts";

export const image_path = "build/example.elf";

export const dut = (action: string, keys = {}): object => ({ device: "dut", action, ...keys });
export const uart = (action: string, keys = {}): object => ({
  device: "dut_uart",
  action: `uart_${action}`,
  ...keys,
});
export const claim = (comparator: object, timeout_s = 10): object =>
  uart("read", { comparator, timeout_s });
export const pause = (duration_ms: number, device = "dut_uart"): object => ({
  device,
  action: "delay",
  duration_ms,
});

export async function onEcho(stage: Stage, changes?: Bench): Promise<Workspace> {
  return stage.open(portBench(stage.props.use(await echoingPty()).device, changes));
}

export async function onBoard(stage: Stage, changes?: Bench): Promise<Workspace> {
  const ws = await stage.open(openocdBench(stage.props.use(await sharedProbe()), changes));
  await ws.copy(exampleFirmware("fixed"), image_path);
  return ws;
}
