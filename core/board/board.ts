import type { Device } from "../bench/bench.ts";
import type { ByteStream, StreamListener } from "../devices/byte_stream.ts";
import type { Host } from "../devices/host.ts";
import type { ChipMemory } from "../devices/memory.ts";
import type { Probe, StagedImage } from "../devices/probe.ts";
import type { Confirmation, Control, Flashed, Held, ResetMode } from "../devices/restart.ts";
import type { Boot, Session } from "../devices/session.ts";
import { asHiltError, HiltError } from "../errors.ts";
import { flashImage, type FlashProgress, requireHarmless } from "../firmware/flashing.ts";
import type { Image, Segment } from "../firmware/image.ts";
import { digestOfSegments } from "../firmware/segments.ts";
import { hasCodeOf, marksOf } from "../firmware/start_up.ts";
import { holdsStartOf, writeMarks } from "./marks.ts";
import { keptBytesOf, lastImage, setLastImage, stageImage } from "./staging.ts";
import { SweptRam } from "./swept_ram.ts";
import { isRtt, Rtt } from "./rtt/rtt.ts";

/** The action that restarts a board, and where its boots are written down. */
export interface Occasion {
  cause: string;
  record(boot: Boot): void;
  renewDeadline?(): void;
}

interface Knowledge {
  probe: Probe;
  rtt: Rtt;
  verified?: string;
  isHeld?: boolean;
}

type BootEndListener = (signal: AbortSignal) => Promise<void>;
type BootStartListener = (image?: Image, programmed?: Boot["programmed"]) => Segment[];

/** The only code that programs or restarts a board: hold, wipe RTT, cut, record, release. */
export class Board {
  /** Whether it has restarted since this process took hold of it. */
  hasRestarted = false;
  /** Whether its latest restart by this process left it standing. */
  wasLeftHeld = false;
  /** Whether hilt has halted its core just to look at it, and will let it go again. */
  isPaused = false;
  /** Whether a plan will read its variables, so that each boot's RAM must be told from the last's. */
  isRead = false;
  /** The ELF files by which it will, where the image that is flashed has no symbols. */
  readBy: Image[] = [];
  readonly swept = new SweptRam();
  #occasion?: Occasion & { hasCut?: boolean };
  #known?: Knowledge;
  readonly #bootEndListeners = new Set<BootEndListener>();
  readonly #bootStartListeners = new Set<BootStartListener>();
  /** A port that the board powers is gone for as long as it is off, and may come back after. */
  #whileOff = new DisposableStack();

  /** A board without a debugger can only be switched off and on. */
  constructor(
    private readonly device: Device<"debugger"> | undefined,
    private readonly host: Host & { readonly probe: Probe },
    readonly sessions: () => Session[],
  ) {}

  get probe(): Omit<Probe, "restart"> {
    return this.host.probe;
  }

  /** The image that hilt last flashed. Another tool may have replaced it since. */
  get lastImage(): StagedImage | undefined {
    return lastImage(this.host.folder());
  }

  /** The digest of the image that was flashed, or compared in full, under the present lock. */
  get verified(): string | undefined {
    return this.#knowledge.verified;
  }

  set verified(sha256: string | undefined) {
    this.#knowledge.verified = sha256;
  }

  /** Whether the latest restart under the present lock, if any, left the core standing. */
  get isHeld(): boolean | undefined {
    return this.#knowledge.isHeld;
  }

  stage(image: Image): StagedImage {
    return stageImage(this.host.folder(), image);
  }

  /** Opens a port that the probe carries. */
  openStream(port: Device<"uart">, ear: StreamListener, signal: AbortSignal): Promise<ByteStream> {
    return isRtt(port)
      ? this.#knowledge.rtt.open(port, ear, signal)
      : this.probe.openStream!(port, ear, signal);
  }

