import { Buffer } from "node:buffer";
import { HiltError } from "../errors.ts";
import { formatAddress } from "../bytes.ts";
import { didYouMeanName } from "../suggest.ts";
import type { Unit } from "./dwarf/entry.ts";
import { type FrameRules, frameRulesAt } from "./dwarf/frames.ts";
import { lineTableOf } from "./dwarf/lines.ts";
import { At } from "./dwarf/names.ts";
import { definesFunction, type Place, placesAt } from "./dwarf/places.ts";
import { findType, type Type, typeOf, UNKNOWN_TYPE } from "./dwarf/types.ts";
import { readUnits } from "./dwarf/units.ts";
import { indexVariables, type StaticVariable } from "./dwarf/variables.ts";
import { Elf } from "./elf.ts";
import { type ElfSymbol, readSymbols } from "./elf_symbols.ts";
import { type Image, type Segment, unlessDamaged } from "./image.ts";

export type { Place };

export interface Variable {
  address: number;
  type: Type;
  resolvedFrom: "debug_info" | "elf_symbol_table";
}

let latest: { sha256: string; program: Program } | undefined;

/** The program in an ELF image. The latest is kept, since a run asks about one again and again. */
export function programOf({ bytes, sha256 }: Pick<Image, "bytes" | "sha256">): Program {
  if (latest?.sha256 !== sha256) latest = { sha256, program: new Program(new Elf(bytes)) };
  return latest.program;
}

/** What an ELF file says about its firmware. It knows less when the file is stripped or damaged. */
export class Program {
  #symbols?: ElfSymbol[];
  #descending?: ElfSymbol[];
  #units?: Unit[];
  #variables?: Map<string, StaticVariable[]>;
  #statics?: (Variable & { name: string })[];
  readonly #types = new Map<string, Type | undefined>();
  readonly #places = new Map<number, Place[]>();

  constructor(readonly elf: Elf) {}

  get symbols(): ElfSymbol[] {
    return this.#symbols ??= unlessDamaged(() => readSymbols(this.elf), []);
  }

  /** Every file that went into it, headers included, as the compiler named them. */
  sourceFiles(): string[] {
    const files = this.#allUnits()
      .flatMap((unit) => unlessDamaged(() => lineTableOf(unit)?.files, []) ?? []);
    return [...new Set(files)].filter((file) => file !== undefined);
  }

