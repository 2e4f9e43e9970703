/** From a plan's `cases` to one case for each of them, or for each of its rows. */
import type { PlanSettings } from "../actions/plan_state.ts";
import { HiltError } from "../errors.ts";
import type { PlannedCase } from "../record/events.ts";
import { clip } from "../text.ts";
import { isMapping } from "../yaml/document.ts";
import { hasRoomFor, leastStepsIn, parseSteps } from "./parse_steps.ts";
import { caseSchema, eachSchema, MAX_CASES } from "./plan_schema.ts";
import { type Site, split } from "./site.ts";
import type { Step } from "./step.ts";
import { type Bound, fixed } from "./values/scope.ts";
import { templatesIn } from "./values/template.ts";

export interface Case extends PlannedCase {
  allow?: PlanSettings["allow"];
  steps: Step[];
  /** It has the unknown names of its steps. */
  site: Site;
}

/** What a plan's cases take from it. */
export type Marks = Pick<PlannedCase, "tags" | "skip" | "xfail">;

interface Row {
  place: string;
  value: Bound | undefined;
}

const headSchema = caseSchema.omit({ each: true, steps: true });

export async function parseCases(list: unknown, site: Site, plan: Marks): Promise<Case[]> {
  if (!Array.isArray(list) || list.length > MAX_CASES) return [];
  const sizes = leastStepsIn(list.map((value) => isMapping(value) && value.steps), site);
  if (!hasRoomFor(sizes.reduce((sum, size) => sum + size, 0), site)) return [];
  const cases = new Map<string, Case>();
  for (const [index, value] of list.entries()) {
    const own = site.into(index);
    if (!isMapping(value)) {
      own.refuse("A case must be a mapping with a `name` and `steps`.");
      continue;
    }
    const rows = value.each === undefined ? [undefined] : await rowsOf(value, own.into("each"));
    if (cases.size + rows.length > MAX_CASES) {
      own.refuse(`With its rows, the plan has more than the limit of ${MAX_CASES} cases.`);
      break;
    }
    if (!hasRoomFor(rows.length * sizes[index], own)) break;
    const uses = new Map<string, number>();
    for (const row of rows) {
      const parsed = await parseCase(value, own, row, plan);
      const use = (uses.get(parsed.name) ?? 0) + 1;
      uses.set(parsed.name, use);
      // History, JUnit and --case know a case by its name.
      const name = use > 1 ? `${parsed.name} #${use}` : parsed.name;
      if (cases.has(name)) own.into("name").refuse(`Two cases are named "${clip(name, 60)}".`);
      else cases.set(name, { ...parsed, name });
    }
  }
  return [...cases.values()];
}

async function parseCase(
  keys: Record<string, unknown>,
  outer: Site,
  row: Row | undefined,
  plan: Marks,
): Promise<Case> {
  const scope = outer.scope.apart().with(row ? [["row", row.value]] : []);
  const site = outer.but({ scope, unknown: [], row: row?.place });
  const [{ steps }, rest] = split(keys, ["steps", "each"]);
  const head = await outer.but({ scope, row: site.row }).fill(rest, headSchema, ["steps", "each"]);
  site.validateKey("steps", steps, caseSchema.shape.steps);
  return {
    ...head,
    name: head?.name ?? `line ${site.line}`,
    line: site.line,
    row: row?.place,
    tags: [...new Set([...plan.tags, ...head?.tags ?? []])],
    // An empty cell of a table marks nothing.
    skip: head?.skip || plan.skip,
    xfail: head?.xfail || plan.xfail,
    steps: await parseSteps(steps, site.into("steps")),
    site,
  };
}

async function rowsOf(keys: Record<string, unknown>, site: Site): Promise<Row[]> {
  if (!Array.isArray(keys.each)) return await rowsOfTable(keys, site) ?? [];
  const rows: Row[] = [];
  for (const [index, data] of (site.validate(keys.each, eachSchema.list) ?? []).entries()) {
    const own = site.into(index);
    rows.push({ place: `${own.yaml.path}:${own.line}`, value: await own.valueOf(data) });
  }
  return rows;
}

async function rowsOfTable(keys: Record<string, unknown>, site: Site): Promise<Row[] | undefined> {
  if (!isMapping(keys.each)) return site.refuse("`each` must be a list of mappings, or `{csv}`.");
  const { csv, decimal } = await site.fill(keys.each, eachSchema.table) ?? {};
  const file = csv && await site.into("csv").attempt(() => site.shared.read(csv, "rows"));
  if (!file) return;
  const { readTable } = await import("./values/table.ts");
  try {
    return readTable(file.bytes, { wanted: columnsIn(keys), maxRows: MAX_CASES, decimal })
      .map(({ line, row }) => ({ place: `${file.path}:${line}`, value: fixed(row) }));
  } catch (error) {
    if (!(error instanceof HiltError)) throw error;
    const { message: summary, facts: { line = 1 } } = error;
    site.report({ summary, path: file.path, line, column: 1 });
  }
}

/** The columns that a case's own expressions name. */
function columnsIn(keys: Record<string, unknown>): string[] {
  const expressions = [...templatesIn(keys)]
    .flatMap(([, text]) => text.split("${{").slice(1).map((part) => part.split("}}")[0]));
  const claims = JSON.stringify(keys, (_, part) => typeof part === "bigint" ? 0 : part)
    .match(/"that":"(?:[^"\\]|\\.)*"/g) ?? [];
  const found = [...expressions, ...claims].join(" ").matchAll(/(?<!has\()\brow\.(\w+)/g);
  return [...new Set(Array.from(found, ([, name]) => name))];
}
