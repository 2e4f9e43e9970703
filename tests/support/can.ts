/** Benches and steps for a CAN bus named `bus`. */
import { type Bench, merge } from "./benches.ts";
import { repoPath } from "./paths.ts";

export function busBench(entry: Bench): Bench {
  const bus = merge({ permissions: { allow_write: true } }, entry);
  return { version: 2, can_buses: { bus } };
}

/** The bridge's node answers each frame from the next identifier. */
export function bridgeBench(entry: Bench = {}): Bench {
  const executable = repoPath("tests/rigs/can/bridge.py");
  return busBench({ adapter: "process", channel: "good", executable, ...entry });
}

export const can = {
  open: (keys = {}) => ({ action: "can_open", device: "bus", ...keys }),
  send: (keys: object) => ({ action: "can_send", device: "bus", ...keys }),
  read: (keys = {}) => ({ action: "can_read", device: "bus", ...keys }),
  expect: (comparator: object, keys = {}) => can.read({ comparator, timeout_s: 60, ...keys }),
};
