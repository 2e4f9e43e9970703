import * as z from "zod";
import type { Bench, Device, DeviceKind } from "../bench/bench.ts";
import type { Backends } from "../devices/backends.ts";
import type { Clock, Moment } from "../clock.ts";
import type { Host } from "../devices/host.ts";
import type { Capability } from "../devices/probe.ts";
import type { Only } from "../facts.ts";
import type { TextKind } from "../bench/file_kinds.ts";
import type { Board } from "../board/board.ts";
import type { Image } from "../firmware/image.ts";
import type { Outcome } from "../result.ts";
import type { Session, SessionType } from "../devices/session.ts";
import type { PlanState } from "./plan_state.ts";
import type { Timeline } from "./timeline.ts";

/** A grant in a device's `permissions`. `read` is free from version 2 of the bench file on. */
export type Permission =
  | "read"
  | "allow_flash"
  | "allow_reset"
  | "allow_debug_execution"
  | "allow_write"
  | "allow_power"
  /** No grant, but blocked by the interlock `allow_raw_debugger_commands`. */
  | "debug_session";

/**
 * What an action does to the board.
 * - `none`: nothing.
 * - `open`: takes hold of a port, a bus or the core. It is audited.
 * - `stimulus`: changes something. It is audited, and sessions drop what old answers left over.
 * - `restart`: a stimulus that ends the current boot. Its intent is synced to disk first.
 */
export type Effect = "none" | "open" | "stimulus" | "restart";

/**
 * One thing that can be done on the bench, defined once for plans, tools and commands. It fails
 * by throwing a `HiltError`; a `field` fact names the key of the input that is at fault.
 */
interface Definition<Kind extends DeviceKind, Input, Ready, Found = Outcome> {
  /** Its name as a plan step. */
  name: string;
  /** Its name in results, where that is another. */
  tool?: string;
  /** One sentence for the plan reference. */
  description: string;
  /** Unset where any device will do. */
  kind?: Kind;
  /** The device of a step that names none, where several may do. */
  usualDevice?(choice: DeviceChoice): Device;
  /** A strict object, without the keys that name the device. Unset, it takes none. */
  input?: z.ZodType<Input> & { shape: z.ZodRawShape };
  effect: Effect | ((input: Input) => Effect);
  /** It writes a file to the workspace, which the role `review` may not. */
  writesFile?: boolean;
  /** How it uses a session on its device. Preflight checks the order of a plan's steps by this. */
  session?: { type: SessionType; use: "opens" | "needs" | "closes" };
  /** What its debugger must serve. Checked first, so that no useless grant is called for. */
  requires?: Capability;
  permissions(input: Input): Permission[];
  /**
   * Whether this outcome bears out a claim: something that the firmware had to show, and might not
   * have. Unset for an action that only does or reads. A run without a claim `ran`, and is no pass.
   */
  claims?(input: Input, outcome: Outcome): boolean;
  /** Whether it consumes an answer. Of several in a row, only the last must be a fresh one. */
  awaitsAnswer?(input: Input): boolean;
  /** A few words for the line of this step, such as the path or the claim. */
  label?(input: Input): string;
  /** Checks all that needs no hardware, and makes what `run` needs. A `repeat` calls it once. */
  preflight?(input: Input, check: Preflight<Kind>): Ready;
  /** The wall-clock limit. Default: `timeout_s` for a debugger or a switch, else none. */
  deadlineMs?(input: Input, device: Device<Kind>): number | undefined;
  run(ready: Ready, context: Context<Kind>): Promise<Found>;
}

export type Action<Kind extends DeviceKind = DeviceKind, Input = unknown, Ready = Input> =
  & Definition<Kind, Input, Ready>
  & Required<Pick<Definition<Kind, Input, Ready>, "tool" | "input">>;

/** An action with its types erased, as lists hold them. */
// deno-lint-ignore no-explicit-any
export type AnyAction = Action<any, any, any>;

