import assert from "node:assert/strict";
import { BootText, isOfNewBoot } from "./boot_text.ts";
import { weigh } from "./doubts.ts";

/**
 * Plays entries 20 ms apart: text, `>` for a write, `?` for a claim that the latest text meets, and
 * `!` for a restart. Looks are `lookMs` apart. Gives the claim that asks for each restart.
 */
function claims(script: string[], { hearsBoot = true, lookMs = 1000 } = {}) {
  const text = new BootText();
  const restarts = [];
  let at = 0;
  if (hearsBoot) text.booted(0);
  for (const [index, entry] of script.entries()) {
    const time = 1000 + 20 * index;
    const after = time - time % lookMs;
    if (entry === "!") restarts.push({ after, by: after + lookMs });
    else if (entry === ">") text.wrote(at, time);
    else if (entry.startsWith("?")) text.met(at - 1, time, entry === "?answer");
    else {
      text.hear(at, new TextEncoder().encode(entry), time);
      at += entry.length;
    }
  }
  return text.claimsOn(restarts);
}

const asked = (script: string[], options = {}) => claims(script, options).map(Boolean);

const BOOT = ["boot ", "v1\r\n", "?"];

Deno.test("a claim on the new boot's text asks for a restart", () => {
  assert.deepEqual(asked([...BOOT, ">", "!", "boot v2\r\n", "?"]), [true]);
  assert.deepEqual(asked([...BOOT, ">", "rebooti", "!", "\xff", "boot v1\n", "?answer"]), [true]);
  assert.deepEqual(asked([...BOOT, ">", "!", "boot v1\n", "cause: software\n", "?"]), [true]);
  const again = [">", "!", "boot v1\n", "?"];
  assert.deepEqual(asked([...BOOT, ...again, ...again]), [true, true]);
});

Deno.test("the old boot's text, an answer and a heartbeat ask for none", () => {
  assert.deepEqual(asked([...BOOT, "!", "boot v1\n"]), [false]);
  assert.deepEqual(asked([...BOOT, ">", "OK\n", "?", "!", "boot v1\n"]), [false]);
  assert.deepEqual(asked([...BOOT, ">", "!", "boot v1\n", ">", "pong\n", "?"]), [false]);
  for (const cutOff of ["OK", "OK\r"]) {
    assert.deepEqual(asked([...BOOT, ">", cutOff, "?answer", "!", "boot v1\n"]), [false]);
  }
  const beats = ["T=21\n", "?", "T=22\n", "T=22\n", "T=23\n"];
  assert.deepEqual(asked([...BOOT, ">", "!", "boot v1\n", ...beats]), [false]);
});

Deno.test("one claim asks for one restart", () => {
  const boot = ["!", "boot v1\n"];
  assert.deepEqual(asked([...BOOT, ">", ...boot, "?", ...boot, ...boot]), [true, false, false]);
  assert.deepEqual(asked([...BOOT, ">", ...boot, ...boot, "?"]), [false, true]);
});

Deno.test("where no boot was heard, the looks tell what came after a restart", () => {
  const options = { hearsBoot: false, lookMs: 10 };
  assert.deepEqual(asked([">", "!", "boot\n", "?"], options), [true]);
  assert.deepEqual(asked([">", "OK\n", "?", "!", "boot\n"], options), [false]);
  assert.deepEqual(asked([">", "!", "boot\n", ">", "pong\n", "?"], options), [false]);
});

Deno.test("a line that came close to a restart is judged by another boot's text", () => {
  const judged = (script: string[], boot = ["boot v#", "ready"]) =>
    isOfNewBoot(claims(script, { hearsBoot: false })[0].doubts[0], boot);
  const boot = ["!", "boot v1\n", "ready\n"];
  assert.equal(judged([">", "OK\n", ...boot, "?"]), true);
  assert.equal(judged([">", "!", "boot v1\n", "?answer"]), true);
  assert.equal(judged([">", "OK\n", "?", ...boot]), false);
  assert.equal(judged([">", "OK", "?", ...boot]), false);
  assert.equal(judged([">", "OK", "!", "boot", "?", " v1\n"]), true);
  assert.equal(judged([">", "ready\n", "?", "!", "boot v1\n"]), false);
  assert.equal(judged([">", ...boot, ">", "pong\n", "?"]), false);
  assert.equal(judged([">", "OK\n", "?", "!"], []), false);
  assert.equal(judged([">", "!", "boot loader\n", "?"]), undefined);
});

