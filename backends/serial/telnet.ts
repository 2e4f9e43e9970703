/** The framing of Telnet (RFC 854 and 855), in binary mode. */
export const [SE, SB, WILL, WONT, DO, DONT, IAC] = [240, 250, 251, 252, 253, 254, 255];

export interface TelnetListener {
  data(bytes: Uint8Array): void;
  negotiation(verb: number, option: number): void;
  /** The option's number, then its parameters. */
  subnegotiation(bytes: number[]): void;
}

/** Longer than any answer that we ask for. The rest is dropped. */
const MAX_SUBNEGOTIATION_BYTES = 256;

export function escape(bytes: Iterable<number>): number[] {
  return [...bytes].flatMap((byte) => byte === IAC ? [IAC, IAC] : byte);
}

export function subnegotiation(bytes: number[]): number[] {
  return [IAC, SB, ...escape(bytes), IAC, SE];
}

/** Gives a function to feed with received bytes, however they are split. */
export function telnetDecoder(listener: TelnetListener): (bytes: Uint8Array) => void {
  let afterIac = false;
  let verb: number | undefined;
  let parameters: number[] | undefined;
  return (bytes) => {
    const data = new Uint8Array(bytes.length);
    let length = 0;
    for (const byte of bytes) {
      if (verb !== undefined) {
        listener.negotiation(verb, byte);
        verb = undefined;
      } else if (afterIac === (byte === IAC)) {
        afterIac = false;
        if (!parameters) data[length++] = byte;
        else if (parameters.length < MAX_SUBNEGOTIATION_BYTES) parameters.push(byte);
      } else {
        afterIac = byte === IAC;
        if (byte === SB) parameters = [];
        else if (byte >= WILL && byte <= DONT) verb = byte;
        else if (byte === SE && parameters) {
          listener.subnegotiation(parameters);
          parameters = undefined;
        }
      }
    }
    if (length > 0) listener.data(data.subarray(0, length));
  };
}
