import { plain } from "../../core/plain_text.ts";
import { inverse } from "./terminal.ts";

/** A longer line is judged in pieces of this length. */
const MAX_LINE_CHARS = 4096;
/** An unfinished line that is no longer than this has not wrapped, and so can be erased. */
const PROMPT_CHARS = 40;
const ERASE_LINE = "\r\x1b[K";

export interface LineOptions {
  /** Each of these is plain text, in any letter case. */
  highlight?: string[];
  filter?: string[];
  exclude?: string[];
  /** Remarks on a whole line. */
  explain?(line: string): string[];
  stamp(): string;
  /** Whether remarks appear on the same screen as the lines. */
  sharesScreen: boolean;
}

/** A port's text as lines. Unless they are chosen or marked, a prompt shows before its line ends. */
export class PortLines {
  readonly #highlight: RegExp | undefined;
  readonly #filter: RegExp | undefined;
  readonly #exclude: RegExp | undefined;
  #line = "";
  /** How much of it has been printed, and where the screen's present line starts in it. */
  #printed = 0;
  #home = 0;
  #followsCr = false;

  constructor(
    private readonly print: (text: string) => void,
    private readonly remark: (text: string) => void,
    private readonly options: LineOptions,
  ) {
    this.#highlight = anyOf(options.highlight);
    this.#filter = anyOf(options.filter);
    this.#exclude = anyOf(options.exclude);
  }

  add(_: Uint8Array, text: string): void {
    const parts = (this.#followsCr ? text.replace(/^\n/, "") : text).split(/\r\n|\r|\n/);
    if (text) this.#followsCr = text.endsWith("\r");
    for (const [index, part] of parts.entries()) {
      this.#line += plain(part);
      if (index < parts.length - 1) this.#endLine();
    }
    if (!this.#highlight) this.flush();
    if (this.#line.length < MAX_LINE_CHARS) return;
    if (this.#chooses) return this.#endLine();
    this.flush();
    [this.#line, this.#printed, this.#home] = [
      this.#line.slice(-PROMPT_CHARS - 1),
      PROMPT_CHARS + 1,
      0,
    ];
  }

  flush(): void {
    if (!this.#chooses && this.#printed < this.#line.length) this.print(this.#rest());
  }

  /** Takes an unfinished line out of a remark's way, and puts a prompt back at disposal. */
  makeRoom(): Disposable | undefined {
    if (!this.options.sharesScreen || this.#printed === this.#home) return;
    const isPrompt = this.#printed - this.#home <= PROMPT_CHARS;
    this.print(isPrompt ? ERASE_LINE : "\n");
    if (isPrompt) this.#printed = this.#home;
    else this.#home = this.#printed;
    return { [Symbol.dispose]: () => this.flush() };
  }

  end(): void {
    if (this.#line) this.#endLine();
  }

  get #chooses(): boolean {
    return Boolean(this.#filter ?? this.#exclude);
  }

  #endLine(): void {
    const line = this.#line;
    const has = (pattern: RegExp): boolean => line.search(pattern) >= 0;
    const isShown = (!this.#filter || has(this.#filter)) && !(this.#exclude && has(this.#exclude));
    if (isShown) this.print(`${this.#rest()}\n`);
    [this.#line, this.#printed, this.#home] = ["", 0, 0];
    if (isShown) this.options.explain?.(line).forEach((text) => this.remark(text));
  }

  #rest(): string {
    const stamp = this.#printed === this.#home ? this.options.stamp() : "";
    const rest = this.#line.slice(this.#printed);
    this.#printed = this.#line.length;
    return stamp + (this.#highlight ? rest.replace(this.#highlight, (it) => inverse(it)) : rest);
  }
}

function anyOf(texts: string[] = []): RegExp | undefined {
  return texts.length ? new RegExp(texts.map(RegExp.escape).join("|"), "gi") : undefined;
}
