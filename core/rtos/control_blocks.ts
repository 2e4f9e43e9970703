/** The saved stack pointers of a kernel's tasks, found by the types of the program's variables. */
import type { Type } from "../firmware/dwarf/types.ts";
import { isSetAtStartUp } from "../firmware/start_up.ts";
import type { Ram } from "./kernel.ts";
import { RamObject } from "./object.ts";

/** As `tx_thread_stack_ptr`, `OSTCBStkPtr`, `pxTopOfStack` or `ctx.sp`. An allocator has none. */
const STACK_POINTER =
  /(\b|_)([mp]?sp|r13|regs|pstack|ta?sk_stack)$|st(ac)?k_?(cur_)?(pt|ptr|pointer)$|top_?of_?stack$/i;

/** A block that only a variable points to may have been allocated, and be no task yet. */
type Place = "variable" | "handle" | "linked";

/** Their addresses. Only pointers to what `isInUse` are followed. */
export async function savedStackPointers(
  { memory, program }: Ram,
  isInUse: (address: number) => boolean,
): Promise<Set<number>> {
  const found = new Set<number>();
  const seen = new Set<string>();
  const queue: { object: RamObject; place: Place }[] = program.staticVariables().filter((it) =>
    isSetAtStartUp(program, it.address)
  )
    .map(({ name, address, type }) => ({
      object: new RamObject(name, address, type, memory),
      place: "variable",
    }));
  for (const { object, place } of queue) {
    const blocks = place === "handle" ? [] : object.find(isLinked);
    for (const { name, address } of blocks.flatMap((it) => it.find(isWord))) {
      if (STACK_POINTER.test(name.replace(/(\[\d+\])+$/, ""))) found.add(address);
    }
    for (const word of object.find(isWord)) {
      const { type } = word;
      const target = type.kind === "pointer" ? type.target() : undefined;
      const at = target?.kind === "record" ? await word.number() : undefined;
      const key = `${at} ${target?.name} ${place === "variable"}`;
      if (!at || !isInUse(at) || seen.has(key)) continue;
      seen.add(key);
      queue.push({
        object: new RamObject("", at, target!, memory),
        place: place === "variable" ? "handle" : "linked",
      });
    }
  }
  return found;
}

/** A kernel keeps its blocks in lists. A struct with no link may as well tell of a crash. */
function isLinked(block: Type): boolean {
  return block.kind === "record" &&
    block.members.some(({ type }) =>
      type.kind === "pointer" ? membersOf(type.target()) === membersOf(block) : isLinked(type)
    );
}

/** They tell a struct under any of its names. */
function membersOf(type?: Type): string | false {
  return type?.kind === "record" && type.members.map(({ name }) => name).join();
}

function isWord({ kind, size }: Type): boolean {
  return size === 4 && (kind === "pointer" || kind === "integer");
}
