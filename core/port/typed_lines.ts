import { type Piece, TypedLine } from "./typed_line.ts";

const MAX_LINES = 256;
const UP = "\x1b[A";

/** A stretch of a printed line, and the written line that it repeats. */
export type Repeat = [TypedLine, Piece];

/** The written lines whose echo may yet come, after the latest one that has come back. */
export class TypedLines {
  #lines: TypedLine[] = [];
  /** The latest whole commands, which a shell prints again for the Up key. */
  #history: string[] = [];

  get hasEcho(): boolean {
    return this.#lines[0]?.echoedAt !== undefined;
  }

  /** Returns the first line that the text starts or goes on with. */
  type(text: string): TypedLine | undefined {
    const lines = text.split(/[\r\n]/).flatMap((keys, index, parts) => {
      const isEnded = index < parts.length - 1;
      const part = isEnded ? this.#recall(keys) : keys;
      const last = this.#lines.at(-1);
      const line = last && !last.isEnded ? last : new TypedLine();
      line.type(part);
      if (line.length === 0) return [];
      line.isEnded = isEnded;
      if (line !== last) this.#lines.push(line);
      return [line];
    });
    return lines[0];
  }

  /** Forgets those that have come back, and those that no longer may. */
  keep(mayComeBack: (line: TypedLine) => boolean): void {
    this.#lines = this.#lines.filter((line) => line.echoedAt === undefined && mayComeBack(line))
      .slice(-MAX_LINES);
  }

  /** The line that a printed one repeats best. Of equal ones, the first is echoed first. */
  repeatIn(printed: string, prompt: string | undefined, isEchoing: boolean): Repeat | undefined {
    let best: Repeat | undefined;
    for (const line of this.#lines) {
      // Once a write's first line has come back, its other lines will too, after whatever prompt.
      const piece = line.pieceOf(printed, prompt, isEchoing || this.hasEcho);
      if (!piece) continue;
      const isWhole = !piece.isGlued && piece.reached === line.length;
      if (isWhole && line.echoedAt === undefined) return [line, piece];
      if (!best || isWhole || (best[1].isGlued && !piece.isGlued)) best = [line, piece];
    }
    return best;
  }

  /** Only the line that is due is known with characters missing, or with a completion. */
  alteredIn(
    printed: string,
    prompt: string | undefined,
    isEchoing: boolean,
    mayBeCompleted: boolean,
  ): Repeat | undefined {
    const line = this.#lines.find(({ echoedAt }) => echoedAt === undefined);
    const reached = mayBeCompleted && line?.resembles(printed)
      ? line.length
      : line?.reachOfThinned(printed, prompt, isEchoing || this.hasEcho);
    if (!reached) return undefined;
    return [line!, { from: 0, to: printed.length, reached, isGlued: false, isSure: true }];
  }

  echoed(line: TypedLine, at: number): void {
    [line.echoedAt, line.isQueued] = [at, false];
    this.#lines = this.#lines.slice(this.#lines.indexOf(line));
  }

  #recall(keys: string): string {
    const [before, ...after] = keys.split(UP);
    const command = after.length ? (this.#history.at(-after.length) ?? "") + after.at(-1) : before;
    if (command && this.#history.push(command) > MAX_LINES) this.#history.shift();
    return command;
  }
}
