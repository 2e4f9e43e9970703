/** Runs tests as root inside the guest kernel of tests/rigs/linux. */
import assert from "node:assert/strict";
import { repoPath } from "./paths.ts";
import { run, sh } from "./process.ts";

export interface GuestOptions {
  /** FTDI adapters by serial number. Each is wired to a listening unix socket, or to "echo". */
  serial?: Record<string, string>;
  /** Adds vcan0, which is up, and can0 and can1 on one bus, which are down. */
  can?: boolean;
  env?: Record<string, string>;
}

const LIMIT_S = 1500;

/**
 * Boots once, runs the `Deno.test`s of `file` there, and reports each as a step of `t`. The file
 * must not end in _test.ts. Its workspaces run the bundle, since the source is too slow to emulate.
 * $GUEST_FILTER selects tests by name.
 */
export async function testInGuest(
  t: Deno.TestContext,
  file: string,
  { serial = {}, can, env }: GuestOptions = {},
): Promise<void> {
  const [deno, cwd, filter] = [Deno.execPath(), repoPath(), Deno.env.get("GUEST_FILTER")];
  if (!Deno.env.has("HILT_BIN")) await sh(repoPath("scripts/build"));
  await sh(deno, ["cache", "--quiet", file], { cwd });
  const variables = {
    HILT_BIN: await Deno.realPath(Deno.env.get("HILT_BIN") ?? repoPath("scripts/hilt")),
    DENO_DIR: JSON.parse(await sh(deno, ["info", "--json"])).denoDir,
    DENO_NO_UPDATE_CHECK: "1",
    NO_COLOR: "1",
    ...env,
  };
  const options = (flag: string, values: object): string[] =>
    Object.entries(values).flatMap(([name, value]) => [flag, `${name}=${value}`]);
  const { code, stdout, output } = await run(repoPath("tests/rigs/linux/guest-run.sh"), [
    ...options("--serial", serial),
    ...options("--env", variables),
    ...can ? ["--can"] : [],
    ...["--timeout", String(LIMIT_S), "--", deno, "test", "-A", "--no-check", file],
    ...filter ? ["--filter", filter] : [],
  ], { cwd, timeoutMs: (LIMIT_S + 30) * 1000 });

  const results = stdout.replace(/'.+' has been running for over .+\n/g, "");
  const passed = [...results.matchAll(/^(.+) \.\.\. ok (\(.+\))$/gm)];
  // A step shows the guest's time beside its own, which is none.
  for (const [, name, time] of passed) await t.step(`${name} ${time}`, () => {});
  assert.equal(code, 0, output);
  assert.ok(passed.length > 0, output);
}
