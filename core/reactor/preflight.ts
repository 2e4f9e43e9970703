/** Walks a whole plan before any hardware is touched, and notes all that would go wrong. */
import { type Allowance, PlanState } from "../actions/plan_state.ts";
import { type Bench, type Device, DEVICE_KINDS, type DeviceKind } from "../bench/bench.ts";
import { findDevice, onSameBoard } from "../bench/devices.ts";
import type { SessionType } from "../devices/session.ts";
import { asHiltError, type ErrorType, HiltError, nextStepOf } from "../errors.ts";
import type { Image } from "../firmware/image.ts";
import { type PreflightScope, prepare, type Request } from "../gate/preflight.ts";
import type { PortPlan } from "../port/expectations.ts";
import { PORT } from "../port/session.ts";
import type { Case } from "./parse_cases.ts";
import type { Plan } from "./plan.ts";
import type { Site } from "./site.ts";
import {
  type ActionStep,
  type ReadyAction,
  type ReadyStep,
  requestsIn,
  type Step,
} from "./step.ts";

/** These keep their type in a plan's refusal. Others make it `test_config_invalid`. */
const OWN_TYPES: ErrorType[] = [
  "permission_denied",
  "invalid_argument",
  "not_supported",
  "com_port_not_bound",
  "can_listen_only_mode",
  "symbol_not_found",
  "symbol_width_not_numeric",
  "symbol_source_not_available",
  "internal_error",
];

/** What is to run, in the order of the plan. */
export interface ReadyPlan {
  setup: ReadyStep[];
  /** Of a plan without cases. */
  steps: ReadyStep[];
  cases: { case: Case; steps: ReadyStep[] }[];
  teardown: ReadyStep[];
  allow?: Allowance[];
  ports?: PortPlan;
}

interface Open {
  type: SessionType;
  name?: string;
}

/** Adds to the plan's findings. Without a scope, it checks only the order of sessions. */
export function preflightPlan(plan: Plan, cases: Case[], given?: PreflightScope): ReadyPlan {
  const isWhole = plan.findings.length === 0;
  const walk = new Walk(plan, given);
  const setup = walk.top(plan.setup);
  const steps = walk.top(plan.steps);
  const ready = {
    setup,
    steps,
    cases: cases.map((own) => ({ case: own, steps: walk.apart(own.steps, own) })),
    teardown: walk.apart(plan.teardown),
    allow: plan.settings.allow,
    ports: walk.ports,
  };
  walk.end();
  const all = [plan.setup, plan.steps, ...cases.map(({ steps }) => steps), plan.teardown].flat();
  // Other cases may be the ones that listen.
  const hasAll = cases.length === (plan.cases?.length ?? 0);
  const deafness = isWhole && hasAll && plan.settings.fail_on?.length &&
    whyDeaf(all, [...setup, ...steps], plan.findings.length ? undefined : given?.bench);
  if (deafness) plan.site.into("fail_on").refuse(deafness);
  return ready;
}

export function stepsOf({ setup, steps, cases, teardown }: ReadyPlan): ReadyStep[] {
  return [setup, steps, ...cases.map(({ steps }) => steps), teardown].flat();
}

class Walk {
  readonly ports: PortPlan;
  #scope: PreflightScope & { flashed: Map<string, Image> } | undefined;
  #open: Open[] = [];
  #count = 0;
  readonly #named = new Set<string>();
  readonly #reported = new Set<string>();

  constructor(private readonly plan: Plan, given: PreflightScope | undefined) {
    const state = new PlanState(plan.settings);
    this.ports = state.ports;
    this.ports.isWhole = true;
    this.#scope = given && { ...given, plan: state, open: [], flashed: new Map() };
  }

