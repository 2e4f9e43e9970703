import assert from "node:assert/strict";
import * as fc from "fast-check";
import { join } from "node:path";
import { filesIn, isInside } from "../paths.ts";
import { exampleFirmware } from "../../tests/support/firmware.ts";
import { tempFolder } from "../../tests/support/temp.ts";
import { staysInside, toBench } from "./protocol.ts";
import { Parcel } from "./parcel.ts";

const PLAN = `\ufeffdbc: can/motor.dbc\r
steps:\r
  - { action: flash, image_path: ./build/app.elf }\r
  - { action: uart_read, comparator: { json: { path: secret.txt } } }\r
  - action: repeat\r
    steps:\r
      - { action: sample, csv: { path: data/in.csv } }\r
      - { action: sweep, baseline_image_path: build/old.elf, csv_path: build/out.csv }\r
      - { action: flash, image_path: ../outside.elf }\r
`;

Deno.test("a plan brings the files that it names, and no others", async () => {
  await using folder = await tempFolder();
  await folder.write("plan.yaml", PLAN);
  const parcel = new Parcel(folder.root);
  await parcel.addPlan(folder.path("plan.yaml"));
  const names = ["plan.yaml", "can/motor.dbc", "build/app.elf", "data/in.csv", "build/old.elf"];
  assert.deepEqual([[...parcel.files.keys()], [...parcel.outputs]], [names, ["build/out.csv"]]);
});

Deno.test("a link does not take a file from outside the workspace along", async () => {
  await using folder = await tempFolder();
  await folder.write("project/plan.yaml", "steps: [{ action: flash, image_path: app.elf }]");
  await Deno.symlink(await folder.write("private", "text"), folder.path("project/app.elf"));
  const parcel = new Parcel(folder.path("project"));
  await assert.rejects(() => parcel.addPlan("plan.yaml"), /leads outside the workspace/);
});

Deno.test("a file of another kind than was asked for does not travel", async () => {
  await using folder = await tempFolder();
  const secret = await folder.write(".env", "PORTS=80,443\nTOKEN=hunter2\n");
  await Deno.symlink(secret, folder.path("app.bin"));
  for (const kind of ["plan", "steps", "dbc", "csv", "rows"]) {
    const parcel = new Parcel(folder.root);
    assert.equal(parcel.files.get(parcel.addFile(".env", kind)).bytes.length, 0);
  }
  for (const path of [".env", "app.bin"]) {
    assert.throws(() => new Parcel(folder.root).addFile(path), /is not an ELF, Intel HEX/);
  }
});

Deno.test("a name that may travel stays in its folder", async () => {
  const name = fc.array(fc.constantFrom("a", ".", "..", "/", "\\", " ")).map((all) => all.join(""));
  const property = fc.property(name, (path) => {
    const place = join("/folder", path);
    return !staysInside(path) || (place !== "/folder" && isInside("/folder", place));
  });
  await fc.assert(property, { seed: 8, numRuns: 2000 });
});

Deno.test("an image that is older than its sources gets a warning", async () => {
  await using folder = await tempFolder();
  Deno.utimeSync(await folder.copy(exampleFirmware("fixed"), "build/app.elf"), 1, 1);
  const parcel = new Parcel(folder.root);
  parcel.addFile("build/app.elf");
  assert.deepEqual(parcel.staleWarnings(), []);
  await folder.write("plans/firmware/main.c", "");
  assert.match(parcel.staleWarnings()[0], /main.c is newer than build\/app.elf/);
});

Deno.test("a parcel stops at the limits that every bench has, and a full one may be offered", async () => {
  await using folder = await tempFolder();
  await Deno.truncate(await folder.write("bus.dbc", ""), 32 * 2 ** 20 + 1);
  const parcel = new Parcel(folder.root);
  assert.throws(() => parcel.addFile("bus.dbc", "dbc"), /the limit is 33554432/);

  for (let n = 0; n < 20_000; n++) parcel.addFile(`${n}.yaml`);
  const absent = [...parcel.files.keys()];
  assert.ok(toBench.safeParse({ type: "offer", files: [], absent, outputs: [] }).success);
  assert.throws(() => parcel.addFile("one-more.yaml"), /up to 20000 files/);
});

