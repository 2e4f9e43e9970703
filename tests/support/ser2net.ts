import { eventually } from "./eventually.ts";
import { freePort } from "./open_port.ts";
import { spawn } from "./process.ts";

/** The real ser2net on a loopback port, in front of `device`. */
export async function ser2net(
  device: string,
  accepter = "telnet(rfc2217),tcp",
): Promise<AsyncDisposable & { url: string }> {
  const port = freePort();
  const yaml = `connection: &board#  accepter: ${accepter},127.0.0.1,${port}#` +
    `  connector: serialdev,${device},9600n81,local`;
  // -n stays in the foreground, and -u makes no lock file.
  const server = spawn("/usr/sbin/ser2net", ["-n", "-u", "-Y", yaml]);
  const listening = `0100007F:${port.toString(16).toUpperCase().padStart(4, "0")} 00000000:0000 0A`;
  await eventually(() => Deno.readTextFileSync("/proc/net/tcp").includes(listening));
  return {
    url: `rfc2217://127.0.0.1:${port}`,
    [Symbol.asyncDispose]: () => server[Symbol.asyncDispose](),
  };
}
