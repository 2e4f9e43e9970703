import type { Inbox, Place } from "../match/inbox.ts";
import { LF } from "../match/regex/characters.ts";
import { Copy } from "./copy.ts";
import { type Ending, PrintedLine } from "./printed_line.ts";
import { isPromptLike, type Prompts } from "./prompts.ts";
import type { Piece, TypedLine } from "./typed_line.ts";
import { type Repeat, TypedLines } from "./typed_lines.ts";

/** Bytes that are an echo. `to.before` tells whether a line starts after them. */
export interface Span {
  from: number;
  to: Place;
}

/** The latest write. */
interface Turn {
  at: number;
  text: string;
  /** Its first line with text, unless the write is taken for bytes that no shell echoes. */
  line?: TypedLine;
  isBinary: boolean;
  /** Whether it is a key, such as Ctrl-C, which not even a shell that echoes text need echo. */
  isKey: boolean;
  /** Whether it is text that ends a line. */
  isCommand: boolean;
  /** The first line that resembles it, which is its echo if no better one comes. */
  nearEcho?: Span;
  /** The first line that ends in it, which is its echo if the text before it proves a prompt. */
  lateEcho?: Span & { prompt: string };
  isWaived?: boolean;
}

/** A binary answer may start with all of a shorter command. */
const TELLING_BYTES = 4;

/** Any character that is not typed in a line of text. */
const CONTROL = /[^\t\n\r -~\x80-\xff]/;

const BARE_LF = /[^\r]\n$/;

const ASCII_LINES = /^[\t\n\r -~]*[\r\n]$/;

/** Any last character of an echo will do to say that its line has not ended. */
const MID_LINE = 0x20;

/** Follows one boot of a port, and tells the echo of what is written from what the board says. */
export class Echoes {
  /** In order. */
  spans: Span[] = [];
  /** Whether a claim has taken the port's echo for its answer, and nothing else has come since. */
  isLoopback = false;
  /** Whether a claim has done so at any time. */
  wasAnsweredByEcho = false;
  turn: Turn | undefined;
  /** Where the boot starts. */
  readonly start: number;
  /** The unfinished line, from the latest write on. */
  readonly printed = new PrintedLine();
  /** Whether the port echoes, as declared or as its earlier commands showed. */
  #echoes: boolean | undefined;
  /** Whether it ever did. One that stops for a password will echo again. */
  #hasEchoed: boolean;
  #sawEcho = false;
  /** Whether a command that ended in a bare LF has been answered. */
  #takesLf = false;
  readonly #typed = new TypedLines();
  /** Pieces that are an echo only if its rest follows. */
  #unsure: Span[] = [];
  /** What may be an echo, and starts before this offset, is no longer held back for it. */
  #releasedTo = 0;
  /** What `#findPiece` gave for the unfinished line, until that or the commands change. */
  #piece: Repeat | [] | undefined;
  #copy: Copy | undefined;
  /** Where the board's own text ends, but for the line that is being printed. */
  #spokeTo = 0;

  /** `declared` is whether the port echoes, by the bench file. */
  constructor(
    private readonly inbox: Inbox,
    private readonly prompts: Prompts,
    private readonly declared?: boolean,
  ) {
    this.#echoes = declared;
    this.#hasEchoed = this.#echoes === true;
    this.start = inbox.end;
  }

