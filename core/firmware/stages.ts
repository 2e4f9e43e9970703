/** Which code runs only before `main`, and which only after it has been entered. */
import type { ElfSymbol } from "./elf_symbols.ts";
import type { Program } from "./program.ts";

/** An address that code branches to or, if not `isBranch`, holds as a constant. */
export interface Reference {
  at: number;
  target: number;
  isBranch: boolean;
  /** A branch that notes where to come back to. */
  isCall?: boolean;
}

export type FindReferences = (start: number, end: number, program: Program) => Reference[];

/** Start-up code has set the variables once one of these runs. */
const MAIN = /^(main|z_cstart)$/;

/** Calls through tables are not followed, so it gives undefined for much code, and for shared code. */
export class Stages {
  /** The end of each function, by its start. */
  readonly #ends = new Map<number, number>();
  readonly #references = new Map<number, Reference[]>();
  readonly #mains: number[];
  readonly #entry?: number;
  /** Where each function that start-up code runs stops being start-up code. */
  readonly #early = new Map<number, number>();
  #ofMain?: Set<number>;

  constructor(private readonly program: Program, private readonly find: FindReferences) {
    const functions = program.symbols.filter((it) => it.isFunction)
      .sort((a, b) => a.address - b.address || a.size - b.size);
    for (const [index, { address, size }] of functions.entries()) {
      const next: ElfSymbol | undefined = functions[index + 1];
      this.#ends.set(address, size ? address + size : next?.address ?? address);
    }
    this.#mains = functions.filter(({ name }) => MAIN.test(name)).map(({ address }) => address);
    this.#entry = program.functionAt(program.elf.entry)?.address;
    if (this.#entry === undefined || !this.#walk(this.#entry)) this.#early.clear();
  }

  at(pc: number): "start-up" | "main" | undefined {
    const start = this.program.functionAt(pc)?.address;
    if (start === undefined || this.#early.size === 0) return undefined;
    if (!this.#early.has(start)) {
      this.#ofMain ??= this.#reach(this.#mains);
      return this.#ofMain.has(start) ? "main" : undefined;
    }
    const isShared = (): boolean =>
      this.#reach([...this.#ends.keys()].filter((it) => !this.#early.has(it))).has(start);
    return pc < this.#early.get(start)! && !isShared() ? "start-up" : undefined;
  }

  /** Whether one of these functions leads to that around `pc`, through any calls. */
  leadsTo(pc: number, roots: ElfSymbol[]): boolean {
    const start = this.program.functionAt(pc)?.address;
    return start !== undefined && this.#reach(roots.map(({ address }) => address)).has(start);
  }

  /** Notes all that runs before `main`, in the order of the code. True once that is reached. */
  #walk(start: number): boolean {
    if (this.#mains.includes(start)) return true;
    if (this.#early.has(start)) return false;
    this.#early.set(start, this.#ends.get(start)!);
    // A reset handler in assembly calls by constants. Elsewhere one may be a thread's function.
    const calls = this.#referencesOf(start).filter(({ isBranch }) =>
      isBranch || start === this.#entry
    );
    const last = calls.find(({ target }) => this.#walk(target));
    // `main` may return to a loop, and a constant does not tell where that lies.
    const isUnplaced = last && !last.isBranch && this.#mains.includes(last.target);
    if (last) this.#early.set(start, isUnplaced ? start : last.at);
    return last !== undefined;
  }

  #reach(roots: number[]): Set<number> {
    const reached = new Set(roots);
    for (const start of reached) {
      // A vector table in assembly may be a function by its symbol.
      for (const { target } of this.#referencesOf(start)) {
        if (target !== this.#entry) reached.add(target);
      }
    }
    return reached;
  }

  #referencesOf(start: number): Reference[] {
    if (!this.#references.has(start)) {
      const all = this.find(start, this.#ends.get(start)!, this.program);
      this.#references.set(
        start,
        all.filter((it) => it.target !== start && this.#ends.has(it.target)),
      );
    }
    return this.#references.get(start)!;
  }
}
