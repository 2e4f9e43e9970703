/**
 * Which of a plan's `fail_on` patterns its own claims ask for, as a claim on the boot line does in
 * a plan that forbids reboots. Steps register in order, during preflight.
 */
import { type Claim, spellsOut } from "../../match/claim.ts";
import { Pattern } from "../../match/pattern.ts";
import type { PlanSettings, Preflight } from "../action.ts";

/** What the claims after some point in a plan ask for. */
export class Expectations {
  readonly #keys = new Set<string>();

  add(port: string, pattern: string): void {
    this.#keys.add(`${port} ${pattern}`);
  }

  has(port: string, pattern: string): boolean {
    return this.#keys.has(`${port} ${pattern}`);
  }
}

const byPlan = new WeakMap<PlanSettings, Expectations[]>();

function pointsOf(settings: PlanSettings): Expectations[] {
  return byPlan.get(settings) ?? byPlan.set(settings, [new Expectations()]).get(settings)!;
}

export function expectationsOfPlan(settings: PlanSettings): Expectations {
  return pointsOf(settings)[0];
}

/** It fills up as the later steps are checked. */
export function expectationsFromHere(settings: PlanSettings): Expectations {
  const expectations = new Expectations();
  pointsOf(settings).push(expectations);
  return expectations;
}

export function registerClaim(claim: Claim, { settings, device }: Preflight<"uart">): void {
  for (const source of settings.fail_on ?? []) {
    if (!spellsOut(claim, new Pattern(source))) continue;
    for (const point of pointsOf(settings)) point.add(device.name, source);
  }
}
