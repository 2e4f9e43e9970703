/** What a bench refuses its client, and a client its bench. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { sha256 } from "../../core/digest.ts";
import { filesIn, statOf } from "../../core/paths.ts";
import { connectMcp } from "../support/mcp.ts";
import { exampleFirmware, qemuBench, run, workspace } from "../support/mod.ts";
import { LAST_REPORT, offerOf, remote, UPLOADS } from "../support/remote.ts";
import { startSshd } from "../support/sshd.ts";

Deno.test("the bench's rules bind a client", async () => {
  await using lab = await remote();
  const { ws, bench } = lab;
  const refusal = async (...args: string[]) => {
    const { code, json, output } = await lab.hilt(...args);
    assert.equal(code, 2, output);
    return json.summary;
  };
  await ws.copy(exampleFirmware("fixed"), "elsewhere/a.elf");
  assert.match(await refusal("flash", "elsewhere/a.elf"), /outside the allowed roots/);
  await ws.copy(exampleFirmware("fixed"), "build/a.img");
  assert.match(await refusal("flash", "build/a.img"), /must end in/);
  await ws.copy(exampleFirmware("fixed"), "build/cargo");
  assert.equal((await lab.hilt("flash", "build/cargo")).code, 0);

  const denied = { debuggers: { dut: { permissions: { allow_flash: false } } } };
  await bench.writeBench(qemuBench({ ...UPLOADS, ...denied }));
  await ws.writeBench(qemuBench(UPLOADS));
  assert.match(await refusal("flash", "build/example.elf"), /allow_flash/);
  assert.match(await refusal("run", "plans/nominal.yaml"), /allow_flash/);
  assert.match(await refusal("probe", "--bench", "test"), /cannot choose the bench/);

  await bench.writeBench(qemuBench());
  assert.match(await refusal("run", "plans/nominal.yaml"), /allow_upload/);
  assert.match(await refusal("flash", "build/cargo"), /allow_upload/);
  await bench.writeBench(
    qemuBench({ artifacts: { allow_upload: true, max_upload_size_mb: 0.001 } }),
  );
  assert.match(await refusal("flash", "build/example.elf"), /the limit is/);
});

Deno.test("--on with a command that no bench serves says where to run it", async () => {
  await using ws = await workspace(qemuBench());
  const { code, stderr } = await ws.hilt("prune", "--on", "bench");
  assert.equal(code, 2);
  assert.match(stderr, /does not offer `prune`. Run it on the bench's own machine/);
  assert.match((await ws.hilt("audit", "verify", "--on", "bench")).stderr, /offer `audit verify`/);
  assert.match((await ws.hilt("setup", "--on", "bench")).output, /--on needs --agent/);
});

Deno.test("a server refuses what a client may not choose", async () => {
  await using lab = await remote();
  const { ask, tell, printed } = await lab.talk();
  const command = (name: string, options = {}, operands: string[] = []) =>
    ask({ type: "command", name, options, operands });
  for (const name of ["init", "setup", "doctor", "grant", "revoke", "recover", "prune", "serve"]) {
    assert.equal((await command(name)).result.error_type, "permission_denied", name);
  }
  for (
    const options of [{ bench: "x" }, { workspace: "x" }, { junit: "x" }, { on: "x" }, {
      until: true,
    }]
  ) {
    assert.equal((await command("show", options)).result.error_type, "permission_denied");
  }
  for (const name of ["check", "prove"]) {
    assert.match((await command(name, {}, [".."])).result.summary, /must stay in/);
  }
  await command("show", {}, ["--html", lab.bench.path("build/page.html")]);
  assert.match(printed(), /There is no run "--html"/);

  const bytes = new TextEncoder().encode("steps: []");
  await ask(offerOf("a.yaml", bytes));
  await tell({ type: "piece", sha256: sha256(bytes), base64: btoa("steps: {}") });
  assert.equal((await ask({ type: "lay" })).result.error_type, "artifact_changed");

  for (const path of ["../../a.yaml", lab.bench.path("a.yaml")]) {
    const { result } = await (await lab.talk()).ask(offerOf(path, bytes));
    assert.match(result.summary, /stays in its folder/);
  }
  await run("ssh", [...lab.ssh, "touch", lab.bench.path("touched")]);
  assert.deepEqual(filesIn(lab.bench.root).filter((name) => !/\.(lock|gitignore)$/.test(name)), []);
});

Deno.test("the role `review` in the forced command cannot be widened", async () => {
  await using lab = await remote("fixed", "--role", "review");
  assert.equal((await lab.hilt("run", "plans/nominal.yaml")).json.error_type, "permission_denied");
  assert.equal((await lab.hilt("reset")).json.error_type, "permission_denied");
  assert.equal((await lab.hilt("check", "plans")).code, 0);
  await using mcp = await connectMcp(lab.ws, { args: ["mcp", "--on", "lab", "--role", "operate"] });
  assert.equal((await mcp.call("reset_target")).error_type, "permission_denied");
});

Deno.test("a client takes neither a pass nor a file on a bench's word alone", async () => {
  await using sshd = await startSshd();
  await using ws = await sshd.client();
  await ws.writePlan("a.yaml", [{ action: "reset" }]);
  const ready = { type: "ready", protocol: 1, nonce: "n" };
  const file = { type: "file", isFirst: true, base64: "eA==" };
  const scripts = {
    escaping: [ready, { ...file, run: `run-${"0".repeat(16)}`, path: "../../../../x" }],
    unasked: [ready, { ...file, path: "build/Makefile" }],
    newer: [{ ...ready, protocol: 2 }],
  };
  for (const [host, messages] of Object.entries(scripts)) {
    const lines = messages.map((message) => `echo '${JSON.stringify(message)}'`);
    await sshd.addScript(host, `echo Welcome\n${lines.join("\n")}\ncat >/dev/null`);
    const { code, json } = await ws.hilt("run", "a.yaml", "--on", host, "--json");
    assert.deepEqual([code, json.error_type], [3, "remote_protocol_error"], host);
  }
  assert.deepEqual([...filesIn(ws.path("build")), ...filesIn(ws.env.XDG_STATE_HOME)], []);

  const agree =
    `while read -r line; do case $line in *hello*|"") ;; *) echo '{"type":"done"}';; esac; done`;
  await sshd.addScript("idle", `echo '${JSON.stringify(ready)}'\n${agree}`);
  assert.match((await ws.hilt("run", "a.yaml", "--on", "idle")).stdout, /gave no report/);
});

Deno.test("a host that cannot be used says why, and asks nothing", async () => {
  await using sshd = await startSshd();
  await using ws = await sshd.client();
  await ws.addExample("fixed");
  const keyless = await ws.hilt("run", "plans", "--on", "keyless", "--junit", "out.xml");
  assert.deepEqual([keyless.code, /Permission denied/.test(keyless.stdout)], [3, true]);
  assert.match(await ws.read("out.xml"), /remote_unreachable/);
  for (const args of [["reset"], ["run", "../outside.yaml"]]) {
    await ws.write(LAST_REPORT, '{"ok":true}');
    await ws.hilt(...args, "--on", "keyless");
    assert.equal(statOf(ws.path(LAST_REPORT)), undefined, args[0]);
  }
  for (const host of ["-V", "a b", ""]) {
    assert.match((await ws.hilt("probe", `--on=${host}`)).stdout, /is not a host for ssh/);
  }
  await using bare = await workspace();
  await sshd.addBench("bare", bare);
  assert.match((await ws.hilt("probe", "--on", "bare")).stdout, /bare: There is no bench "test"/);
  await sshd.folder.write("known_hosts", "");
  assert.match((await ws.hilt("probe", "--on", "bare")).stdout, /Host key verification failed/);
});

Deno.test("a command whose run cannot come back gives one result, which is not green", async () => {
  await using lab = await remote();
  await lab.ws.write(join(lab.ws.env.XDG_STATE_HOME, "hilt/remote/hosts/lab/runs"), "in the way");
  const { code, json } = await lab.hilt("flash", "build/example.elf");
  assert.deepEqual([code, json.error_type], [3, "output_write_failed"]);
  assert.equal(statOf(lab.ws.path(LAST_REPORT)), undefined);
});

Deno.test("the shell, a client and an agent are refused the same detached runs", async () => {
  await using ws = await workspace(qemuBench());
  const plan = await ws.writePlan("one/a.yaml", [{ action: "reset" }]);
  const refusal = async (...args) => {
    const { code, json, output } = await ws.hilt("run", "--detach", "--json", ...args);
    assert.equal(code, 2, output);
    return json.summary;
  };
  for (const args of [["one"], [plan, "--junit", "out.xml"]]) {
    assert.equal(await refusal(...args, "--on", "lab"), await refusal(...args));
  }
  await using mcp = await connectMcp(ws);
  const asked = { test_config_path: plan, detach: true, coverage: true };
  const { summary } = await mcp.call("test_reactor_run", asked);
  assert.equal(summary, await refusal(plan, "--coverage", "out.info"));
});
