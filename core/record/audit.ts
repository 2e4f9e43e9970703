/** Writes the audit log. */
import { join } from "node:path";
import { sha256 } from "../digest.ts";
import { HiltError, messageOf } from "../errors.ts";
import { readAt, readJson, replaceJson, writeAll } from "../files.ts";
import { stampOf, statOf } from "../paths.ts";
import { FORMAT } from "../version.ts";
import {
  type AuditFields,
  type AuditRecord,
  CHAIN_START,
  type ChainState,
  parseRecord,
  readChain,
} from "./audit_chain.ts";

declare module "../facts.ts" {
  interface Facts {
    quarantined?: boolean;
    altered_runs?: string[];
  }
}

export function auditPath(stateDir: string): string {
  return join(stateDir, "audit.jsonl");
}

/** While this file exists, nothing may act on the bench. */
export function quarantinePath(stateDir: string): string {
  return join(stateDir, "audit-broken.json");
}

/**
 * The one judgement of the chain, for `audit verify` and for a run. A break puts the bench in
 * quarantine, which outlasts any mending of the file.
 */
export function requireWholeChain(
  stateDir: string,
  onRecord?: (record: AuditRecord) => void,
): ChainState {
  const path = auditPath(stateDir);
  const state = readChain(path, onRecord);
  if (state.broken) replaceJson(quarantinePath(stateDir), { format: FORMAT, ...state.broken });
  if (!statOf(quarantinePath(stateDir))) return state;
  const { line, reason } = state.broken ??
    readJson<ChainState["broken"]>(quarantinePath(stateDir))!;
  const summary = `The audit chain ${
    state.broken ? "is" : "was found"
  } broken at ${path}:${line}: ${reason}.`;
  throw new HiltError("resource_quarantined", summary, { path, line, quarantined: true });
}

/** Appends to a bench's chain, in step with any other process that does. */
export class AuditLog {
  #lock: Deno.FsFile | undefined;
  #file: Deno.FsFile | undefined;
  /** The file as we left it. If it still looks so, nobody else has written. */
  #left = { stamp: "", seq: 0, hash: CHAIN_START };

  constructor(private readonly stateDir: string) {}

  /** Returns the record's number. Throws if it cannot be written, or the chain is broken. */
  append(type: string, fields: AuditFields, { sync = false } = {}): number {
    return this.exclusively(() => {
      const file = this.#catchUp();
      this.#write(file, type, fields);
      if (sync) file.syncDataSync();
      this.#vouch(file);
      return this.#left.seq;
    });
  }

  /** Keeps other writers out. The lock has its own file, so that the log can be replaced. */
  exclusively<T>(work: () => T): T {
    try {
      if (!this.#lock) Deno.mkdirSync(this.stateDir, { recursive: true, mode: 0o700 });
      this.#lock ??= Deno.openSync(join(this.stateDir, "audit.lock"), {
        create: true,
        read: true,
        write: true,
      });
      this.#lock.lockSync(true);
      try {
        return work();
      } finally {
        this.#lock.unlockSync();
      }
    } catch (error) {
      this.close();
      if (error instanceof HiltError) throw error;
      throw new HiltError("audit_unavailable", `Cannot write the audit log: ${messageOf(error)}.`);
    }
  }

  close(): void {
    this.#lock?.close();
    this.#file?.close();
    this.#lock = this.#file = undefined;
  }

  #catchUp(): Deno.FsFile {
    const path = auditPath(this.stateDir);
    const stamp = stampOf(statOf(path)).padEnd(STAMP_LENGTH);
    const isQuarantined = !!statOf(quarantinePath(this.stateDir));
    if (this.#file && stamp === this.#left.stamp && !isQuarantined) return this.#file;

    const vouched = new TextDecoder().decode(readAt(this.#lock!, 0, STAMP_LENGTH));
    if (isQuarantined || stamp !== vouched) requireWholeChain(this.stateDir);
    this.#file?.close();
    this.#file = undefined;
    const file = this.#file = Deno.openSync(path, { create: true, append: true, read: true });
    const { last, torn, isEnded } = readEnd(file, file.statSync().size);
    this.#left = { stamp: "", seq: last?.seq ?? 0, hash: last?.hash ?? CHAIN_START };
    if (!isEnded) writeAll(file, "\n");
    if (torn.length) this.#write(file, "torn", { sha256: sha256(torn.join("\n")) });
    return file;
  }

  #write(file: Deno.FsFile, type: string, fields: AuditFields): void {
    const { seq, hash: prev } = this.#left;
    const time = new Date().toISOString();
    const body = JSON.stringify({ format: FORMAT, seq: seq + 1, time, type, ...fields, prev });
    const hash = sha256(body);
    writeAll(file, `${body.slice(0, -1)},"hash":"${hash}"}\n`);
    Object.assign(this.#left, { seq: seq + 1, hash });
  }

  /** Notes in the lock's file how the log was left, so that the next writer need not read it all. */
  #vouch(file: Deno.FsFile): void {
    this.#left.stamp = stampOf(file.statSync()).padEnd(STAMP_LENGTH);
    try {
      this.#lock!.seekSync(0, Deno.SeekMode.Start);
      writeAll(this.#lock!, this.#left.stamp);
    } catch { /* Then the next writer does read it all. */ }
  }
}

const STAMP_LENGTH = 80;

/** The last whole record, and the torn lines after it. It reads no more than it must. */
function readEnd(
  file: Deno.FsFile,
  size: number,
): { last?: AuditRecord; torn: string[]; isEnded: boolean } {
  for (let span = 4096;; span *= 8) {
    const start = Math.max(0, size - span);
    const text = new TextDecoder().decode(readAt(file, start, size - start));
    const lines = text.split("\n").slice(start > 0 ? 1 : 0).filter(Boolean);
    const index = lines.findLastIndex((line) => parseRecord(line) !== "torn");
    if (index < 0 && start > 0) continue;
    const last = index < 0 ? undefined : parseRecord(lines[index]);
    if (typeof last === "string") throw quarantined();
    return { last, torn: lines.slice(index + 1), isEnded: size === 0 || text.endsWith("\n") };
  }
}

function quarantined(): HiltError {
  return new HiltError("resource_quarantined", "The audit chain of this bench is broken.", {
    quarantined: true,
  });
}