Deno.test("a line is doubted however late it comes", () => {
  for (const hearsBoot of [false, true]) {
    const script = [...hearsBoot ? BOOT : [], ">", "!", ...Array(500).fill(""), "saved\n", "?"];
    const { doubts: [doubt] } = claims(script, { hearsBoot })[0];
    assert.ok(doubt.lateMs > 9000);
    assert.notEqual(isOfNewBoot(doubt, ["boot v#"]), true);
  }
});

Deno.test("a late first line of an earlier boot is not taken for the restart's", () => {
  const late = [">", "!", "boot v1\n", "saved\n", "?", "boot v1\n"];
  const cases = [[BOOT, true], [["old firmware\n"], true], [[], false]] as const;
  for (const [before, hearsBoot] of cases) {
    const { doubts: [doubt] } = claims([...before, ...late], { hearsBoot })[0];
    assert.equal(isOfNewBoot(doubt, ["boot v#"]), false);
    assert.equal(isOfNewBoot(doubt, ["boot v#", "saved"]), true);
    assert.equal(isOfNewBoot(doubt, ["boot v#", "boot v#"]), true);
  }
  const isSure = (script: string[]) => claims(script).every(({ doubts }) => doubts.length === 0);
  assert.ok(isSure([...BOOT, "boot v1\n", ...Array(50).fill(""), ...late]));
});

Deno.test("the old boot's last answer takes no restart from the claim on the new boot", () => {
  function isAsked(script: string[]) {
    const restarts = claims(script, { hearsBoot: false })
      .map(({ doubts }) => ({ doubts: doubts.map((it) => ({ ...it, port: { name: "uart" } })) }));
    const { unasked, unknown } = weigh(restarts, new Map([["uart", ["boot v#"]]]));
    assert.deepEqual(unknown, []);
    return !unasked;
  }
  const [ping, reboot] = [[">", "pong\n", "?answer"], [">", "!", "boot v1\n"]];
  assert.equal(isAsked([...ping, ...reboot, "?"]), true);
  assert.equal(isAsked([...ping, ...ping, ...reboot, "?", ...ping]), true);
  assert.equal(isAsked([...ping, ...reboot, "?", ...reboot, "?"]), true);
  assert.equal(isAsked([...ping, ...reboot, ...ping]), false);
  assert.equal(isAsked([...ping, ...reboot, "?", ...reboot]), false);
  assert.equal(isAsked([...ping, ...reboot, ...reboot, "?"]), false);
});

Deno.test("an answer that reads as a boot's first line asks for no restart", () => {
  function judged(boot: string[], script: string[], hearsBoot: boolean, lookMs = 1000) {
    const [claim] = claims([...hearsBoot ? boot : [], ...script], { hearsBoot, lookMs });
    if (!claim?.doubts.length) return !!claim;
    return isOfNewBoot(claim.doubts[0], boot.map((it) => it.trim()));
  }
  const version = [">", "app\n", "?answer"];
  for (const hearsBoot of [true, false]) {
    const boot = ["app\n", "ready\n"];
    assert.equal(judged(boot, [...version, ">", "!", ...boot], hearsBoot), false);
    assert.equal(judged(boot, [...version, "!", ...boot], hearsBoot), false);
    assert.equal(judged(boot, [">", "!", "app\n", "?", "ready\n", ...version], hearsBoot), true);
    // Where the boot says no more, only a look between the two can tell.
    const [asked, unasked] = [[">", "!", "app\n", "?", ...version], [
      ...version,
      ">",
      "!",
      "app\n",
    ]];
    assert.equal(judged(["app\n"], unasked, hearsBoot), undefined);
    assert.equal(judged(["app\n"], unasked, hearsBoot, 10), false);
    assert.equal(judged(["app\n"], asked, hearsBoot, 10), true);
  }
});

Deno.test("an answer seems to begin a boot if it ends in the first line, whatever its numbers", () => {
  const text = new BootText();
  const seems = (line: string) => text.seemsToBegin(new TextEncoder().encode(line));
  text.booted(0);
  text.hear(0, new TextEncoder().encode("app 1.2\r\n"), 0);
  assert.equal(seems("app 1.2\r\n"), false, "nothing was asked yet");
  text.wrote(9, 10);
  const lines = ["app 1.2\r\n", "> app 1.30", "app 1.2 is fine\n", "pong\n"];
  assert.deepEqual(lines.map(seems), [true, true, false, false]);
});
