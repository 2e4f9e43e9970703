/** Expressions in the Common Expression Language. Only a plan that has one loads this. */
import { type ASTNode, Environment } from "@marcbachmann/cel-js";
import { HiltError, messageOf } from "../../errors.ts";
import { clip } from "../../text.ts";
import { isMapping } from "../../yaml/document.ts";
import { Budget, sizeOf } from "./budget.ts";
import { isBlank, ofData, ofMembers, ofScalar, partOf, toText, type Value } from "./value.ts";

const MAX_NODES = 200;
const MAX_LOOPS = 2;
const MAX_RESULT_LENGTH = 65_536;

const LOOPS = ["all", "exists", "exists_one", "map", "filter", "bind"];
const ORDERINGS = ["<", "<=", ">", ">="];
const COMPARISONS = ["==", "!=", ...ORDERINGS];

const environment = new Environment({
  unlistedVariablesAreDyn: true,
  homogeneousAggregateLiterals: false,
  limits: { maxAstNodes: MAX_NODES, maxDepth: MAX_NODES, maxCallArguments: MAX_NODES },
});
const BUILT_IN = environment.getDefinitions().variables.map(({ name }) => name);

// A board prints 21 as readily as 21.5, so the two kinds of number must mix.
const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
};
for (const [sign, apply] of Object.entries(ARITHMETIC)) {
  for (const types of [`int ${sign} double`, `double ${sign} int`]) {
    environment.registerOperator(`${types}: double`, (a, b) => apply(Number(a), Number(b)));
  }
}
// In CEL these are merely unequal, so that `version != "1.10"` would hold whatever the board said.
for (const type of ["int", "double", "bool"]) {
  environment.registerOperator(`${type} == string`, () => {
    throw new Error("a text is compared with what is none. `raw.NAME` is a value's own text");
  });
}
environment
  .registerFunction("maybeEmpty(dyn): dyn", (value: unknown) => value)
  .registerFunction("bitAnd(int, int): int", (a: bigint, b: bigint) => a & b)
  .registerFunction("bitOr(int, int): int", (a: bigint, b: bigint) => a | b)
  .registerFunction("bitXor(int, int): int", (a: bigint, b: bigint) => a ^ b)
  .registerFunction("hex(int, int): string", (number: bigint, digits: bigint) => {
    if (number < 0n || digits > 64n) throw new Error("`hex` takes no sign, and up to 64 digits");
    return number.toString(16).padStart(Number(digits), "0");
  });

export class Expression {
  /** The names that it uses, each with the members that it surely takes, as `["row", "rate"]`. */
  readonly paths: string[][] = [];
  readonly #run: (context: object) => unknown;
  /** Set if it is no more than a name or a member, which keeps its spelling. */
  readonly #bare: string[] | undefined;
  /** The names that stand directly beside one of the `ORDERINGS`. */
  readonly #ordered: string[][] = [];
  #loops = 0;
  #budget = new Budget();
  /** While it is evaluated: its operands, and the first empty value that went into it. */
  #operands = new Map<string, Value>();
  #gap: Value["gap"];
  readonly #mayBeEmpty: boolean;

