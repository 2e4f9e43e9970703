import type { Device } from "../bench/bench.ts";
import type { Database } from "../can/dbc/database.ts";
import type { Frames } from "../match/frames/layout.ts";
import { PortPlan } from "../port/expectations.ts";

/** What fails a plan unless its `allow` names it. */
export const ALLOWANCES = ["fault", "reset", "spin"] as const;

export type Allowance = typeof ALLOWANCES[number];

/** The keys at the top of a plan that its steps may consult. */
export interface PlanSettings {
  fail_on?: string[];
  allow?: Allowance[];
  dbc?: { path: string; encoding?: string };
  frames?: Frames;
}

/** What the preflights of one plan tell each other. A single action has one to itself. */
export class PlanState {
  readonly ports: PortPlan;
  /** Its DBC file, once a step has parsed it. */
  database?: Database;
  /** How many samples its profiles hold in memory. */
  samples = 0;
  /** The names of its steps so far. */
  readonly named = new Set<string>();
  /** The devices of those steps, by their keys. */
  readonly devices = new Map<string, Device>();
  /** Whether any step has `timing` or `period`. */
  isTimed = false;

  constructor(readonly settings: PlanSettings = {}) {
    this.ports = new PortPlan(settings.fail_on, settings.allow?.includes("fault"));
  }
}
