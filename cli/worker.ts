/** The program proper. It runs confined, with the permissions that `sandbox/` gave it. */
import "../ffi/mod.ts";
import { messageOf } from "../core/errors.ts";
import { Cli } from "./cli.ts";
import { runProgram } from "./program.ts";
import type { FromWorker, Launch } from "./sandbox/messages.ts";

const port = self as unknown as Worker;
const tell = (message: FromWorker): void => port.postMessage(message);

Deno.permissions.revokeSync({ name: "ffi" });

port.onmessage = async ({ data }: MessageEvent<Launch>) => {
  const cli = new Cli(data, (run) => tell({ type: "detach", run }));
  // A stray error must end the run in order: red, cleaned up and recorded.
  const crash = (event: Event, error: unknown): void => {
    event.preventDefault();
    if (Deno.env.get("HILT_DEBUG")) console.error(error);
    cli.abort("internal_error", messageOf(error));
  };
  addEventListener("unhandledrejection", (event) => crash(event, event.reason));
  addEventListener("error", (event) => crash(event, event.error));
  cli.onSecondInterrupt = () => tell({ type: "exit", code: 3 });
  tell({ type: "exit", code: await runProgram(cli) });
};
tell({ type: "ready" });