  /** Calls back before each flash, reset and loss of power, while the old boot's memory stands. */
  onBootEnd(listener: BootEndListener): Disposable {
    this.#bootEndListeners.add(listener);
    return { [Symbol.dispose]: () => void this.#bootEndListeners.delete(listener) };
  }

  /** Calls back before each boot. What it returns is written to RAM, if the chip can be held. */
  onBootStart(listener: BootStartListener): Disposable {
    this.#bootStartListeners.add(listener);
    return { [Symbol.dispose]: () => void this.#bootStartListeners.delete(listener) };
  }

  /** Only `work` may restart the board. The gate calls this once the intent is on disk. */
  async during<T>(occasion: Occasion, work: () => Promise<T>): Promise<T> {
    using stack = new DisposableStack();
    for (const session of this.sessions()) stack.use(session.restarting?.());
    stack.defer(() => this.#occasion = undefined);
    this.hasRestarted = true;
    this.#occasion = { ...occasion };
    try {
      return await work();
    } catch (error) {
      // The board may hold anything now, so what it said before proves nothing about it.
      const touched = asHiltError(error).facts.side_effect_status !== "not_started";
      if (touched && !this.#occasion.hasCut) await this.#cut().catch(() => {});
      throw error;
    }
  }

  /** A `baseline` is only compared with: no verdict is about it. */
  async program(
    image: Image,
    mode: "run" | "halt",
    signal: AbortSignal,
    { baseline = false, onProgress }: { baseline?: boolean; onProgress?: FlashProgress } = {},
  ): Promise<Flashed> {
    const staged = this.stage(image);
    const { sha256, segments } = image;
    const digests = { sha256, loaded_sha256: digestOfSegments(segments) };
    const files_sha256 = image.files?.map((file) => file.sha256);
    const programmed = {
      ...digests,
      ...files_sha256 && { files_sha256 },
      ...baseline && { baseline },
    };
    const flashed = await this.#restart(mode, signal, { image: staged, programmed, onProgress });
    setLastImage(this.host.folder(), staged);
    this.verified = sha256;
    return { verify: true, ...flashed };
  }

  reset(mode: ResetMode, signal: AbortSignal): Promise<Confirmation> {
    return this.#restart(mode, signal);
  }

  async powerOff(switchOff: () => Promise<void>, signal: AbortSignal): Promise<void> {
    await this.#endBoot(signal);
    const known = this.device && this.#knowledge;
    await known?.rtt.beforePowerLoss(signal);
    // A debugger does not survive a loss of power, and its next use starts it again.
    // To a simulator, this is the loss of power itself.
    await known?.probe.close();
    await switchOff();
    known?.rtt.powerLost();
    this.swept.outlastsBoot = true;
    for (const session of this.sessions()) this.#whileOff.use(session.restarting?.());
    await this.#cut();
  }

  /**
   * The cut comes before the command, which may return long after the board has booted. It is made
   * even if the board seems to be on, because somebody else may have switched it off.
   */
  async powerOn(switchOn: () => Promise<void>): Promise<void> {
    if (this.device && !this.device.config.simulated) await this.probe.close();
    if (this.device) this.#knowledge.isHeld = this.wasLeftHeld = false;
    this.swept.endBoot();
    for (const listener of this.#bootStartListeners) listener();
    await this.#beginBoot();
    await switchOn();
    this.#whileOff.dispose();
    this.#whileOff = new DisposableStack();
  }

  async #restart(
    mode: ResetMode,
    signal: AbortSignal,
    { image, programmed, onProgress }:
      & { image?: StagedImage; onProgress?: FlashProgress }
      & Pick<Boot, "programmed"> = {},
  ): Promise<Confirmation> {
    let reached: "unknown" | "partial" | undefined;
    const touch = (): void => void (reached ??= "unknown");
    const next = image ?? this.lastImage;
    const marks = image || this.isRead ? marksOf(this.#elfOf(next)) : [];
    const sequence = async (control: Control): Promise<Confirmation> => {
      const isSkipped = image && !await this.#write(control, image, touch, onProgress);
      reached = image ? "partial" : "unknown";
      const held = await control.hold(mode === "run" ? "halt" : mode);
      await this.#knowledge.rtt.endBoot(held, image);
      const presets = [...this.#bootStartListeners].flatMap((it) => it(next, programmed))
        .concat(held.takesMarks ? [] : marks);
      if (next) await this.#prepareRam(held, next, presets, !!image);
      await this.#beginBoot(programmed, image);
      this.#knowledge.isHeld = this.wasLeftHeld = this.swept.outlastsBoot = mode !== "run";
      const core_state = mode === "run" ? await held.release() : held.state;
      return { ...isSkipped && { skipped_identical: true }, ...core_state && { core_state } };
    };
    try {
      await this.#endBoot(signal);
      if (image) this.swept.forget();
      if (image) setLastImage(this.host.folder(), this.verified = undefined);
      const isHeard = this.sessions().some((session) => session.cut);
      return await this.host.probe.restart(
        {
          programs: !!image,
          runs: mode === "run",
          isHeard,
          touch,
          signal,
          ...this.isRead && { marks },
        },
        (control) => sequence(control).catch((error) => Promise.reject(after(reached, error))),
      );
    } catch (error) {
      throw asHiltError(error).with({ side_effect_status: "not_started" });
    }
  }

  async #prepareRam(held: Held, next: Image, presets: Segment[], isNew: boolean): Promise<void> {
    await held.withMemory?.(async (memory) => {
      const sweeps = await this.swept.isDueFor(next);
      if (presets.length === 0 && !sweeps) return;
      if (!isNew && this.verified !== next.sha256 && !await holdsStartOf(memory, next)) return;
      await writeMarks(memory, presets);
      if (!sweeps) return;
      // A probe may take longer to read a whole heap than the step has for all of its own work.
      const read: ChipMemory["read"] = (address, size) =>
        memory.read(address, size).finally(this.#occasion!.renewDeadline);
      await this.swept.sweep(next, { read, write: memory.write, followsFlash: isNew });
    });
  }

  #elfOf(image?: Image): Image | undefined {
    return !image || image.format === "elf"
      ? image
      : this.readBy.find((it) => hasCodeOf(image, it));
  }

  /** Resolves to whether that took any erase. */
  async #write(
    control: Control,
    image: StagedImage,
    touch: () => void,
    onProgress?: FlashProgress,
  ): Promise<boolean> {
    if ("program" in control) {
      touch();
      return await control.program(image);
    }
    const { config } = this.device!;
    const chip = await control.sectors(image.segments);
    if (chip.stop) {
      // A refusal should leave the firmware running. The check is made again once it has stopped.
      await requireHarmless(chip, image.segments, config).catch((error) => {
        if (asHiltError(error).type !== "target_asleep") throw error;
      });
      touch();
      await chip.stop();
    }
    const rewrite: typeof chip.rewrite = (rewrites) => (touch(), chip.rewrite(rewrites));
    const kept = keptBytesOf(this.host.folder());
    return await flashImage({ ...chip, rewrite }, image.segments, config, kept, onProgress);
  }

  async #endBoot(signal: AbortSignal): Promise<void> {
    if (!this.#occasion) throw new Error("An action restarts the board without declaring it.");
    this.swept.endBoot();
    for (const listener of this.#bootEndListeners) await listener(signal);
  }

  async #beginBoot(programmed?: Boot["programmed"], image?: StagedImage): Promise<void> {
    const boot = await this.#cut(programmed, image);
    this.#occasion!.record(boot);
  }

  async #cut(programmed?: Boot["programmed"], image?: StagedImage): Promise<Boot> {
    const boot = { cause: this.#occasion!.cause, ...programmed && { programmed } };
    if (this.device) this.host.probe.beginBoot?.();
    await Promise.all(this.sessions().map((session) => session.cut?.(boot, image)));
    this.#occasion!.hasCut = true;
    return boot;
  }

  /** A real board's probe lasts only as long as its lock, after which another tool may flash it. */
  get #knowledge(): Knowledge {
    const { probe } = this.host;
    if (this.#known?.probe === probe) return this.#known;
    return this.#known = { probe, rtt: new Rtt(this.device!, this.host, probe.liveMemory) };
  }
}

/** Says how far a restart had got. Until the flash is written, the probe may know better. */
function after(reached: "unknown" | "partial" | undefined, cause: unknown): HiltError {
  const error = asHiltError(cause);
  const facts = { side_effect_status: reached, retry_safe: false };
  if (reached !== "partial") return reached ? error.with(facts) : error;
  return new HiltError(error.type, error.message, { ...error.facts, ...facts }, { cause });
}