export function defineAction<
  Kind extends DeviceKind,
  Input,
  Ready = Input,
  Found extends Only<Found, Outcome> = Outcome,
>(action: Definition<Kind, Input, Ready, Found>): Action<Kind, Input, Ready> {
  return { tool: action.name, input: z.strictObject({}), ...action } as Action<Kind, Input, Ready>;
}

export interface DeviceChoice {
  readonly bench: Bench;
  readonly backends: Backends;
  readonly plan: PlanState;
}

export interface Preflight<Kind extends DeviceKind = DeviceKind> {
  readonly bench: Bench;
  readonly device: Device<Kind>;
  readonly plan: PlanState;
  /** The devices with a session of this type open when the action starts. */
  openOn(type: SessionType): Device[];
  can(capability: Capability, board: Device<"debugger">): boolean;
  /** Throws `not_supported` unless the board's backend has the capability. */
  require(capability: Capability, board: Device<"debugger">): void;
  /** Throws `permission_denied` unless granted. The gate checks it again before each run. */
  requirePermission(permission: Permission, device: Device): void;
  /** Says that `run` also reaches this device, which is then locked with the action's own. */
  uses(device: Device): void;
  /** Reads and checks an image for a board. Several files make one image. */
  image(path: string | string[], board: Device<"debugger">): Image;
  /** Says that on this board, `run` has the effect `restart`. */
  restarts(): void;
  /** Says that `run` programs this board. A plan's `fail_on` starts at its first such action. */
  flashes(board: Device<"debugger">): void;
  /** The image that the plan's earlier steps debug on a board, or else have flashed to it. */
  plannedImage(board: Device<"debugger">): Image | undefined;
  /** Reads a file inside the workspace. The run records its digest. */
  readFile(path: string, kind: TextKind, maxBytes: number): Uint8Array;
  /** Resolves an output path, which must lie in `artifacts.allowed_roots`. */
  outputPath(path: string): string;
  /** Says that the claim holds whatever the firmware does, so that it makes no run a pass. */
  cannotFail(): void;
  warn(sentence: string): void;
}

export interface Context<Kind extends DeviceKind = DeviceKind> {
  readonly bench: Bench;
  readonly device: Device<Kind>;
  /** Whether a later step awaits an answer on this device, before the next stimulus. */
  readonly hasSequel: boolean;
  /** Whether it runs in a plan that a fault would fail anyway. */
  readonly endsAtFault: boolean;
  /** Whether the caller's role and the bench let an action that only reads halt the board's core. */
  readonly mayHalt: boolean;
  /** Aborts, with a `HiltError` as its reason, at the deadline or when the caller stops. */
  readonly signal: AbortSignal;
  /** Starts its time again, for work that a slow probe must not cut short. */
  renewDeadline(): void;
  readonly backends: Backends;
  /** The run's own folder, for files that belong to its evidence. */
  readonly runDir: string;
  readonly timeline: Timeline;
  /** Says when the step had its match or gave its stimulus, for `timing.since`. Default: at its end. */
  happened(at: Moment): void;
  /** Of the action's own device unless another is given, as for the next two. */
  host(device?: Device): Host;
  clock(device?: Device): Clock;
  /** The board that the device belongs to. */
  board(device?: Device): Board;
  /** The open session of a type, if there is one. */
  session<S extends Session>(type: SessionType<S>, device?: Device): S | undefined;
  /** The same, but throws `session_not_active`. */
  requireSession<S extends Session>(type: SessionType<S>, device?: Device): S;
  /** The open sessions on all devices of this run, and on the device's board. */
  sessions(): Session[];
  /** Keeps a session, and the device's lock, until it is closed. */
  keep<S extends Session>(type: SessionType<S>, session: S): void;
  /** Closes and forgets the session. Resolves to undefined when none was open. */
  close(type: SessionType): Promise<Outcome | undefined>;
  /** Tells whoever watches how a long action is getting on. */
  progress(text: string): void;
}
