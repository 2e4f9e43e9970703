/** Turns a parsed pattern into a graph of steps. */
import { HiltError } from "../../errors.ts";
import { type Node, widthOf } from "./tree.ts";

const MAX_STEPS = 200_000;

type Leaf = Extract<Node, { type: "char" | "anchor" | "boundary" | "reference" }>;

export type Step =
  | { op: "match" }
  | { [T in Leaf["type"]]: { op: T; node: Extract<Leaf, { type: T }>; next: Step } }[Leaf["type"]]
  /** Tries `next`, and then `other`. */
  | { op: "fork"; id: number; next: Step; other: Step }
  | { op: "save"; slot: number; next: Step }
  /** Goes to `other` when nothing was matched since `slot` was saved. */
  | { op: "progress"; slot: number; next: Step; other: Step }
  | { op: "condition"; index: number; next: Step; other: Step }
  | { op: "look"; body: Step; negated: boolean; behind: number; next: Step }
  | { op: "atomic"; body: Step; next: Step };

export interface Program {
  source: string;
  first: Step;
  groups: number;
  /** Group n starts at slot 2n and ends at slot 2n + 1. Loops use the slots after those. */
  slots: number;
  forks: number;
  /** How many nodes it has, with counted repeats written out. */
  size: number;
  /** Whether a step and a position alone decide what follows, so that none is tried twice. */
  memoizable: boolean;
  /** Whether a match may become certain well after its end. */
  looksAhead: boolean;
}

const MATCH: Step = { op: "match" };

export function compile(source: string, tree: Node, groups: number): Program {
  const program = { groups, slots: 2 * groups + 2, forks: 0, memoizable: true, looksAhead: false };
  let size = 0;

  function fork(next: Step, other: Step): Step & { op: "fork" } {
    return { op: "fork", id: program.forks++, next, other };
  }

  function build(node: Node, next: Step): Step {
    if (++size > MAX_STEPS) {
      const summary = `The pattern is too large: its counted repeats exceed ${MAX_STEPS} steps.`;
      throw new HiltError("invalid_argument", summary);
    }
    switch (node.type) {
      case "sequence":
        return node.items.reduceRight((rest, item) => build(item, rest), next);
      case "choice":
        return node.options.map((option) => build(option, next))
          .reduceRight((other, option) => fork(option, other));
      case "group": {
        const end: Step = { op: "save", slot: 2 * node.index + 1, next };
        return { op: "save", slot: 2 * node.index, next: build(node.body, end) };
      }
      case "repeat":
        return repeat(node, next);
      case "atomic":
        program.looksAhead = true;
        return { op: "atomic", body: build(node.body, MATCH), next };
      case "look":
        program.looksAhead = true;
        return { ...node, op: "look", body: build(node.body, MATCH), next };
      case "condition": {
        program.memoizable = false;
        const [yes, no] = [build(node.yes, next), build(node.no, next)];
        return { op: "condition", index: node.index, next: yes, other: no };
      }
      default:
        if (node.type === "reference") program.memoizable = false;
        return { op: node.type, node, next } as Step;
    }
  }

  function repeat({ body, min, max, lazy }: Node & { type: "repeat" }, exit: Step): Step {
    const mayBeEmpty = max - min > 1 && widthOf(body)[0] === 0;
    const slot = mayBeEmpty ? program.slots++ : 0;
    if (mayBeEmpty) program.memoizable = false;

    /** One more round, which leads to `after` or, if that is unset, back to itself. */
    function optional(after?: Step): Step {
      const entry = fork(exit, exit);
      const next = after ?? entry;
      entry[lazy ? "other" : "next"] = mayBeEmpty
        ? { op: "save", slot, next: build(body, { op: "progress", slot, next, other: exit }) }
        : build(body, next);
      return entry;
    }

    let step = max === Infinity ? optional() : exit;
    for (let round = min; round < max && max < Infinity; round++) step = optional(step);
    for (let round = 0; round < min; round++) step = build(body, step);
    return step;
  }

  const first = build(tree, MATCH);
  return { source, first, size, ...program };
}
