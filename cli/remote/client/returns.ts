/** Where the files that a bench sends back are kept. The bench chooses no place. */
import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import { asHiltError, HiltError, messageOf } from "../../../core/errors.ts";
import { RUN_FILES, runFolder } from "../../../core/evidence/runs.ts";
import { removeFile, replaceJson } from "../../../core/files.ts";
import { isInside, namesIn, realPath, statOf } from "../../../core/paths.ts";
import type { Result } from "../../../core/result.ts";
import { renderWarnings } from "../../render/result.ts";
import { printLines } from "../../render/terminal.ts";
import type { Client } from "../../sandbox/client_scopes.ts";
import { isOlderThan, removeFolder } from "../folders.ts";
import type { FromBench } from "../protocol.ts";

const KEPT_DAYS = 30;

export class Returns {
  /** The outputs that a plan or a call has named. No other is taken. */
  readonly expected = new Set<string>();
  readonly #stateDir: string;

  constructor(private readonly client: Client, host: string) {
    this.#stateDir = join(client.stateDir, "hosts", host.replace(/[^\w@.-]/g, "_"));
    const runs = join(this.#stateDir, "runs");
    // Names sort by time, so the first young one ends the search.
    for (const name of namesIn(runs)) {
      if (!isOlderThan(KEPT_DAYS, join(runs, name))) break;
      removeFolder(join(runs, name));
    }
  }

  /** The copy of a run's report, if the run has come back. */
  reportPath(run: string): string | undefined {
    const dir = runFolder({ stateDir: this.#stateDir }, run);
    return statOf(dir) && join(dir, RUN_FILES.report);
  }

  keep({ run, path, isFirst, base64 }: FromBench<"file">): void {
    const place = run
      ? join(runFolder({ stateDir: this.#stateDir }, run), path)
      : this.#placeOf(path, isFirst);
    try {
      Deno.mkdirSync(dirname(place), { recursive: true });
      Deno.writeFileSync(place, Buffer.from(base64, "base64"), { append: !isFirst });
    } catch (error) {
      throw asHiltError(error, "output_write_failed");
    }
  }

  #placeOf(output: string, isFirst: boolean): string {
    if (!this.expected.has(output)) {
      throw new HiltError("remote_protocol_error", `The bench sent ${output}, unasked.`);
    }
    const { workspace, outputRoots } = this.client;
    const real = realPath(join(workspace, output));
    if (outputRoots.some((root) => root !== real && isInside(root, real))) return real;
    const place = join(this.#stateDir, "outputs", output);
    const warning = `${output} is outside the folders that a client writes, so it is at ${place}.`;
    if (isFirst) printLines(renderWarnings({ warnings: [warning] }), Deno.stderr);
    return place;
  }
}

/** Before work that ends in `publish`: if it is cut short, an older green must not stand for it. */
export function withdrawLastReport({ reportsDir }: Client): void {
  try {
    removeFile(join(reportsDir, "last-report.json"));
  } catch { /* `publish` will say what is wrong with the folder. */ }
}

/** Copies a result to the client's workspace, as a bench does to its own. */
export function publish<R extends Result>({ reportsDir }: Client, result: R): R {
  try {
    replaceJson(join(reportsDir, "last-report.json"), result);
    if (!result.ok) replaceJson(join(reportsDir, "last-failure.json"), result);
    return result;
  } catch (error) {
    return withWarnings(result, [`last-report.json is not of this run: ${messageOf(error)}`]);
  }
}

export function withWarnings<R extends Result>(result: R, more: string[]): R {
  return more.length ? { ...result, warnings: [...result.warnings ?? [], ...more] } : result;
}
