/** The files of a workspace that a build may read. A generator reads anything, so most do. */
import { basename, dirname, extname, join } from "node:path";
import ignore, { type Ignore } from "ignore";
import { orUndefined } from "../attempt.ts";
import { HiltError } from "../errors.ts";
import { readAt, startOf } from "../files.ts";
import { exists, relativeTo } from "../paths.ts";

/** Code, linker scripts, and what describes a build or a board. No `.gitignore` hides these. */
const CODE_ENDINGS = new Set(
  `c cc cpp cxx h hh hpp hxx inc inl ino s asm rs zig proto
  ld lds x icf sct lf mk mak cmake in conf overlay dts dtsi ioc uvprojx ewp`.split(/\s+/),
);
const CODE_NAMES = `makefile gnumakefile cmakelists.txt cmakepresets.json cmakeuserpresets.json
  meson.build meson.options meson_options.txt sconstruct sconscript build.bazel platformio.ini
  cargo.toml cargo.lock config.toml rust-toolchain.toml build.zig.zon west.yml idf_component.yml
  partitions.csv .config`.split(/\s+/);
const CODE_STEMS = /^(makefile|kconfig|sdkconfig)\b|defconfig$/;
const HIDDEN_INPUTS = [".cargo", ".config"];

/** Prose, and what builds, runs and editors leave behind. */
const IDLE_ENDINGS = new Set(
  `md rst adoc pdf o obj d su lst lss list dis map sym elf axf hex ihex srec s19 s28 s37 mot uf2
  out gcno gcda gcov lcov info core log pyc bak orig rej tmp swp`.split(/\s+/),
);
const IDLE_NAMES = `compile_commands.json opencode.json opencode.jsonc tags gtags grtags gpath
  thumbs.db desktop.ini`.split(/\s+/);
const IDLE_STEMS = /^(readme|licen[cs]e|changelog)(\.txt)?$|[~#]$/;
const SCRIPT = /\.(py|sh|pl|rb|lua|tcl|awk|[cm]?js|ts|bat|ps1)$/;
const OUTPUT_FOLDER = /(^|\/)(_?build|out|obj|dist|cmakefiles)\//;
/** Build tools, Python and `hilt evidence export` leave one of these in a folder that they fill. */
const OUTPUT_MARKS = ["CMakeCache.txt", "CACHEDIR.TAG", "pyvenv.cfg", "manifest.dsse.json"];

const HEAD_BYTES = 65_536;
const PLAN = new RegExp(
  String
    .raw`\baction["']?\s*:\s*["']?(flash|include|sample|sweep|unit_tests|run_until_breakpoint|` +
    String.raw`(uart|can|read|debug|defmt|semihost)_\w+)\b`,
);
const OWN_OUTPUT = /^\{\s*"ok": ?\w+,\s*"tool"|"payloadType"|<testsuites\b|· hilt<\/title>/;
const MAX_ENTRIES = 500_000;

export class BuildInputs {
  readonly #rules = new Map<string, Ignore>();
  /** Those that `includes` takes, from the workspace root. */
  readonly paths: string[];

  constructor(private readonly workspace: string) {
    const enters = (folder: string, names: string[]): boolean => {
      if (names.includes(".gitignore")) {
        const text = orUndefined(() => startOf(join(folder, ".gitignore"))) ?? "";
        this.#rules.set(relativeTo(workspace, folder), ignore({ ignorecase: false }).add(text));
      }
      return folder === workspace || names.includes("CMakeLists.txt") ||
        !OUTPUT_MARKS.some((mark) => names.includes(mark));
    };
    this.paths = filesBelow(workspace, enters).filter((path) => this.includes(path));
  }

  /** By its path alone, since the file may be gone. */
  includes(path: string): boolean {
    const lower = path.toLowerCase();
    const name = basename(lower);
    const ending = extname(name).slice(1);
    if (IDLE_ENDINGS.has(ending) || IDLE_NAMES.includes(name) || IDLE_STEMS.test(name)) {
      return false;
    }
    if (isCode(name)) return true;
    if (OUTPUT_FOLDER.test(lower) && !SCRIPT.test(name)) return false;
    if (ending === "bin" && exists(join(this.workspace, `${path.slice(0, -3)}elf`))) return false;
    return !this.#isIgnored(path);
  }

  /** The nearest `.gitignore` that speaks of it decides. */
  #isIgnored(path: string): boolean {
    for (let folder = path; folder !== ".";) {
      folder = dirname(folder);
      const below = folder === "." ? path : path.slice(folder.length + 1);
      const { ignored, unignored } = this.#rules.get(folder)?.test(below) ?? {};
      if (ignored || unignored) return ignored!;
    }
    return false;
  }
}

export function isCode(path: string): boolean {
  const name = basename(path).toLowerCase();
  return CODE_ENDINGS.has(extname(name).slice(1)) || CODE_NAMES.includes(name) ||
    CODE_STEMS.test(name);
}

/** What only a file's content shows to be no input. */
export function roleOf(path: string): "plan" | "output" | undefined {
  if (isCode(path) || !/\.(ya?ml|json|xml|html)$|^[^.]+$/i.test(basename(path))) return;
  const head = orUndefined(() => {
    using file = Deno.openSync(path);
    return new TextDecoder().decode(readAt(file, 0, HEAD_BYTES));
  }) ?? "";
  if (head.startsWith("\x7fELF") || OWN_OUTPUT.test(head)) return "output";
  return PLAN.test(head) ? "plan" : undefined;
}

/** From the workspace root, the shallow ones first, and none that is hidden. */
export function filesBelow(
  workspace: string,
  enters: (folder: string, names: string[]) => boolean = () => true,
): string[] {
  const [prefixes, files]: string[][] = [[""], []];
  let seen = 0;
  for (const prefix of prefixes) {
    const folder = join(workspace, prefix.slice(0, -1));
    const entries = orUndefined(() => [...Deno.readDirSync(folder)]) ?? [];
    if ((seen += entries.length) > MAX_ENTRIES) {
      const summary = `The workspace has over ${MAX_ENTRIES} files to search for sources.`;
      throw new HiltError("not_supported", summary, { next_step: "Narrow `workspace_root`." });
    }
    if (!enters(folder, entries.map(({ name }) => name))) continue;
    for (const { name, isDirectory } of entries) {
      if (name.startsWith(".") ? !HIDDEN_INPUTS.includes(name) : name === "node_modules") continue;
      if (isDirectory) prefixes.push(`${prefix}${name}/`);
      else files.push(prefix + name);
    }
  }
  return files;
}
