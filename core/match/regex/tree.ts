import type { CharTest } from "./characters.ts";

/** `^`, `$`, the same two under `(?m)`, `\A` and `\Z`. */
export type Anchor = "start" | "end" | "line_start" | "line_end" | "text_start" | "text_end";

/** A parsed pattern, with its flags already applied. */
export type Node =
  | { type: "char"; test: CharTest; literal?: string }
  | { type: "sequence"; items: Node[] }
  | { type: "choice"; options: Node[] }
  | { type: "group"; index: number; body: Node }
  | { type: "repeat"; body: Node; min: number; max: number; lazy: boolean }
  | { type: "atomic"; body: Node }
  | { type: "look"; body: Node; negated: boolean; behind: number }
  | { type: "anchor"; anchor: Anchor }
  | { type: "boundary"; isWord: CharTest; negated: boolean }
  | { type: "reference"; index: number; group: Node; same(a: number, b: number): boolean }
  | { type: "condition"; index: number; yes: Node; no: Node };

/** The fewest and the most characters that a node can match. */
export function widthOf(node: Node): [min: number, max: number] {
  switch (node.type) {
    case "char":
      return [1, 1];
    case "sequence":
      return node.items.map(widthOf).reduce((a, b) => [a[0] + b[0], a[1] + b[1]], [0, 0]);
    case "choice":
      return node.options.map(widthOf)
        .reduce((a, b) => [Math.min(a[0], b[0]), Math.max(a[1], b[1])]);
    case "condition":
      return widthOf({ type: "choice", options: [node.yes, node.no] });
    case "group":
    case "atomic":
      return widthOf(node.body);
    case "reference":
      return groupWidths.get(node.group) ??
        groupWidths.set(node.group, widthOf(node.group)).get(node.group)!;
    case "repeat": {
      const [min, max] = widthOf(node.body);
      return [min * node.min, max && node.max && max * node.max];
    }
    default:
      return [0, 0];
  }
}

/** References to groups that hold references would otherwise take exponential time. */
const groupWidths = new WeakMap<Node, [number, number]>();

/** The text that every match spells out, with a NUL for each part that may vary. */
export function literalOf(node: Node): string {
  if (node.type === "char") return node.literal ?? "\0";
  if (node.type === "sequence") return node.items.map(literalOf).join("");
  if (node.type === "group" || node.type === "atomic") return literalOf(node.body);
  return widthOf(node)[1] === 0 ? "" : "\0";
}
