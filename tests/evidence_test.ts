import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { sha256 } from "../core/digest.ts";
import { entriesIn } from "../core/paths.ts";
import { sealOf } from "../core/review/export/manifest.ts";
import { verifyEvidence } from "../core/review/export/verify.ts";
import { workspace } from "./support/mod.ts";
import { edited, runOne } from "./support/repair.ts";
import { twoPorts } from "./support/two_ports.ts";

Deno.test("an export verifies without a bench, and fails on any change", async () => {
  await using rig = await twoPorts();
  const { ws } = rig;
  const { run, dir } = await runOne(ws, await rig.plan("red", "a", 0.1));
  const made = await ws.hilt("evidence", "export", run.slice(-6), "--out", "out", "--json");
  const out = ws.path("out");
  await using elsewhere = await workspace();
  const verify = (...more) => elsewhere.hilt("evidence", "verify", out, ...more);
  assert.match((await verify("--sha256", made.json.manifest_sha256)).stdout, /✓.*failed +red/s);
  assert.equal((await verify("--sha256", "0".repeat(64))).code, 1);
  {
    using _ = edited(`${out}/runs/${run}/plan.yaml`, "OK", "OJ");
    const { code, stdout } = await verify();
    assert.equal(code, 1);
    assert.match(stdout, /plan\.yaml has changed/);
  }

  for (const { path } of entriesIn(out)) {
    const bytes = Deno.readFileSync(`${out}/${path}`);
    for (const at of [0, bytes.length >> 1, bytes.length - 1]) {
      Deno.writeFileSync(`${out}/${path}`, bytes.with(at, bytes[at] ^ 1));
      assert.throws(() => verifyEvidence(out), { type: "evidence_mismatch" }, path);
    }
    Deno.writeFileSync(`${out}/${path}`, bytes);
  }

  for (const name of ["manifest.json", "manifest.sha256", "manifest.dsse.json"]) {
    const { size } = Deno.statSync(`${out}/${name}`);
    Deno.truncateSync(`${out}/${name}`, 256 * 2 ** 20 + 1);
    const message = `${name} has 268435457 bytes; the limit is 268435456.`;
    assert.throws(() => verifyEvidence(out), { type: "evidence_mismatch", message });
    Deno.truncateSync(`${out}/${name}`, size);
  }

  const resealed = (from, to, expected) => {
    using _manifest = edited(`${out}/manifest.json`, from, to);
    const seal = sealOf(sha256(Deno.readFileSync(`${out}/manifest.json`)));
    using _seal = edited(`${out}/manifest.sha256`, /.*/s, seal);
    assert.throws(() => verifyEvidence(out), expected);
  };
  resealed('"failed"', '"passed"', /disagree/);
  resealed(/"failed"(.*"report_sha256": )"\w+"/s, '"interrupted"$1null', /disagree/);
  {
    const path = `${out}/runs/${run}/report.json`;
    const was = sha256(Deno.readFileSync(path));
    using _ = edited(path, "Step", "step");
    const both = `"sha256": "${sha256(Deno.readFileSync(path))}", "original_sha256": "${was}"`;
    resealed(`"sha256": "${was}"`, both, /disagree/);
  }
  Deno.writeTextFileSync(`${out}/runs/other`, "");
  resealed('"files": [', `$&{"path": "runs/other", "sha256": "${sha256("")}"},`, /of no run/);
  Deno.removeSync(`${out}/runs/other`);
  resealed(`runs/${run}/plan.yaml`, "../plans/red.yaml", /red\.yaml is missing/);

  const plan = `${out}/runs/${run}/plan.yaml`;
  Deno.renameSync(plan, `${out}/extra`);
  assert.throws(() => verifyEvidence(out), /plan\.yaml is missing\. extra is not in the manifest/);
  Deno.removeSync(`${out}/extra`);
  Deno.symlinkSync(ws.path("plans/red.yaml"), plan);
  assert.throws(() => verifyEvidence(out), /plan\.yaml is no regular file/);

  assert.equal((await ws.hilt("evidence", "export", run, "--out", "out")).code, 2);
  using _ = edited(`${dir}/report.json`, '"ok": false', '"ok": true');
  const refused = await ws.hilt("evidence", "export", run, "--out", "again", "--json");
  assert.equal(refused.json.error_type, "report_altered");
});

Deno.test("a redacted export keeps the failure, and no name in text or hex", async () => {
  const probe_id = "0670FF484957";
  await using rig = await twoPorts({ debuggers: { dut: { type: "openocd", probe_id } } });
  const { ws, a } = rig;
  ws.env.USER = "mallory";
  const plan = await ws.writePlan("p.yaml", {
    fail_on: ["E_LOCKED"],
    steps: [
      { action: "uart_open", device: "a" },
      { action: "uart_write", device: "a", text: "login mallory\n" },
      { action: "uart_expect", device: "a", text: "welcome", timeout_s: 60 },
    ],
  });
  const running = runOne(ws, plan);
  await a.play([{ await: "\n" }, { send: "MALL" }, { pause_ms: 100 }]);
  await a.send(`ORY ${probe_id.toLowerCase()} acme E_LOCKED\n`);
  const { run, dir, stateDir } = await running;
  const also = (...texts) =>
    ws.hilt("evidence", "export", run, "--out", "out", "--redact-also", ...texts);
  assert.equal((await also("")).code, 2);
  await also("acme");
  assert.equal(verifyEvidence(ws.path("out")).redacted, true);

  const folder = `out/runs/${run}`;
  const events = (await ws.read(`${folder}/events.jsonl`)).trim().split("\n").map(JSON.parse);
  const heard = events.filter(({ direction }) => direction === "rx").map(({ hex }) => hex).join("");
  assert.match(Buffer.from(heard, "hex").toString(), /^user1__ serial1_____ t1__ E_LOCKED/);
  const report = await ws.readJson(`${folder}/report.json`);
  assert.equal(report.error_type, "fail_on_matched");
  assert.match(report.summary, /E_LOCKED/);

  const names = ["mallory", "MALLORY", probe_id.toLowerCase(), ws.home, "acme"];
  for (const { path } of entriesIn(ws.path("out"))) {
    const text = await ws.read(`out/${path}`);
    for (const form of names.flatMap((name) => [name, Buffer.from(name).toString("hex")])) {
      assert.ok(!text.includes(form), `${path} has ${form}`);
    }
  }
  const file = (await ws.readJson("out/manifest.json")).files.find(({ path }) => /plan/.test(path));
  assert.equal(file.original_sha256, sha256(Deno.readFileSync(`${dir}/plan.yaml`)));
  assert.notEqual(file.original_sha256, file.sha256);
  assert.match(Deno.readTextFileSync(`${stateDir}/redactions.json`), /mallory/);
  assert.equal(Deno.statSync(`${stateDir}/redactions.json`).mode & 0o077, 0);

  await Deno.remove(ws.path("out"), { recursive: true });
  await also("a");
  assert.ok(entriesIn(ws.path(folder)).some(({ path }) => path === "t.uart.log"));
});