  top(steps: Step[]): ReadyStep[] {
    return steps.flatMap((step) => this.#step(step, ++this.#count));
  }

  /** Steps that start from what has been walked so far, and on which no others may count. */
  apart(steps: Step[], of?: Case): ReadyStep[] {
    const [open, scope, named] = [this.#open, this.#scope, new Set(this.#scope?.plan.named)];
    scope?.plan.ports.startApart();
    this.#open = [...open];
    this.#scope = scope && snapshotOf(scope);
    const ready = this.top(steps);
    const closed = of && open.find((it) => !this.#open.some((other) => isSame(it, other)));
    if (closed) {
      const summary = `This case closes the ${nounOf(closed)}, which \`setup\` opened for all ` +
        `cases. End it with \`${closed.type.openAction}\`.`;
      of.site.refuse(summary);
    }
    [this.#open, this.#scope] = [open, scope];
    for (const name of scope?.plan.named ?? []) {
      this.#named.add(name);
      if (!named.has(name)) scope!.plan.named.delete(name);
    }
    return ready;
  }

  /** A step with captured values is checked again as it runs, and must find its names then. */
  end(): void {
    for (const name of this.#named) this.#scope?.plan.named.add(name);
  }

  #step(step: Step, number: number): ReadyStep[] {
    if (step.action === "invalid") return [];
    if (step.action === "assert") return [{ ...step, number }];
    if (!("steps" in step)) return this.#action(step).map((ready) => ({ ...ready, number }));
    const steps = step.steps.flatMap((inner, at) => this.#step(inner, at + 1));
    if (step.action === "eventually" && step.steps.length > 0 && !step.steps.some(usesDevice)) {
      step.site.refuse("Nothing in this `eventually` can change. Put the reading inside it.");
    }
    return [{ ...step, number, steps }];
  }

  #action(step: ActionStep): ReadyAction[] {
    const scope = this.#scope;
    const device = scope && this.#attempt(step.site, () => route(scope, step));
    const ready = device && step.input !== undefined &&
      this.#attempt(step.site, () => readied(scope, step, device));
    const image = ready ? ready.request.firmware : undefined;
    const board = ready && ready.request.permissions.find(([name]) => name === "allow_flash")?.[1];
    if (image && board) scope!.flashed.set(board.name, image);
    // A device that was not found would make its later steps look out of order too.
    if (device || !scope) this.#attempt(step.site, () => this.#track(step, device, image));
    return ready ? [ready] : [];
  }

  #track({ action, route }: ActionStep, device?: Device, image?: Image): void {
    if (!action.session) return;
    const { type, use } = action.session;
    const own = { type, name: device?.name ?? route?.name };
    const index = this.#open.findIndex((other) => isSame(own, other));
    if (use === "opens") {
      if (index >= 0) {
        throw new HiltError("test_config_invalid", `The ${nounOf(own)} is open already.`);
      }
      this.#open.push(own);
      if (device) this.#scope!.open.push({ type, device, image });
    } else if (index < 0) {
      const summary = `The ${nounOf(own)} is not open here. ` +
        `Add \`${type.openAction}\` before this step.`;
      throw new HiltError("test_config_invalid", summary);
    } else if (use === "closes") {
      this.#open.splice(index, 1);
      this.#scope?.open.splice(index, 1);
    }
  }

  #attempt<T>(site: Site, check: () => T): T | undefined {
    try {
      return check();
    } catch (thrown) {
      const { type, message, facts: { field, ...facts } } = asHiltError(thrown);
      // One cause, such as a missing grant, is told once.
      if (this.#reported.has(message)) return undefined;
      this.#reported.add(message);
      site.into(...field?.split(".") ?? []).refuse(message, {
        next_step: nextStepOf(type === "invalid_argument" ? "test_config_invalid" : type),
        ...facts,
        ...OWN_TYPES.includes(type) ? { error_type: type } : { cause: type },
      });
    }
  }
}

function readied(scope: PreflightScope, step: ActionStep, device: Device): ReadyAction {
  const { action, input, name, late } = step;
  if (!late) return { ...step, request: prepare(scope, action, device, input, name) };
  const then = snapshotOf(scope);
  let request: Request;
  try {
    request = prepare(scope, action, device, input, name);
  } catch (error) {
    const { type, facts: { field = "" } } = asHiltError(error);
    const isOfStandIn = late.paths.map((path) => path.join("."))
      .some((path) => `${field}.`.startsWith(`${path}.`) || path.startsWith(`${field}.`));
    if (!isOfStandIn || type === "permission_denied") throw error;
    request = prepare(scope, { ...action, preflight: undefined }, device, input, name);
  }
  return {
    ...step,
    request: { ...request, warnings: [] },
    requestWith: (captured) => prepare(then, action, device, late.input(captured), name),
  };
}

function snapshotOf(scope: PreflightScope): PreflightScope & { flashed: Map<string, Image> } {
  return { ...scope, open: [...scope.open], flashed: new Map(scope.flashed) };
}

function isSame(a: Open, b: Open): boolean {
  return a.type === b.type && (a.name === b.name || !a.name || !b.name);
}

function nounOf({ type, name }: Open): string {
  return `${type.noun}${name ? ` "${name}"` : ""}`;
}

function usesDevice(step: Step): boolean {
  return "steps" in step ? step.steps.some(usesDevice) : step.action !== "assert";
}

function route(scope: PreflightScope, { action, route }: ActionStep): Device {
  const kinds = Object.keys(DEVICE_KINDS) as DeviceKind[];
  const kind = action.kind ?? kinds.find((kind) => DEVICE_KINDS[kind].routeKey === route?.key);
  try {
    if (!route && action.usualDevice) return action.usualDevice(scope);
    return findDevice(scope.bench, kind, route?.name);
  } catch (error) {
    if (asHiltError(error).type === "not_supported") throw error;
    const unconfigured = route ? { field: route.key, unconfigured_device: route.name } : {};
    throw new HiltError("test_config_invalid", asHiltError(error).message, unconfigured);
  }
}

/** Why the plan's `fail_on` can never hear anything, unless some port is open while it holds. */
function whyDeaf(all: Step[], inOrder: ReadyStep[], bench?: Bench): string | undefined {
  const opensPort = (step: Step): boolean =>
    "steps" in step ? step.steps.some(opensPort) : "input" in step && usesPort(step, "opens");
  if (!all.some(opensPort)) {
    return "`fail_on` watches open ports, but no step opens one. Add `uart_open`.";
  }
  if (!bench || all.slice(inOrder.length).some(opensPort)) return undefined;
  const requests = [...requestsIn(inOrder)];
  const hears = (open: Request, at: number): boolean => {
    const { device } = open;
    const flash = requests.findIndex((it) => it.flashes && onSameBoard(bench, it.device, device));
    return !requests.slice(at, Math.max(flash, 0))
      .some((it) => usesPort(it, "closes") && it.device.name === device.name);
  };
  if (requests.some((request, at) => usesPort(request, "opens") && hears(request, at))) return;
  return "`fail_on` starts at the first flash, but no port is open from there on. Add `uart_open`.";
}

function usesPort({ action: { session } }: ActionStep | Request, use: string): boolean {
  return session?.type === PORT && session.use === use;
}
