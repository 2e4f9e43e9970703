import type { Device } from "../bench/bench.ts";
import type { ByteStream } from "../devices/byte_stream.ts";
import { type Moment, wallClock } from "../clock.ts";
import type { Host } from "../devices/host.ts";
import type { HiltError } from "../errors.ts";
import type { Image } from "../firmware/image.ts";
import { type Encoding, encodingNamed } from "../match/encoding.ts";
import type { Inbox, Place } from "../match/inbox.ts";
import { LF } from "../match/regex/characters.ts";
import type { Outcome } from "../result.ts";
import { count } from "../text.ts";
import type { Boot, Session, SessionType } from "../devices/session.ts";
import type { Witness } from "../devices/witness.ts";
import { AnswerStart } from "./answer_start.ts";
import { Answers } from "./answers.ts";
import { DefmtDecoder, type DefmtWish } from "./defmt.ts";
import { Echoes } from "./echoes.ts";
import type { EspWitness } from "./esp_witness.ts";
import type { PortPlan } from "./expectations.ts";
import { Link } from "./link.ts";
import { Objections } from "./objections.ts";
import { OpenLines } from "./open_lines.ts";
import { Prompts } from "./prompts.ts";
import { Unread } from "./unread.ts";

declare module "../facts.ts" {
  interface Facts {
    bytes_written?: number;
    bytes_read?: number;
    bytes_received?: number;
    buffer_remaining_bytes?: number;
    overflow_bytes?: number;
    reads?: number;
    duration_s?: number;
    pattern?: string;
    expected_text?: string;
    expected_pattern?: string;
    fail_on_pattern?: string;
    matched_line?: string;
    matched_text?: Quoted;
    matched_text_truncated?: boolean;
    dropped_match?: string;
  }
}

const BEFORE_COMMAND = "it came before the command";

const SILENT_BOOT_MS = 1000;
/** A frame's line is many times as long as the frame. */
const TEXT_PER_BYTE = 16;

export const PORT: SessionType<PortSession> = {
  noun: "port",
  openAction: "uart_open",
  closeAction: "uart_close",
  closeTool: "com_session_stop",
};

/** An open port, and the rules for which of its bytes a claim may see. */
export class PortSession implements Session {
  readonly name: string;
  readonly encoding: Encoding;
  readonly link: Link;
  readonly inbox: Inbox;
  readonly unread: Unread;
  /** Those of the current boot. */
  objections!: Objections;
  espWitness?: EspWitness;
  /** Set where it decodes defmt, or will once such firmware is flashed. */
  defmt?: DefmtDecoder;
  /** Tells the echo of what is written from the current boot's own text. */
  echoes!: Echoes;
  answerStart!: AnswerStart;
  prompts!: Prompts;
  openLines!: OpenLines;
  /** Where the stream stood at the latest write. */
  written: Place = { at: 0, before: LF };
  /** Whether a claim has been met since the latest write. */
  isAnswered = false;
  /** Whether the latest write followed an answer and left nothing unread, so nothing is pipelined. */
  isInStep = false;
  /** Whether a step has listened or written to the current boot. */
  engaged = false;
  /** Whether the present case does, where its plan does not. */
  allowsFaults = false;
  readonly #startedAt = new Date().toISOString();
  /** Where the stream stood at the latest cut. */
  #cutAt: number | undefined;
  #answers!: Answers;
  #restarts = 0;
  #isBeforeCut = false;
  readonly #mayFault = (): boolean => this.allowsFaults || this.plan.allowsFaults;

  /** With `awaitsFlash`, the firmware is not yet the plan's own, and `fail_on` starts at the flash. */
  constructor(
    readonly device: Device<"uart">,
    readonly host: Host,
    private readonly plan: PortPlan,
    private awaitsFlash = false,
  ) {
    const { encoding, max_buffer_bytes } = device.config;
    this.name = device.name;
    this.encoding = encodingNamed(encoding);
    this.link = new Link(host, device.config);
    this.inbox = this.link.inbox;
    this.unread = new Unread(this.inbox, this.encoding, max_buffer_bytes);
    this.#learnAnew();
    this.#converseAnew();
    this.#watchAnew();
    this.link.listen({
      data: () => {
        this.answerStart.update();
        this.objections.advance();
        this.unread.update();
      },
      gap: (reason) => this.#noteGap(reason),
    });
  }

  get stream(): ByteStream {
    return this.link.stream;
  }

  get witness(): Witness | undefined {
    return this.defmt?.writesLines ? this.defmt.witness : this.espWitness;
  }

  /** Whether the plan has to do with this boot. Before that, its text may be stale. */
  get isCurrent(): boolean {
    return this.engaged || this.#cutAt !== undefined;
  }

