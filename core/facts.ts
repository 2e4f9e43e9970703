import type { Blame } from "./error_table.ts";

/**
 * The fields of results and errors, in snake_case as they are reported. A name has one type
 * everywhere. Those that cross rooms stand here. A file adds its own, as `actions/delay.ts` does.
 */
export interface Facts {
  /** Sentences that deserve a reader's eye although the action passed. */
  warnings?: string[];
  next_step?: string;
  /** Overrides what the error's type would say. */
  blame?: Blame;

  /** The key of the input that is at fault. */
  field?: string;
  path?: string;
  line?: number;
  column?: number;
  permission?: string;
  permission_granted?: boolean;
  /** Each thing that a check of evidence found wrong. */
  problems?: string[];

  device?: string;
  port_id?: string;
  bus_id?: string;
  sensor_id?: string;
  switch_id?: string;
  probe_id?: string | null;
  /** Added by a client: where ssh reached the bench. */
  host?: string;
  backend?: string;
  simulated?: boolean;
  run?: string;
  started_at?: string;
  finished_at?: string | null;
  elapsed_ms?: number;
  cycles?: number;
  timeout_s?: number;
  log_path?: string;
  report_path?: string;
  config_stale?: true;
  audit_ok?: boolean;
  side_effect_status?: "not_started" | "partial" | "committed" | "unknown";
  side_effect_committed?: boolean;
  retry_safe?: boolean;
  stack?: string;
  /** The last lines that an outside program printed. */
  transcript?: string;
  artifact?: { source?: "path" | "upload"; path: string; sha256: string };
  output?: { path: string; sha256: string };

  /** The claim, as the plan has it and in words. */
  comparator?: { hex?: unknown; frame?: unknown; range?: { min?: unknown; max?: unknown } };
  expected?: string;
  captured_text?: string | null;
  captured_value?: number | string | null;
  value?: unknown;
  answer?: string;
  /** Of a read that waits for something: whether it came. */
  until_matched?: boolean;
  data?: Quoted;
  received_tail?: Quoted;
  received_tail_truncated?: boolean;
  iterations_run?: number;
  failed_iteration?: number;
  /** Of an action that opens or closes a session. */
  session?: object;
  active?: boolean;
  already_active?: boolean;
  was_active?: boolean;
}

/** Bytes from or to a port. */
export interface Quoted {
  text: string;
  hex?: string;
  encoding?: string;
}

/** A bound for `T` that admits only the keys of `Shape`, also where they are spread or inferred. */
export type Only<T, Shape> = Shape & Partial<Record<Exclude<KeysOf<T>, keyof Shape>, never>>;

export type KeysOf<T> = T extends unknown ? keyof T : never;
