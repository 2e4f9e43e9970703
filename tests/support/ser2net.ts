import { existsSync } from "node:fs";
import { eventually } from "./eventually.ts";
import { spawn } from "./process.ts";
import { tempFolder } from "./temp.ts";

/** The real ser2net in front of `device`, reached on a loopback port. */
export async function ser2net(
  device: string,
  protocol = "telnet(rfc2217)",
): Promise<AsyncDisposable & { url: string }> {
  await using stack = new AsyncDisposableStack();
  // It cannot listen on TCP where loopback is the only network, so socat does.
  const socket = stack.use(await tempFolder()).path("socket");
  const yaml = `connection: &board#  accepter: ${protocol},unix,${socket}#` +
    `  connector: serialdev,${device},9600n81,local`;
  // -n stays in the foreground, and -u makes no lock file.
  stack.use(spawn("/usr/sbin/ser2net", ["-n", "-u", "-Y", yaml]));
  await eventually(() => existsSync(socket));
  const listen = "TCP4-LISTEN:0,bind=127.0.0.1,nodelay,fork";
  const relay = stack.use(spawn("socat", ["-d", "-d", "-s", listen, `UNIX-CONNECT:${socket}`]));
  const announced = /listening on AF=2 (127\.0\.0\.1:\d+)\n/;
  await relay.waitFor(announced);
  const owned = stack.move();
  return {
    url: `rfc2217://${relay.stderr.match(announced)![1]}`,
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}