  /** Whether a gap at this offset belongs to the plan's own restart. */
  isBootAt(at: number): boolean {
    const isRestarting = this.#restarts > 0;
    // The first frame of a boot may be damaged like any other.
    if (at === this.link.damagedAt) return isRestarting && this.#isBeforeCut;
    return isRestarting || at === this.#cutAt;
  }

  /** Starts, changes or ends the decoding of defmt. Unread bytes are decoded, and lines dropped. */
  decode(wish: DefmtWish | undefined, source?: DefmtDecoder["source"]): void {
    const { inbox, link, unread, defmt: old } = this;
    if (wish && old?.decodesBy(source)) return void Object.assign(old, { wish, source });
    const hasBytes = source && !old?.writesLines && inbox.unread > 0;
    const bytes = hasBytes ? unread.take(inbox.unread) : undefined;
    if (bytes || old?.writesLines) unread.drop("the port's `defmt` was changed");
    link.decodeWith((into) => this.defmt = wish && new DefmtDecoder(this, into, wish, source));
    this.#sizeBuffer();
    if (bytes) this.defmt!.push(bytes);
  }

  /** The `session` of a result. */
  status(active = true): object {
    return {
      session_active: active,
      started_at: this.#startedAt,
      rx_buffer_bytes: this.inbox.unread,
      overflow_bytes: this.unread.overflowBytes,
      ...this.link.exit && { exit_status: this.link.exit.status },
    };
  }

  async write(bytes: Uint8Array, signal: AbortSignal, isText = true): Promise<Moment> {
    const { inbox, link } = this;
    await this.#dropRest(signal);
    await link.catchUp();
    // What follows a pause starts a line, as after a prompt or a reconnection.
    const gap = inbox.gaps.at(-1);
    if (gap?.at === inbox.end) gap.before = LF;
    this.written = link.isQuiet ? { at: inbox.end, before: LF } : inbox.placeAt(inbox.end);
    this.engaged = true;
    [this.isInStep, this.isAnswered] = [this.isAnswered && inbox.unread === 0, false];
    this.#answers.begin(bytes);
    this.answerStart.sent(bytes, isText);
    this.defmt?.wrote();
    return await link.write(bytes, signal);
  }

  /** Gives a board that has just started time for its first bytes: it would miss a command. */
  async #awaitBoot(signal: AbortSignal): Promise<void> {
    const { inbox, link, stream } = this;
    const isNew = this.#cutAt !== undefined || (stream.startsAtBoot && !stream.isBooted);
    if (this.engaged || !isNew) return;
    const until = link.now() + SILENT_BOOT_MS;
    while (inbox.end === (this.#cutAt ?? 0) && !link.failure && link.now() < until) {
      await link.sleep(until, signal);
    }
  }

  /** Writes a command so that all that is unread afterwards came in answer to it. */
  async command(bytes: Uint8Array, signal: AbortSignal, isText = true): Promise<Moment> {
    if (!isText) this.unread.isBinary = true;
    await this.#awaitBoot(signal);
    await this.#answers.hearOut(() => this.unread.isWhole, signal);
    await this.dropUnread(BEFORE_COMMAND, signal);
    if (await this.openLines.awaitEnd(signal)) await this.dropUnread(BEFORE_COMMAND, signal);
    return await this.write(bytes, signal, isText);
  }

  /** Lets a half-received line end or settle, and then drops all that is unread. */
  async dropUnread(reason: string, signal: AbortSignal): Promise<void> {
    const { link, unread } = this;
    await link.settle({ signal, isDone: () => unread.isWhole });
    const objection = this.objections.guard.objection(() => true, link.isQuiet);
    if (objection) throw objection;
    unread.drop(reason, !link.isQuiet && (unread.isMidLine || !!this.defmt?.pendingBytes));
    this.defmt?.forget();
  }

