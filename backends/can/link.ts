/** Holds a SocketCAN link against its entry in the bench file. hilt never configures a link. */
import type { BusConfig } from "../../core/bench/schema/bus.ts";
import { type Facts, HiltError } from "../../core/errors.ts";
import { type Link, readLink } from "../../ffi/socketcan.ts";

/** A controller's clock often cannot make a rate exactly. */
const RATE_TOLERANCE = 0.01;

export async function usableLink(config: BusConfig): Promise<Link> {
  const { channel, fd, listen_only } = config;
  const link = await readLink(channel);
  if (!link?.isCan) {
    throw new HiltError("can_interface_not_found", `There is no CAN interface "${channel}".`);
  }
  const advice = { next_step: `Have the operator run: ${setupCommand(config, link)}` };
  if (!link.up) throw new HiltError("can_adapter_open_failed", `${channel} is down.`, advice);
  if (listen_only && link.listenOnly === undefined) {
    const summary = `${channel} has no controller, so the kernel cannot confirm listen-only mode.`;
    throw new HiltError("can_listen_only_unsupported", summary);
  }
  if (listen_only && !link.listenOnly) {
    const summary = `The kernel says that ${channel} is not in listen-only mode.`;
    throw new HiltError("can_listen_only_unconfirmed", summary, advice);
  }
  if (fd && !link.fd) {
    throw new HiltError("can_adapter_open_failed", `${channel} is not set up for CAN FD.`, advice);
  }
  if (link.busOff) throw new HiltError("can_bus_off", `${channel} is bus-off.`);
  return link;
}

export function linkFacts({ channel, bitrate, data_bitrate }: BusConfig, link: Link): Facts {
  const rates = [
    ["bitrate", bitrate, link.bitrate],
    ["data_bitrate", data_bitrate, link.dataBitrate],
  ] as const;
  const warnings = rates
    .filter(([, wanted, found]) => wanted && found && Math.abs(found / wanted - 1) > RATE_TOLERANCE)
    .map(([key, wanted, found]) => `${channel} has ${key} ${found}; the bench file has ${wanted}.`);
  if (link.loopback) warnings.push(`${channel} is in loopback mode: it may not reach the wire.`);
  return {
    bitrate: link.bitrate,
    data_bitrate: link.dataBitrate,
    listen_only: link.listenOnly,
    ...(warnings.length > 0 && { warnings }),
  };
}

export function setupCommand(config: BusConfig, { kind }: Link): string {
  const { channel, bitrate, data_bitrate, fd, listen_only } = config;
  const settings = kind !== "can" ? (fd ? " mtu 72" : "") : ` type can bitrate ${bitrate}` +
    (fd ? ` dbitrate ${data_bitrate ?? bitrate} fd on` : "") +
    ` listen-only ${listen_only ? "on" : "off"}`;
  return `ip link set ${channel} down && ip link set ${channel} up${settings}`;
}