  /** Notes a write, just before it is made. */
  sent(bytes: Uint8Array, isText: boolean): void {
    const text = bytes.reduce((text, byte) => text + String.fromCharCode(byte), "");
    const isBinary = isText ? CONTROL.test(text) && !/[\r\n]$/.test(text) : !ASCII_LINES.test(text);
    const isCommand = !isBinary && /[\r\n]/.test(text);
    const previous = this.turn;
    const wasAnswered = this.spokeSince(previous?.at ?? this.start);
    this.#takesLf ||= wasAnswered && !!previous && BARE_LF.test(previous.text);
    this.#learn(wasAnswered);
    if (!this.#heldPiece()) this.#endPrompt();

    const isKey = isText && isBinary && text.length < TELLING_BYTES;
    const turn: Turn = this.turn = { at: this.inbox.end, text, isBinary, isKey, isCommand };
    if (this.declared === false) return;
    if (!this.#copy || this.#copy.isWhole) this.#copy = new Copy(turn.at);
    this.#copy.expect(bytes);
    this.#typed.keep((line) => !wasAnswered || (this.isEchoing && line.isEnded));
    // A shell echoes the words among keys, whatever else they are.
    if (!isBinary || (isText && (this.#echoes ?? this.prompts.current))) {
      turn.line = this.#typed.type(text);
    }
    this.#piece = undefined;
  }

  /** Takes the next byte that has arrived, which stands at `at`. */
  take(byte: number, at: number): void {
    this.#piece = undefined;
    if (this.#copy && !this.#copy.take(byte)) this.#breakCopy(this.#copy);
    const ending = this.printed.add(byte, at);
    if (ending) this.#endLine(at, ending);
  }

  /** How far claims may read: what follows may yet prove to be an echo. */
  get decidedTo(): number {
    const [unsure, piece] = [this.#unsure[0]?.from, this.#heldPiece()];
    const copy = this.turn?.isBinary ? this.#copy : undefined;
    const isCopyHeld = copy &&
      (copy.isWhole || this.#echoes || copy.to > this.#releasedTo);
    return Math.min(
      unsure !== undefined && unsure >= this.#releasedTo ? unsure : Infinity,
      piece ? this.printed.offsets[piece.from] : Infinity,
      isCopyHeld ? copy.from : Infinity,
      this.inbox.end,
    );
  }

  /** Whether `release` would let claims read more, since nothing has been given up on yet. */
  get mayRelease(): boolean {
    return this.decidedTo < this.inbox.end && this.#releasedTo < this.inbox.end;
  }

  /** The port has paused, so what only began like an echo is taken for the board's own text. */
  release(): void {
    this.#releasedTo = this.inbox.end;
  }

  /** Where the latest command's echo ends, once it has come. */
  get echoEnd(): Place | undefined {
    const at = this.turn?.line?.echoedAt;
    return at === undefined ? undefined : { at, before: MID_LINE };
  }

  /** Whether the latest command's echo is due, or may come since it is the port's first. */
  get doubt(): "echo" | "first" | undefined {
    const turn = this.turn;
    if (!turn?.line?.isEnded || turn.isBinary || turn.isWaived || this.wasEchoed) return undefined;
    return this.#echoes ? "echo" : this.#echoes === undefined ? "first" : undefined;
  }

  /**
   * Gives up the doubt, as a board may have turned its echo off. Returns false if it may not: one
   * that `isBusy` with an earlier command has not come to this one yet.
   */
  waive(isBusy: boolean): boolean {
    const turn = this.turn!;
    const restsAtPrompt = turn.lateEcho?.prompt === this.printed.text.trim();
    // Where no echo is known, an answer may be as near to its command. A shell's prompt tips it.
    const isShell = this.isEchoing || isPromptLike(this.printed.text);
    const echo = restsAtPrompt ? turn.lateEcho : isShell && turn.nearEcho;
    if (echo && !this.#isEchoUnderWay) {
      this.#addSpans([echo]);
      this.#noteEchoed(turn.line!, echo.to.at);
      return false;
    }
    if (this.#echoes) {
      const cutAt = this.#cutAt;
      if (cutAt !== undefined && this.spokeSince(cutAt)) {
        this.#noteEchoed(turn.line!, cutAt);
        return false;
      }
      const isDue = this.declared || isBusy || this.#isEchoUnderWay;
      if (isDue || this.#heldPiece() || turn.line!.resembles(this.printed.text)) return false;
      this.#echoes = false;
    }
    return turn.isWaived = true;
  }

  /**
   * Whether the echo is all that has come, and may be the answer: the port has never done more than
   * return the very bytes, or it has never echoed. A binary answer may always equal its request.
   */
  get mayBeAnswer(): boolean {
    const turn = this.turn;
    if (!turn || this.#hasEchoed || this.prompts.current || this.spokeSince(turn.at)) return false;
    const isCopy = this.#copy?.isWhole === true;
    if (this.#echoes === false) return isCopy || this.wasEchoed;
    return isCopy && (turn.isBinary || this.#spokeTo <= this.start);
  }

  /** Whether the port is a loopback, and all that was written has come back. */
  get hasLoopedBack(): boolean {
    return this.isLoopback && this.#copy?.isWhole === true;
  }

  takeForAnswer(): void {
    this.wasAnsweredByEcho = true;
    this.isLoopback = this.#copy !== undefined;
    this.#sawEcho = false;
  }

  /** Whether a claim's literal text is the latest command and then an answer, as `AT\r\nOK` is. */
  isSpelledOutIn(literal: string): boolean {
    const command = this.turn?.line && this.turn.text.trim();
    const at = command ? literal.indexOf(command) : -1;
    return at >= 0 && /^[\0\r\n]+[^\0\s]/.test(literal.slice(at + command!.length));
  }

  /** Whether a claim's literal text is all that was last written, as in a test of a loopback. */
  isRepeatedBy(literal: string): boolean {
    return this.turn?.isBinary === false && this.turn.text.trim() === literal.trim();
  }

  /** Whether the latest command has come back. */
  get wasEchoed(): boolean {
    return this.turn?.line?.echoedAt !== undefined;
  }

  /** Whether the latest command ended in a bare LF and has only come back, as if it were unfinished. */
  get mayAwaitCr(): boolean {
    const turn = this.turn;
    return this.wasEchoed && !this.#takesLf && BARE_LF.test(turn!.text) &&
      !this.spokeSince(turn!.at);
  }

  /** Whether the board has printed anything after `at`, other than an echo. */
  spokeSince(at: number): boolean {
    const own = Math.max(this.#spokeTo, this.#heldPiece() ? 0 : this.printed.inkedTo);
    return own > Math.max(at, this.#copy?.to ?? 0);
  }

  get isEchoing(): boolean {
    return this.#echoes === true;
  }

  /** Whether the board has ended a line of its own since the latest write. */
  get hasEndedOwnLine(): boolean {
    return this.#spokeTo > this.turn!.at;
  }

  /** Whether the unfinished line has text of the board's own. */
  get isMidLine(): boolean {
    return this.spokeSince(this.#spokeTo);
  }

  /** The unfinished line, unless it is blank or may be an echo. */
  get ownLine(): string | undefined {
    return this.printed.inkedTo === 0 || this.#heldPiece() ? undefined : this.printed.text;
  }

  get #isEchoUnderWay(): boolean {
    return (this.spans.at(-1)?.from ?? -1) >= this.turn!.at;
  }

  /** Where the echo stops, if the shell may have cut the command short. What it erases it draws anew. */
  get #cutAt(): number | undefined {
    const end = this.#isEchoUnderWay && this.turn!.line!.reached > 0 && this.spans.at(-1)!.to;
    return end && end.before === MID_LINE ? end.at : undefined;
  }

  /** Draws on the exchange that a new write ends. */
  #learn(wasAnswered: boolean): void {
    const turn = this.turn;
    if (turn?.isBinary && this.#copy?.isWhole) this.#endCopy(this.#copy);
    if (!turn || this.declared !== undefined) return;
    const isRequest = turn.isBinary && !turn.isKey;
    // The very bytes, with nothing else, may come from a wire.
    if (this.#sawEcho && !this.#copy) {
      [this.#echoes, this.#hasEchoed, this.#sawEcho] = [true, true, false];
    } else if (wasAnswered && (isRequest || turn.line?.isEnded)) this.#echoes ??= false;
  }

  /** What stands on the line at a write is no part of that write's echo. */
  #endPrompt(): void {
    const { text, inkedTo } = this.printed;
    this.prompts.stoodAt(text);
    if (this.isMidLine) this.#spokeTo = inkedTo;
    this.printed.clear();
  }

  #breakCopy(copy: Copy): void {
    const isTelling = this.#echoes ?? copy.to - copy.from >= TELLING_BYTES;
    if (this.turn!.isBinary && copy.isWhole && isTelling) this.#endCopy(copy);
    [this.#copy, this.isLoopback] = [undefined, false];
  }

  #endCopy({ from, to }: Copy): void {
    this.#addSpans([{ from, to: { at: to, before: LF } }]);
    this.printed.clear();
    this.#sawEcho = true;
  }

  #findPiece(): Repeat | undefined {
    const { text, inkedTo } = this.printed;
    return inkedTo > 0
      ? this.#typed.repeatIn(text, this.prompts.current, this.isEchoing)
      : undefined;
  }

  /** The piece of the unfinished line that claims must not see yet. */
  #heldPiece(): Piece | undefined {
    if (this.printed.inkedTo === 0) return undefined;
    const [, piece] = this.#piece ??= this.#findPiece() ?? [];
    if (!piece) return undefined;
    const isReleased = this.printed.offsets[piece.from] < this.#releasedTo;
    const mayEcho = this.#echoes !== false;
    if (piece.isGlued) return piece.isSure || (mayEcho && !isReleased) ? piece : undefined;
    return piece.isSure || mayEcho || this.printed.inkedTo > this.#releasedTo ? piece : undefined;
  }

  #endLine(at: number, ending: Ending): void {
    const { inkedTo, text } = this.printed;
    const exact = this.#findPiece();
    const prompt = this.prompts.current;
    const mayBeAltered = this.#echoes !== false && (!exact || exact[1].isGlued);
    const mayBeCompleted = this.printed.hasSuggested ||
      (!!prompt && !!this.turn?.text.includes("\t"));
    const altered = mayBeAltered &&
      this.#typed.alteredIn(text, prompt, this.isEchoing, mayBeCompleted);
    const [line, piece] = altered || exact || [];
    const isEcho = line && piece && this.#notePiece(line, piece, at, ending);
    if (inkedTo > (this.#copy?.to ?? 0) && (!isEcho || piece.isGlued)) this.#spokeTo = inkedTo;
    if (!isEcho && this.#echoes !== false) this.#noteNearEcho(at);
    if (!isEcho && this.#echoes === undefined) this.#noteLateEcho(at);
    if (inkedTo === 0 && ending === "ended" && this.#echoes) this.#noteOwnLineEnd(at);
    this.printed.clear();
  }

  /** Returns whether the piece is known to be an echo. */
  #notePiece(line: TypedLine, piece: Piece, lineEnd: number, ending: Ending): boolean {
    const { offsets } = this.printed;
    const { from, to, reached, isGlued } = piece;
    const isSure = piece.isSure || (!isGlued && (ending !== "ended" || this.#echoes === true));
    if (!isSure && this.#echoes === false) return false;
    const end = isGlued ? { at: offsets[to], before: LF } : { at: lineEnd, before: MID_LINE };
    const span = {
      from: offsets[from],
      to: ending === "redrawn" && !isGlued ? after(lineEnd) : end,
    };
    // A piece that does not go on from the earlier ones shows that they were none.
    const length = this.printed.text.slice(from, to).replaceAll(/[ \t]/g, "").length;
    if (length === reached) this.#unsure = [];
    line.reached = reached;
    this.#unsure.push(span);
    if (!isSure) return false;
    this.#addSpans(this.#unsure.splice(0));
    if (reached === line.length) this.#noteEchoed(line, isGlued ? lineEnd : span.to.at);
    return true;
  }

  #noteNearEcho(at: number): void {
    const [turn, { text, offsets }] = [this.turn, this.printed];
    if (!turn?.line || this.wasEchoed || turn.nearEcho) return;
    const { line } = turn;
    const isNear = this.#echoes ? line.resembles(text) : line.reachOfThinned(text, undefined, true);
    if (isNear) turn.nearEcho = { from: offsets[0], to: { at, before: MID_LINE } };
  }

  /** A prompt such as `Value: ` may be printed after the first write, and looks like an answer. */
  #noteLateEcho(at: number): void {
    const [turn, { text, offsets }] = [this.turn, this.printed];
    const piece = turn?.line?.pieceOf(text, undefined, true);
    if (!piece || piece.isGlued || piece.reached < turn!.line!.length) return;
    const [from, prompt] = [offsets[piece.from], text.slice(0, piece.from).trim()];
    if (prompt) turn!.lateEcho ??= { from, to: { at, before: MID_LINE }, prompt };
  }

  /** A log line came between a command's last character and its line end. */
  #noteOwnLineEnd(at: number): void {
    const line = this.turn?.line;
    const isCrLf = this.inbox.slice(at - 1, at + 1).join() === "13,10";
    if (!line || line.echoedAt !== undefined || line.reached < line.length || isCrLf) return;
    this.#addSpans(this.#unsure.splice(0));
    this.#noteEchoed(line, at);
  }

  #noteEchoed(line: TypedLine, at: number): void {
    this.#typed.echoed(line, at);
    this.#sawEcho = true;
    // The echo of an earlier write may come after the next one.
    if (line !== this.turn?.line && !this.#copy) this.#echoes ??= this.#hasEchoed = true;
  }

  #addSpans(spans: Span[]): void {
    if (this.spans[0]?.to.at <= this.inbox.cursor.at) {
      this.spans = this.spans.filter(({ to }) => to.at > this.inbox.cursor.at);
    }
    this.spans.push(...spans);
  }
}

function after(at: number): Place {
  return { at: at + 1, before: LF };
}