  /** Forgets all that came before the port was opened. `mayBeOld` if the board has restarted. */
  async clear(reason: string, mayBeOld: boolean): Promise<void> {
    // An adapter hands over what it had buffered just after it is opened.
    const until = this.link.now() +
      (mayBeOld && this.#hasLatency ? this.link.settleMs : 0);
    while (this.link.now() < until) await this.link.sleep(until);
    await this.link.drain();
    this.unread.drop(reason);
    this.defmt?.forget();
    this.#watchAnew();
  }

  /** After a failure, drops what is unread. What has been wrong so far may go on in a teardown. */
  async forgive(): Promise<void> {
    await this.link.drain();
    this.objections.remember();
    this.defmt?.witness.forgive();
    await this.clear("it came before a failure", false);
  }

  currentObjection(): HiltError | undefined {
    return this.isCurrent ? this.objections.first() : undefined;
  }

  async beforeStimulus(signal: AbortSignal): Promise<void> {
    await this.#dropRest(signal);
    if (!this.objections.isListening) return;
    await this.link.catchUp();
    this.objections.stimulated();
    const objection = this.currentObjection();
    if (objection) throw objection;
  }

  engage(): void {
    this.engaged = true;
  }

  restarting(): Disposable {
    const stack = new DisposableStack();
    stack.use(this.stream.restarting?.());
    this.#restarts++;
    this.#isBeforeCut = true;
    stack.defer(() => this.#restarts--);
    return stack;
  }

  async cut({ cause, programmed }: Boot, flashed?: Image): Promise<void> {
    const { link, inbox } = this;
    if (!this.#hasLatency) await link.drain();
    else if (!await link.settle({ anew: true })) {
      link.note(`The port did not pause at the ${cause}.`);
    }
    const badExit = this.objections.exit.objection();
    link.boot(flashed);
    this.#sizeBuffer();
    const missed = this.engaged && (this.objections.atRestart() ?? badExit);
    link.note(`Cut at the ${cause}: dropped ${count(inbox.unread, "unread byte")}.`);
    this.unread.drop(`it came before the ${cause}`);
    if (programmed) {
      this.awaitsFlash = false;
      this.#learnAnew();
    }
    this.espWitness?.cut();
    this.#isBeforeCut = false;
    this.#watchAnew();
    this.#converseAnew();
    if (missed) this.objections.guard.broken = missed;
    [this.#cutAt, this.engaged, this.written] = [inbox.end, false, inbox.cursor];
  }

  async beginCase(signal: AbortSignal): Promise<void> {
    await this.#answers.hearOut(() => this.unread.isWhole, signal);
    await this.dropUnread("it came during an earlier case", signal);
  }

  async conclude(signal?: AbortSignal): Promise<void> {
    await this.objections.tests?.conclude(signal);
    await this.objections.exit.conclude(signal);
    const { defmt, plan } = this;
    if (defmt?.writesLines && plan.isWhole && !this.#mayFault()) {
      await defmt.witness.conclude(signal);
    }
    if (!this.objections.forbids && !this.objections.guard.broken) return;
    await this.stream.confirm?.(signal);
    const isQuiet = await this.link.settle({ anew: true });
    await defmt?.hearOut(signal);
    const objection = this.objections.guard.objection(() => true, isQuiet) ?? this.link.failure;
    if (objection) throw objection;
  }

  async close(): Promise<Outcome> {
    await this.stream.close();
    const facts = { port_id: this.name, was_active: true, session: this.status(false) };
    return { summary: `Closed ${this.name}.`, ...facts };
  }

  /** Whether bytes can be on their way while the board is already silent. */
  get #hasLatency(): boolean {
    return this.stream.clock === wallClock && !this.stream.startsAtBoot;
  }

  #sizeBuffer(): void {
    const size = this.device.config.max_buffer_bytes;
    this.unread.capacity = this.defmt?.writesLines ? Math.min(TEXT_PER_BYTE * size, 2 ** 26) : size;
  }

  /** What one image has shown of its console holds over its restarts. */
  #learnAnew(): void {
    this.prompts = new Prompts(this.device.config, this.encoding);
    this.openLines = new OpenLines(this);
  }

  #converseAnew(): void {
    this.#answers = new Answers(this.link);
    this.prompts.forgetCurrent();
    this.echoes = new Echoes(this.inbox, this.prompts, this.device.config.echo ?? undefined);
    this.answerStart = new AnswerStart(this);
    this.isAnswered = this.isInStep = false;
  }

  #watchAnew(): void {
    this.objections = new Objections(this, this.plan, !this.awaitsFlash, this.#mayFault);
  }

  async #dropRest(signal: AbortSignal): Promise<void> {
    const { unread } = this;
    if (!unread.hasRest) return;
    // A boot is not waited out: a loader may listen for a key only briefly.
    if (this.#answers.followsCommand) await this.#answers.hearOut(() => unread.isWhole, signal);
    await this.dropUnread("an earlier claim had left it over", signal);
  }

  #noteGap(reason: string): void {
    // A port that comes back with its board has missed no part of a line.
    if (this.isBootAt(this.inbox.end)) this.inbox.addGap(reason, LF);
    else this.objections.guard.lost(reason);
  }
}

/** The open port of a device's station. */
export function portAt(
  { sessions }: { sessions: ReadonlyMap<SessionType<Session>, { session: Session }> },
): PortSession | undefined {
  return sessions.get(PORT)?.session as PortSession | undefined;
}

export function portsAmong(sessions: Session[]): PortSession[] {
  return sessions.filter((session) => session instanceof PortSession);
}