Deno.test("a DBC file and a table travel when a plan names them by `path`", async () => {
  await using folder = await tempFolder();
  await folder.write("bus.dbc", "BO_ 1 M: 1 A\n");
  await folder.write("walk.csv", "1\n2\n");
  const parcel = new Parcel(folder.root);
  await parcel.addNamedIn(
    "dbc: {path: bus.dbc, encoding: cp1252}\nsteps: [{action: sample, csv: {path: walk.csv}}]",
  );
  assert.deepEqual([...parcel.files].map(([path, file]) => [path, file.bytes.length]), [[
    "bus.dbc",
    13,
  ], ["walk.csv", 4]]);
});

Deno.test("step lists and tables travel, with the files that their values name", async () => {
  await using folder = await tempFolder();
  await folder.write("boot.yaml", '- {action: flash, image_path: "${{ dir }}/${{ image }}"}');
  await folder.write("rows.csv", "image\na.elf\nb.elf\n");
  const include = '{action: include, path: boot.yaml, with: {image: "${{ row.image }}"}}';
  const plan = `vars: {dir: x}\ncases: [{name: a, each: {csv: rows.csv}, steps: [${include}]}]`;
  const parcel = new Parcel(folder.root);
  await parcel.addNamedIn(plan, { vars: { dir: "out" } });
  assert.deepEqual([...parcel.files.keys()], ["boot.yaml", "rows.csv", "out/a.elf", "out/b.elf"]);
});

Deno.test("a large image is read only after the bench's limits are known, and then whole", async () => {
  await using folder = await tempFolder();
  const size = 3 * 2 ** 20;
  await Deno.truncate(await folder.write("app.bin", "a"), size);
  await Deno.truncate(await folder.write("notes.elf", "TOKEN=hunter2"), size);
  const parcel = new Parcel(folder.root);
  assert.throws(() => parcel.addFile("notes.elf"), /is not an ELF, Intel HEX/);
  parcel.addFile("app.bin");
  assert.equal(parcel.files.get("app.bin"), undefined);
  const within = (imageBytes, totalBytes) => parcel.requireRoom({ imageBytes, totalBytes });
  assert.throws(() => within(size - 1, size), /app.bin has 3145728 bytes; the limit is 3145727/);
  parcel.addFile(await folder.write("small.bin", "a"));
  assert.throws(() => within(size, size), /takes up to 3145728 bytes, not 3145729/);
  within(size, size + 1);
  assert.equal(parcel.withOrigin().get("app.bin").bytes.length, size);
});

Deno.test("a build that replaces a large image never changes what is tested", async () => {
  await using folder = await tempFolder();
  const size = 3 * 2 ** 20;
  const build = async (text) => Deno.truncate(await folder.write("app.bin", text), size);
  await build("a");
  const [early, late] = [new Parcel(folder.root), new Parcel(folder.root)];
  for (const parcel of [early, late]) parcel.addFile("app.bin");
  early.readAhead({ imageBytes: size, totalBytes: size });
  late.readAhead({ imageBytes: size - 1, totalBytes: size });
  await build("b");
  await Deno.utime(folder.path("app.bin"), 1, 1);
  late.addFile("app.bin");
  assert.equal(early.withOrigin().get("app.bin").bytes[0], "a".charCodeAt(0));
  assert.throws(() => late.withOrigin(), /app.bin changed while hilt waited/);
});

Deno.test("an image past the usual limits is noted only once a bench takes it", async () => {
  for (const [mebibytes, isNotedAtOnce] of [[3, true], [65, false]]) {
    await using folder = await tempFolder();
    await Deno.truncate(await folder.write("project/app.bin", "a"), mebibytes * 2 ** 20);
    const client = { workspace: folder.path("project"), stateDir: folder.path("state") };
    const isNoted = () => filesIn(client.stateDir).length > 0;
    const shared = { read: new Map() };
    const [suite, job] = [0, 1].map(() => new Parcel(client.workspace, shared));
    for (const parcel of [suite, job]) parcel.addFile("app.bin");
    suite.noteBuilds(client);
    assert.equal(isNoted(), isNotedAtOnce);
    job.withOrigin();
    assert.equal(isNoted(), true);
  }
});
