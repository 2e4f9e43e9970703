/** Waiting on a port that libserialport has opened. */
import type { Descriptor, Direction } from "../../ffi/descriptor.ts";
import { checked, pointerFrom, sp } from "../../ffi/serialport.ts";

export type Waits = Pick<Descriptor, "ready" | "close">;

const SP_EVENTS = { read: 1, write: 2 };
/** The library's wait ends on an event but cannot be cancelled, so this bounds a close. */
const SLICE_MS = 50;

/** For macOS and Windows. `release` runs once no wait uses the port. */
export function libraryWaits(port: bigint, release: () => Promise<void>): Waits {
  const pending = new Set<Promise<number>>();
  let closed: Promise<void> | undefined;
  return {
    async ready(direction: Direction, signal?: AbortSignal): Promise<boolean> {
      if (closed || signal?.aborted) return false;
      const events = pointerFrom(sp.sp_new_event_set);
      checked(sp.sp_add_port_events(events, port, SP_EVENTS[direction]));
      const wait = sp.sp_wait(events, SLICE_MS);
      pending.add(wait);
      const result = await wait;
      pending.delete(wait);
      sp.sp_free_event_set(events);
      if (result < 0) throw new Error("Waiting for the port failed");
      return !closed && !signal?.aborted;
    },
    close: () => closed ??= Promise.all(pending).then(release),
  };
}
