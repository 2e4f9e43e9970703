/** A pseudo-terminal, which libserialport refuses. It has no rate, framing or modem lines. */
import type { PortConfig } from "../../core/bench/schema/port.ts";
import { Descriptor } from "../../ffi/descriptor.ts";
import { makeRaw, setFlowControl } from "../../ffi/tty.ts";
import { claim } from "./holders.ts";
import { type Link, type Receive, unserved } from "./link.ts";
import { polledLink } from "./polled_link.ts";

export async function openPty(path: string, config: PortConfig, receive: Receive): Promise<Link> {
  if (config.flow_control === "rts_cts") {
    throw unserved(path, "`flow_control: rts_cts`", "a pty has no such lines");
  }
  const tty = Descriptor.open(path);
  try {
    claim(path, tty.fd);
    makeRaw(tty.fd);
    setFlowControl(tty.fd, config.flow_control);
  } catch (error) {
    await tty.close();
    throw error;
  }
  const device = {
    read(buffer: Uint8Array): number {
      const count = tty.read(buffer);
      if (count === 0) throw new Error("Its far end was closed");
      return count ?? 0;
    },
    write: tty.write.bind(tty),
    ready: tty.ready.bind(tty),
    close: tty.close.bind(tty),
  };
  return polledLink(device, { transport: "pty", path }, receive);
}
