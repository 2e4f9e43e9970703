import { join } from "node:path";
import { sha256 } from "../../core/digest.ts";
import { namesIn } from "../../core/paths.ts";
import { eventually, qemuBench, spawn, workspace } from "./mod.ts";
import { startSshd } from "./sshd.ts";

export const UPLOADS = { artifacts: { allow_upload: true } };
export const LAST_REPORT = ".agentic-hil/reports/last-report.json";

/** A bench behind a forced command as `lab`, and a client that has the example. */
export async function remote(build: "defective" | "fixed" = "fixed", ...flags: string[]) {
  const stack = new AsyncDisposableStack();
  const sshd = stack.use(await startSshd());
  const bench = stack.use(await workspace(qemuBench(UPLOADS)));
  await sshd.addBench("lab", bench, ...flags);
  const ws = stack.use(await sshd.client());
  await ws.addExample(build);
  const ssh = ["-F", sshd.config, "-T", "lab"];
  return {
    sshd,
    bench,
    ws,
    ssh,
    hilt: (...args: string[]) => ws.hilt(...args, "--on", "lab", "--json"),
    state: (name: string) =>
      join(bench.stateRoot, "hilt", namesIn(join(bench.stateRoot, "hilt"))[0], name),
    visits: () => namesIn(bench.path(".agentic-hil/artifacts/clients")),
    /** Speaks the protocol by hand. Each request resolves to its answer. */
    async talk() {
      const process = stack.use(spawn("ssh", ssh, { stdin: true }));
      await process.waitFor('"ready"');
      const answers = () => process.stdout.match(/^\{"type":"(done|failed)".*(?=\n)/gm) ?? [];
      const tell = (message: object) => process.write(`${JSON.stringify(message)}\n`);
      async function ask(message: object) {
        const before = answers().length;
        await tell(message);
        return JSON.parse(await eventually(() => answers()[before]));
      }
      const printed = () =>
        [...process.stdout.matchAll(/"base64":"(.*?)"/g)].map(([, text]) => atob(text)).join("");
      return { tell, ask, printed };
    },
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}

export function offerOf(path: string, bytes: Uint8Array) {
  const file = {
    path,
    sha256: sha256(bytes),
    proof: sha256(""),
    size: bytes.length,
    modifiedMs: 0,
  };
  return { type: "offer", files: [file], absent: [], outputs: [] };
}
