/** A bench of two ports, `a` and `b`, whose far ends the test plays. */
import { type PtyBoard, ptyBoard } from "./pty_board.ts";
import type { Bench } from "./benches.ts";
import type { Process } from "./process.ts";
import { type Workspace, workspace } from "./workspace.ts";

export interface TwoPorts extends AsyncDisposable {
  ws: Workspace;
  a: PtyBoard;
  b: PtyBoard;
  /** Writes plans/NAME.yaml: it sends its name, and passes unless `waitS` asks it to await OK. */
  plan(name: string, port: "a" | "b", waitS?: number): Promise<string>;
  /** Starts a run that holds a port until the test sends OK on it. */
  occupy(port: "a" | "b"): Promise<Process>;
}

export async function twoPorts(more: Bench = {}): Promise<TwoPorts> {
  const stack = new AsyncDisposableStack();
  const boards = { a: stack.use(await ptyBoard()), b: stack.use(await ptyBoard()) };
  const entry = ({ device }: PtyBoard): Bench => ({ device, permissions: { allow_write: true } });
  const com_ports = { a: entry(boards.a), b: entry(boards.b) };
  const ws = stack.use(await workspace({ version: 2, com_ports, ...more }));
  const steps = (name: string, device: string, timeout_s?: number): object[] => [
    { action: "uart_open", device },
    { action: "uart_write", device, text: `${name}\n` },
    ...timeout_s ? [{ action: "uart_read", device, comparator: { equals: "OK" }, timeout_s }] : [],
    { action: "uart_close", device },
  ];
  return {
    ws,
    ...boards,
    plan: (name, port, waitS) =>
      ws.writePlan(`plans/${name}.yaml`, { name, steps: steps(name, port, waitS) }),
    async occupy(port): Promise<Process> {
      const holder = ws.spawn(["run", await ws.writePlan("hold.yaml", steps("hold", port, 300))]);
      await boards[port].hear("hold\n");
      return holder;
    },
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}
