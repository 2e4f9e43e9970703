/** Raw CAN sockets, and a link's settings. The layouts are those of 64-bit little-endian Linux. */
import { Descriptor } from "./descriptor.ts";
import { bindLinux, check, cString, Errno, lastErrno, SystemError } from "./system.ts";

const libc = bindLinux({
  bind: { parameters: ["i32", "buffer", "u32"], result: "i32" },
  getsockopt: { parameters: ["i32", "i32", "i32", "buffer", "buffer"], result: "i32" },
  if_nametoindex: { parameters: ["buffer"], result: "u32" },
  /** With a length of 0 it only returns its first argument: the way to a buffer's address. */
  memmove: { parameters: ["buffer", "buffer", "usize"], result: "usize" },
  recvmsg: { parameters: ["i32", "buffer", "i32"], result: "i32" },
  setsockopt: { parameters: ["i32", "i32", "i32", "buffer", "u32"], result: "i32" },
  socket: { parameters: ["i32", "i32", "i32"], result: "i32" },
});

const [AF_NETLINK, AF_CAN, NETLINK_ROUTE, CAN_RAW] = [16, 29, 0, 1];
const [SOCK_RAW, SOCK_NONBLOCK, SOCK_CLOEXEC, MSG_CONFIRM] = [3, 0o4000, 0o2000000, 0x800];
const [SOL_SOCKET, SO_RCVBUF, SO_MEMINFO, SK_MEMINFO_DROPS] = [1, 8, 55, 8];
const [SOL_CAN_RAW, CAN_RAW_ERR_FILTER, CAN_RAW_RECV_OWN_MSGS, CAN_RAW_FD_FRAMES] = [101, 2, 4, 5];
const [RTM_NEWLINK, RTM_GETLINK, NLM_F_REQUEST, ARPHRD_CAN, IFF_UP] = [16, 18, 1, 280, 1];
const [IFLA_MTU, IFLA_LINKINFO, IFLA_INFO_KIND, IFLA_INFO_DATA] = [4, 18, 1, 2];
const IFLA_CAN = { BITTIMING: 1, STATE: 4, CTRLMODE: 5, RESTART_MS: 6, DATA_BITTIMING: 9 };
const [CAN_STATE_BUS_OFF, CAN_CTRLMODE_LOOPBACK, CAN_CTRLMODE_LISTENONLY] = [3, 1, 2];

/** The sizes of `struct can_frame` and `struct canfd_frame`. */
export const [CAN_MTU, CANFD_MTU] = [16, 72];

function openSocket(family: number, protocol: number): Descriptor {
  const type = SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC;
  return new Descriptor(check(libc.socket(family, type, protocol)));
}

function addressOf(buffer: BufferSource): bigint {
  return libc.memmove(buffer, buffer, 0n);
}

/** Hears classic, FD and error frames, and its own frames once they are on the wire. */
export class CanSocket {
  readonly descriptor: Descriptor = openSocket(AF_CAN, CAN_RAW);
  readonly #frame = new Uint8Array(new ArrayBuffer(CANFD_MTU));
  readonly #iovec = new BigUint64Array(new ArrayBuffer(16));
  readonly #msghdr = new BigUint64Array(new ArrayBuffer(56));

  constructor(index: number) {
    const { fd } = this.descriptor;
    const set = (level: number, option: number, value: number): number =>
      check(libc.setsockopt(fd, level, option, Int32Array.of(value), 4));
    try {
      // The kernel lowers this to net.core.rmem_max.
      set(SOL_SOCKET, SO_RCVBUF, 8 << 20);
      set(SOL_CAN_RAW, CAN_RAW_FD_FRAMES, 1);
      set(SOL_CAN_RAW, CAN_RAW_RECV_OWN_MSGS, 1);
      set(SOL_CAN_RAW, CAN_RAW_ERR_FILTER, 0x1fff_ffff);
      check(libc.bind(fd, Int32Array.of(AF_CAN, index, 0, 0, 0, 0), 24));
    } catch (error) {
      this.descriptor.close();
      throw error;
    }
    this.#iovec.set([addressOf(this.#frame), BigInt(CANFD_MTU)]);
    this.#msghdr.set([addressOf(this.#iovec), 1n], 2);
  }