  /** Throws `invalid_argument`, as `evaluate` does. */
  constructor(readonly source: string) {
    const parsed = this.#attempt(() => environment.parse(source));
    this.#attempt(() => {
      const { error } = parsed.check();
      if (error) throw error;
      this.#collect(parsed.ast, BUILT_IN);
      this.#meter(parsed.ast);
      this.#watch(parsed.ast);
    });
    this.#run = parsed;
    this.#mayBeEmpty = isMaybeEmpty(parsed.ast);
    this.#bare = pathOf(this.#mayBeEmpty ? partsOf(parsed.ast)[0] : parsed.ast);
  }

  evaluate(values: [string, Value][], budget: Budget = new Budget()): Value {
    [this.#budget, this.#operands, this.#gap] = [budget, new Map(values), undefined];
    const value = this.#valueAmong(ofMembers(values));
    return this.#gap === undefined ? value : { ...value, gap: this.#gap };
  }

  #valueAmong(all: Value): Value {
    const budget = this.#budget;
    return this.#attempt(() => {
      const bare = this.#bare && partOf(all, this.#bare);
      if (bare && !this.#mayBeEmpty) this.#noteGap(bare.value, this.#bare);
      if (bare) return (budget.spend(sizeOf(bare.raw)), bare);
      // In CEL, "10ms" is less than "9ms".
      const text = this.#ordered.find((path) => typeof partOf(all, path)?.value === "string");
      if (text) {
        const name = text.join(".");
        const fix = `Capture only the number, or use \`raw.${name}\` for the order of the alphabet`;
        throw new Error(
          `\`${name}\` is the text "${clip(toText(partOf(all, text)!), 40)}". ${fix}`,
        );
      }
      const data = this.#run({ ...all.value as object, raw: all.raw });
      // CEL passes over an error where another operand decides.
      budget.spend(0);
      if (isMapping(data) && ![Object.prototype, null].includes(Object.getPrototypeOf(data))) {
        throw new Error("its value must be a text, a number, a truth, a list or a map");
      }
      const result = sizeOf(data) <= MAX_RESULT_LENGTH && ofData(data, ofResult);
      if (result && toText(result).length <= MAX_RESULT_LENGTH) return result;
      throw new Error(`its value is longer than the limit of ${MAX_RESULT_LENGTH} characters`);
    });
  }

  #collect(node: ASTNode, bound: string[]): void {
    const path = pathOf(node);
    if (path) {
      if (!bound.includes(path[0])) this.paths.push(path.slice(path[0] === "raw" ? 1 : 0));
      return;
    }
    if (node.op === "call" && node.args[0] === "has" && node.args[1][0].op === ".") {
      return this.#collect(node.args[1][0].args[0], bound);
    }
    if (ORDERINGS.includes(node.op)) {
      const sides = (node.args as ASTNode[]).map(pathOf).filter((side) => side !== undefined);
      this.#ordered.push(...sides.filter(([name]) => !bound.includes(name)));
    }
    if (node.op === "rcall") {
      const [method, target, [first, ...rest]] = node.args;
      // The library would run it as JavaScript's, with no bound on its time.
      if (method === "matches") throw new Error("`matches` is not supported: use a `pattern`");
      if (LOOPS.includes(method) && first?.op === "id") {
        if (++this.#loops > MAX_LOOPS) throw new Error(`it has more than ${MAX_LOOPS} macros`);
        this.#collect(target, bound);
        return rest.forEach((part) => this.#collect(part, [...bound, first.args]));
      }
    }
    for (const part of partsOf(node)) this.#collect(part, bound);
  }

  /** Looks out for empty terms, but for those that the author has spelt out or provided for. */
  #watch(node: ASTNode): void {
    const [parts, path] = [partsOf(node), pathOf(node)];
    const isTest = COMPARISONS.includes(node.op) &&
      parts.some(({ op, args }) => op === "value" && typeof args !== "boolean");
    if (node.op === "value" || isMaybeEmpty(node)) return;
    if (isTest) return searchesIn(node).forEach((search) => this.#watch(search));
    if (node.op !== "?:") onValue(node, (value) => this.#noteGap(value, path));
    for (const part of parts) this.#watch(part);
  }

  #noteGap(value: unknown, path: string[] = []): void {
    const root = path[path[0] === "raw" ? 1 : 0];
    const operand = this.#operands.get(root);
    this.#gap ??= operand?.gap;
    if (!isBlank(value)) return;
    this.#gap ??= { term: clip(path.join(".") || this.source, 80), name: operand && root };
  }

  /** Has each term pay for its value. The library has no limit on work. */
  #meter(node: ASTNode, costOf: (value: unknown) => number = sizeOf): void {
    onValue(node, (value) => this.#budget.spend(costOf(value)));
    const parts = partsOf(node);
    const isJoin = node.op === "rcall" && node.args[0] === "join" && parts.length === 2;
    let other: number | undefined;
    // `join` repeats its separator for each item, which is paid for as soon as both are known.
    function joinCost(value: unknown): number {
      const length = typeof value === "string" || Array.isArray(value) ? value.length : 1;
      const product = length * (other ?? 0);
      other = other === undefined ? length : undefined;
      return sizeOf(value) + product;
    }
    // Taking a member or an item is cheap, however large the whole.
    const isPick = node.op === "." || node.op === "[]";
    for (const part of parts) this.#meter(part, isJoin ? joinCost : isPick ? () => 1 : sizeOf);
  }

  #attempt<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      const { code, summary = messageOf(error) } = error as { code?: string; summary?: string };
      const why = code === "limit_exceeded" ? `it has more than ${MAX_NODES} terms` : summary;
      throw new HiltError("invalid_argument", `In \`${clip(this.source, 80)}\`: ${why}.`);
    }
  }
}

/** The library has no hook for this. */
function onValue(node: ASTNode, see: (value: unknown) => void): void {
  const { meta } = node as unknown as { meta: { evaluate(...args: unknown[]): unknown } };
  const { evaluate } = meta;
  meta.evaluate = (...args) => {
    const value = evaluate(...args);
    see(value);
    return value;
  };
}

/** `answer.indexOf(row.says) >= 0` is no test of whether either is empty. */
function searchesIn(node: ASTNode): ASTNode[] {
  const open = partsOf(node).filter(({ op }) => op !== "value");
  if (isMaybeEmpty(node)) return [];
  return node.op === "rcall" && open.length > 1 ? open : open.flatMap(searchesIn);
}

function isMaybeEmpty(node: ASTNode): boolean {
  return node.op === "call" && node.args[0] === "maybeEmpty";
}

function partsOf({ op, args }: ASTNode): ASTNode[] {
  const parts = op === "value" ? [] : [args as unknown].flat(3);
  return parts.filter((part) => typeof part === "object") as ASTNode[];
}

function pathOf(node: ASTNode): string[] | undefined {
  if (node.op === "id") return [node.args];
  const before = node.op === "." && pathOf(node.args[0]);
  return before ? [...before, node.args[1] as string] : undefined;
}

function ofResult(data: unknown): Value {
  if (typeof data === "number" && !Number.isFinite(data)) throw new Error(`its value is ${data}`);
  return { ...ofScalar(data), value: data };
}