  hasCodeAt(file: string, line: number): boolean {
    return this.#allUnits().some((unit) =>
      unlessDamaged(() => lineTableOf(unit)?.hasCode(file, line), false)
    );
  }

  /** Where an address lies, followed by the calls that were inlined. Empty when unknown. */
  placesAt(address: number): Place[] {
    if (!this.#places.has(address)) this.#places.set(address, this.#findPlaces(address));
    return this.#places.get(address)!;
  }

  /** The function that an address lies in. One of size 0, as from assembly, ends at the next. */
  functionAt(address: number): ElfSymbol | undefined {
    // Unused interrupt handlers are weak aliases of one function, whose own name says more.
    this.#descending ??= this.symbols.filter((it) => it.isFunction || it.size)
      .sort((a, b) => b.address - a.address || Number(a.isWeak) - Number(b.isWeak));
    const before = this.#descending.filter((it) => it.address <= address);
    const [nearest] = before;
    // In assembly, that function may have no type.
    const isCode = (it: ElfSymbol): boolean =>
      it.isFunction ||
      it.size <= this.elf.bytes.length &&
        before.some(({ address, isFunction }) => isFunction && address === it.address);
    return before.find((it) => address < it.address + it.size && isCode(it)) ??
      (nearest?.size === 0 && this.codeAt(nearest.address, address - nearest.address + 1)
        ? nearest
        : undefined);
  }

  /** Whether the debug information has this name, even for code that the linker has dropped. */
  mentions(name: string): boolean {
    const { buffer, byteOffset, length } = unlessDamaged(
      () => this.elf.open(".debug_str").bytes,
      new Uint8Array(),
    );
    return Buffer.from(buffer, byteOffset, length).includes(`${name}\0`);
  }

  /** A struct or an enum of C. */
  typeNamed(name: string): Type | undefined {
    if (!this.#types.has(name) && this.mentions(name)) {
      this.#types.set(name, unlessDamaged(() => findType(this.#allUnits(), name), undefined));
    }
    return this.#types.get(name);
  }

  /** Those that lie in RAM. */
  staticVariables(): (Variable & { name: string })[] {
    const ram = this.elf.sections.filter((it) => it.allocated && it.writable);
    const describe = () =>
      [...this.#index()].flatMap(([name, namesakes]) =>
        namesakes
          .filter(({ address }) =>
            ram.some((it) => it.address <= address && address < it.address + it.size)
          )
          .map(({ entry, address }) => ({
            name,
            address,
            type: typeOf(entry),
            resolvedFrom: "debug_info" as const,
          }))
      );
    return this.#statics ??= unlessDamaged(describe, []);
  }

  /** The source file that defines a global variable. */
  fileDefining(name: string): string | undefined {
    return unlessDamaged(() => {
      const entry = this.#namesakes(name)[0]?.entry.lineage().find((it) =>
        it.value(At.declarationFile)
      );
      return entry && lineTableOf(entry.unit)?.files[entry.number(At.declarationFile)!];
    }, undefined);
  }

  frameRulesAt(address: number): FrameRules | undefined {
    return unlessDamaged(() => frameRulesAt(this.elf, address), undefined);
  }

  /** The bytes of code at an address, or undefined where the program has none. */
  codeAt(address: number, size: number): Uint8Array | undefined {
    const section = this.elf.sections.find((it) =>
      it.executable && it.address <= address && address + size <= it.address + it.size
    );
    if (section?.offset === undefined) return undefined;
    const start = section.offset + address - section.address;
    return this.elf.bytes.subarray(start, start + size);
  }

  /**
   * What a board that holds this program has in memory however long it has run: code, constants
   * and the initial values of variables. Other sections may be settings that firmware rewrites.
   */
  fixedContent(): Segment[] {
    return this.elf.sections.flatMap((section) => {
      const loaded = this.elf.asLoaded(section);
      if (!loaded || !(section.executable || /^\.?(ro)?data/.test(section.name))) return [];
      // GNU ld marks .text writable when an .init_array goes into it, so code is always compared.
      const changes = section.writable && !section.executable && loaded.address === section.address;
      return changes ? [] : [loaded];
    });
  }

  /** The lowest address of its variables, which on most chips is where RAM begins. */
  ramStart(): number | undefined {
    const starts = this.elf.sections.filter((it) => it.allocated && it.writable && !it.executable)
      .filter((it) => this.elf.asLoaded(it)?.address !== it.address)
      .map(({ address }) => address);
    return starts.length > 0 ? Math.min(...starts) : undefined;
  }

  /** `maySuggest` says which names an error may reveal. */
  variable(name: string, maySuggest: (name: string) => boolean = () => false): Variable {
    const found = unlessDamaged(() => this.#describedVariables(name), []);
    // A global that was built without -g must not give way to a static of the same name.
    const listed = this.#tableVariables(name);
    const all = found.length > 0
      ? [...found, ...listed.filter((it) => it.isGlobal && !it.isFunction)]
      : listed;
    const candidates = all.some(({ isGlobal }) => isGlobal) ? all.filter((it) => it.isGlobal) : all;
    const addresses = [...new Set(candidates.map(({ address }) => formatAddress(address)))];
    if (addresses.length === 1) return candidates[0];
    if (addresses.length > 1) {
      throw new HiltError(
        "invalid_argument",
        `Several static variables are named "${name}", at ${addresses.slice(0, 4).join(", ")}.`,
        { next_step: "Give the one that you mean a name of its own." },
      );
    }
    throw this.notFound("variable", name, maySuggest);
  }

  /** False only where a debugger could not find it either, under any namespace or class. */
  mayHaveFunction(name: string): boolean {
    const own = name.split("::").at(-1)!;
    const isNamed = ({ name }: ElfSymbol): boolean =>
      name.split(".")[0] === own || name.includes(`${own.length}${own}`);
    return this.symbols.some(isNamed) ||
      unlessDamaged(
        () => this.#allUnits().some((it) => it.isSplit || definesFunction(it.root, own)),
        true,
      );
  }

  notFound(noun: string, name: string, maySuggest: (name: string) => boolean): HiltError {
    if (this.symbols.length === 0) {
      return new HiltError(
        "symbol_not_found",
        `The ELF file is stripped, so it has no "${name}".`,
        {
          next_step: "Use the ELF file from before it was stripped.",
        },
      );
    }
    // Arm's mapping symbols, such as $t, name nothing, and nobody types a mangled name.
    const listed = this.symbols.map((it) => it.name).filter((it) => !/^(\$|_Z|_R)|\./.test(it));
    const scoped = noun !== "variable" ? [] : unlessDamaged(
      () => [...this.#index().values()].flat().flatMap(({ entry }) => entry.qualifiedName ?? []),
      [],
    );
    const fit = [...scoped, ...listed].filter((other) => other !== name && maySuggest(other));
    const hint = didYouMeanName(name, fit);
    const summary = `The ELF file has no ${noun} "${name}".${hint}`;
    const isDescribed = unlessDamaged(() => this.#allUnits().some((it) => !it.isSplit), false);
    const next_step = "Build with -g and without -gsplit-dwarf: a name with `::` needs that.";
    return new HiltError(
      "symbol_not_found",
      summary,
      name.includes("::") && !isDescribed ? { next_step } : {},
    );
  }

  /** The variables of this name, in any scope. */
  #namesakes(name: string): StaticVariable[] {
    return this.#index().get(name.split("::").at(-1)!) ?? [];
  }

  #index(): Map<string, StaticVariable[]> {
    return this.#variables ??= indexVariables(this.#allUnits());
  }

  /** Rust's `#[no_mangle]` and C++'s `extern "C"` give the linker a name without its scope. */
  #describedVariables(name: string): (Variable & { isGlobal: boolean })[] {
    const linked = this.symbols.filter((it) => it.name === name && !it.isLocal);
    return this.#namesakes(name)
      .filter(({ entry, address }) =>
        entry.qualifiedName === name || linked.some((it) => it.address === address)
      )
      .map(({ entry, address }) => ({
        address,
        type: typeOf(entry),
        resolvedFrom: "debug_info" as const,
        isGlobal: entry.lineage().some((it) => it.number(At.external)),
      }))
      .filter(({ type }) => type.size > 0);
  }

  #tableVariables(name: string): (Variable & { isGlobal: boolean; isFunction: boolean })[] {
    return this.symbols.filter((symbol) => symbol.name === name).map((symbol) => ({
      address: symbol.address,
      type: { ...UNKNOWN_TYPE, size: symbol.size },
      resolvedFrom: "elf_symbol_table",
      isGlobal: !symbol.isLocal,
      isFunction: symbol.isFunction,
    }));
  }

  #findPlaces(address: number): Place[] {
    const places = unlessDamaged(() => placesAt(this.#allUnits(), address), []);
    if (places[0]?.function) return places;
    const symbol = this.functionAt(address);
    return symbol ? [{ ...places[0], function: symbol.name }] : places;
  }

  #allUnits(): Unit[] {
    return this.#units ??= unlessDamaged(() => readUnits(this.elf), []);
  }
}