  /** The next frame's struct, which lasts until the next call, or undefined if there is none. */
  receive(): { bytes: Uint8Array; own: boolean } | undefined {
    const size = libc.recvmsg(this.descriptor.fd, this.#msghdr, 0);
    if (size >= 0) {
      const own = (this.#msghdr[6] & BigInt(MSG_CONFIRM)) !== 0n;
      return { bytes: this.#frame.subarray(0, size), own };
    }
    const errno = lastErrno();
    if (errno !== Errno.EAGAIN) throw new SystemError(errno);
  }

  /** How many frames the kernel has dropped because this socket's queue was full. */
  drops(): number {
    const info = new Uint32Array(SK_MEMINFO_DROPS + 1);
    const size = Uint32Array.of(info.byteLength);
    check(libc.getsockopt(this.descriptor.fd, SOL_SOCKET, SO_MEMINFO, info, size));
    return info[SK_MEMINFO_DROPS];
  }
}

/** A setting is undefined where the link has none, as on vcan. */
export interface Link {
  index: number;
  isCan: boolean;
  up: boolean;
  /** `can` for a controller, `vcan` for a virtual bus. */
  kind: string;
  fd: boolean;
  bitrate?: number;
  dataBitrate?: number;
  listenOnly?: boolean;
  loopback?: boolean;
  busOff: boolean;
  restartsItself: boolean;
}

/** Asks over rtnetlink, because sysfs has neither bit rate nor mode. */
export async function readLink(name: string): Promise<Link | undefined> {
  const index = libc.if_nametoindex(cString(name));
  if (index === 0) return undefined;
  const socket = openSocket(AF_NETLINK, NETLINK_ROUTE);
  const buffer = new Uint8Array(32_768);
  let reply: Uint8Array;
  try {
    const request = Uint32Array.of(32, RTM_GETLINK | NLM_F_REQUEST << 16, 1, 0, 0, index, 0, 0);
    socket.write(new Uint8Array(request.buffer));
    // The kernel answers within the write.
    reply = buffer.subarray(0, socket.read(buffer) ?? 0);
  } finally {
    await socket.close();
  }
  if (reply.length < 32 || viewOf(reply).getUint16(4, true) !== RTM_NEWLINK) return undefined;

  const link = attributesOf(reply.subarray(32));
  const info = attributesOf(link.get(IFLA_LINKINFO));
  const kind = new TextDecoder().decode(info.get(IFLA_INFO_KIND)?.subarray(0, -1));
  const can = attributesOf(kind === "can" ? info.get(IFLA_INFO_DATA) : undefined);
  const mode = wordOf(can.get(IFLA_CAN.CTRLMODE), 4);
  return {
    index,
    isCan: viewOf(reply).getUint16(18, true) === ARPHRD_CAN,
    up: (wordOf(reply, 24)! & IFF_UP) !== 0,
    kind,
    fd: (wordOf(link.get(IFLA_MTU)) ?? 0) >= CANFD_MTU,
    bitrate: wordOf(can.get(IFLA_CAN.BITTIMING)),
    dataBitrate: wordOf(can.get(IFLA_CAN.DATA_BITTIMING)),
    listenOnly: mode === undefined ? mode : (mode & CAN_CTRLMODE_LISTENONLY) !== 0,
    loopback: mode === undefined ? mode : (mode & CAN_CTRLMODE_LOOPBACK) !== 0,
    busOff: wordOf(can.get(IFLA_CAN.STATE)) === CAN_STATE_BUS_OFF,
    restartsItself: Boolean(wordOf(can.get(IFLA_CAN.RESTART_MS))),
  };
}

function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

function wordOf(bytes: Uint8Array | undefined, at: number = 0): number | undefined {
  return bytes && viewOf(bytes).getUint32(at, true);
}

function attributesOf(bytes: Uint8Array = new Uint8Array()): Map<number, Uint8Array> {
  const found = new Map<number, Uint8Array>();
  const view = viewOf(bytes);
  for (let at = 0; at + 4 <= bytes.length;) {
    const length = Math.max(4, view.getUint16(at, true));
    found.set(view.getUint16(at + 2, true) & 0x3fff, bytes.subarray(at + 4, at + length));
    at += (length + 3) & ~3;
  }
  return found;
}
