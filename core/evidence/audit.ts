/** The audit log: one JSON record per line, each naming the SHA-256 of the one before. */
import { join } from "node:path";
import { sha256 } from "../digest.ts";
import { type Facts, HiltError, messageOf } from "../errors.ts";
import { readAt, writeAll } from "../files.ts";
import { statOf } from "../paths.ts";
import { FORMAT } from "./events.ts";

export const CHAIN_START = "0".repeat(64);
const HASH_FIELD = /,"hash":"([0-9a-f]{64})"\}$/;

export interface AuditRecord extends Facts {
  format: number;
  seq: number;
  time: string;
  type: string;
  prev: string;
  hash: string;
}

export function auditPath(stateDir: string): string {
  return join(stateDir, "audit.jsonl");
}

/** While this file exists, nothing may act on the bench. */
export function quarantinePath(stateDir: string): string {
  return join(stateDir, "audit-broken.json");
}

/** A line is "torn" when a crash cut it short, and "altered" when it does not fit its hash. */
export function parseRecord(line: string): AuditRecord | "torn" | "altered" {
  const [field, hash] = line.match(HASH_FIELD) ?? [];
  if (!field) return "torn";
  return sha256(`${line.slice(0, -field.length)}}`) === hash ? JSON.parse(line) : "altered";
}

/** Appends to a bench's chain, in step with any other process that does. */
export class AuditLog {
  #lock: Deno.FsFile | undefined;
  #file: Deno.FsFile | undefined;
  /** The file as we left it. If it still looks so, nobody else has written. */
  #left = { ino: null as number | null, size: -1, seq: 0, hash: CHAIN_START };

  constructor(private readonly stateDir: string) {}

  /** Returns the record's number. Throws if it cannot be written, or the chain is broken. */
  append(type: string, fields: Facts, { sync = false } = {}): number {
    return this.exclusively(() => {
      const file = this.#catchUp();
      this.#write(file, type, fields);
      if (sync) file.syncDataSync();
      return this.#left.seq;
    });
  }

  /** Keeps other writers out. The lock has its own file, so that the log can be replaced. */
  exclusively<T>(work: () => T): T {
    try {
      if (!this.#lock) Deno.mkdirSync(this.stateDir, { recursive: true, mode: 0o700 });
      this.#lock ??= Deno.openSync(join(this.stateDir, "audit.lock"), {
        create: true,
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
    const now = statOf(path);
    if (this.#file && now?.ino === this.#left.ino && now.size === this.#left.size) {
      return this.#file;
    }

    if (statOf(quarantinePath(this.stateDir))) throw quarantined();
    this.#file?.close();
    this.#file = undefined;
    const file = this.#file = Deno.openSync(path, { create: true, append: true, read: true });
    const { ino, size } = file.statSync();
    const { last, torn, isEnded } = readEnd(file, size);
    this.#left = { ino, size, seq: last?.seq ?? 0, hash: last?.hash ?? CHAIN_START };
    if (!isEnded) this.#writeText(file, "\n");
    if (torn.length) this.#write(file, "torn", { sha256: sha256(torn.join("\n")) });
    return file;
  }

  #write(file: Deno.FsFile, type: string, fields: Facts): void {
    const { seq, hash: prev } = this.#left;
    const time = new Date().toISOString();
    const body = JSON.stringify({ format: FORMAT, seq: seq + 1, time, type, ...fields, prev });
    const hash = sha256(body);
    this.#writeText(file, `${body.slice(0, -1)},"hash":"${hash}"}\n`);
    Object.assign(this.#left, { seq: seq + 1, hash });
  }

  #writeText(file: Deno.FsFile, text: string): void {
    const bytes = new TextEncoder().encode(text);
    writeAll(file, bytes);
    this.#left.size += bytes.length;
  }
}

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
