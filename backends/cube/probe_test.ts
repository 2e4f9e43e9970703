/** STM32CubeProgrammer cannot be installed freely, so a script replays its output. */
import assert from "node:assert/strict";
import { formatAddress } from "../../core/bytes.ts";
import { HiltError } from "../../core/errors.ts";
import { formatHex } from "../../core/firmware/intel_hex.ts";
import { backendRig, failureOf, imageFrom, signal } from "../../tests/support/backend_rig.ts";
import { compatPath, compatTest, eventually } from "../../tests/support/mod.ts";
import { cube } from "./driver.ts";

interface Recording {
  stdout: string;
  returncode?: number;
  /** What it writes to the file of `-r`. */
  hex?: string;
  command?: string;
  argv?: string[];
}

const [DHCSR, VTOR, S_HALT, S_SLEEP] = [0xe000edf0, 0xe000ed08, 1 << 17, 1 << 18];

const REPLAY = `#!/bin/sh
for last; do [ "$before" = -r ] && address=$last; before=$last; done
[ -f $address.hex ] && { cp $address.hex "$last"; echo Data read successfully; exit; }
echo "$*" >> calls; n=$(wc -l < calls)
[ -f $n.hex ] && cp $n.hex "$last"
cat $n.out || exec sleep 600
exit $(cat $n.code)`;

async function replaying(recordings: Recording[], entry: object = {}) {
  const rig = await backendRig(cube, { type: "stlink", ...entry }, "/dev/null");
  rig.device.config.executable = await rig.folder.write("cube", REPLAY, 0o755);
  for (const [index, { stdout, returncode = 0, hex }] of recordings.entries()) {
    await rig.folder.write(`${index + 1}.out`, stdout);
    await rig.folder.write(`${index + 1}.code`, String(returncode));
    if (hex) await rig.folder.write(`${index + 1}.hex`, hex);
  }
  /** What reads at this address give from now on. They count as no call. */
  const holds = (address: number, ...words: number[]) =>
    rig.folder.write(
      `${formatAddress(address)}.hex`,
      formatHex([{ address, bytes: new Uint8Array(Uint32Array.from(words).buffer) }]),
    );
  await holds(DHCSR, S_HALT);
  const calls = async () => (await rig.folder.read("calls")).trim().split("\n").map(general);
  return Object.assign(rig, { calls, holds });
}

function general(args: string) {
  return args.replace(/sn=\S+/, "sn=ID").replace(/\S+\.(elf|hex)"?/, "FILE");
}

function recorded(name: string, key?: string): Recording {
  const all = JSON.parse(Deno.readTextFileSync(compatPath("transcripts", `cube-${name}.json`)));
  return key ? all[key] : all;
}

function argumentsOf({ command, argv }: Recording) {
  return general(argv?.slice(1).join(" ") ?? command!.replace(/^"[^"]*" /, ""));
}

const image = imageFrom(Uint8Array.of(1, 2, 3, 4), "bin");
const probe_id = "066B";
const halted = (recording: Recording) => ({
  ...recording,
  stdout: `${recording.stdout}Core halted\r\n`,
});
const VERIFIED = "Download verified successfully\n";
const RESET = "MCU Reset\nSoftware reset is performed\n";

compatTest("Cube is called as recorded, and its recorded successes pass", async () => {
  const [found, run, halt, flash] = ["probe", "reset-run", "reset-halt", "flash-ok"].map((name) =>
    recorded(name)
  );
  await using rig = await replaying([found, run, halt, halted(flash)], { probe_id });
  const facts = await rig.probe.detect(signal);
  assert.deepEqual(facts, { probe_id: "066AFF303435554157113106", device_name: "STM32F446xx" });
  await rig.reset("run");
  await rig.reset("halt");
  assert.deepEqual(await rig.flash(image, "halt"), { verify: true });
  assert.deepEqual(await rig.calls(), [
    ...[found, run, halt].map(argumentsOf),
    `${argumentsOf(flash)} -halt`,
  ]);
  assert.ok(rig.events.some((event) => "version" in event && event.version === "2.23.0"));
});

compatTest("Cube's banner confirms no operation", async () => {
  await using rig = await replaying(Array(4).fill(recorded("probe")));
  await failureOf(rig.reset("run"), "reset_failed");
  await failureOf(rig.reset("halt"), "reset_failed");
  await failureOf(rig.flash(image, "run"), "flash_failed");
  await failureOf(rig.probe.readMemory!(0x20000000, 4, signal), "memory_read_failed");
});

compatTest("Cube's recorded failures are typed", async () => {
  const off = recorded("linux-failures", "connect_probe_powered_off");
  const mismatch = recorded("linux-failures", "flash_elf_verify_read_only_register");
  await using rig = await replaying([off, off, mismatch], { probe_id });
  await failureOf(rig.probe.detect(signal), "adapter_not_found");
  const flash = () => rig.flash(image, "halt");
  assert.equal(
    (await failureOf(flash(), "adapter_not_found")).facts.side_effect_status,
    "not_started",
  );
  assert.match(
    String((await failureOf(flash(), "verify_failed")).facts.transcript),
    /Data mismatch/,
  );
  const [first, , third, ...more] = await rig.calls();
  assert.deepEqual([first, third, more], [argumentsOf(off), `${argumentsOf(mismatch)} -halt`, []]);
});

compatTest("a hot-plug erase or download that fails is tried exactly once more", async () => {
  const erase = recorded("flash-erase-failed");
  const download = recorded("linux-failures", "flash_elf_hotplug_core_running_from_flash");
  const good = halted(recorded("flash-ok"));
  await using rig = await replaying([
    erase,
    good,
    download,
    good,
    erase,
    erase,
    F446,
    download,
    erase,
  ]);
  const flash = (what = image) => rig.flash(what, "halt");
  const outcomes = (attempts: unknown) =>
    (attempts as { error_type?: string }[]).map((each) => each.error_type);
  assert.deepEqual(outcomes((await flash()).attempts), ["flash_erase_failed", undefined]);
  assert.deepEqual(outcomes((await flash()).attempts), ["flash_failed", undefined]);
  const { facts } = await failureOf(flash(), "flash_erase_failed");
  assert.deepEqual(outcomes(facts.attempts), ["flash_erase_failed", "flash_erase_failed"]);
  assert.match(String(facts.transcript), /failed to erase memory/);

  const beyond = imageFrom(new Uint8Array(4), "bin", 0x08080000);
  assert.match(
    (await failureOf(flash(beyond), "flash_failed")).message,
    /not inside the chip's flash/,
  );
  rig.device.config.connect_mode = "under_reset";
  await failureOf(flash(), "flash_erase_failed");
  assert.deepEqual((await rig.calls()).slice(8), ["-q -c port=SWD mode=UR -w FILE -v -halt"]);
});

Deno.test("Cube boots in the flash's own process, unless a cut must come between", async () => {
  const outputs = [VERIFIED + RESET, `${VERIFIED}Core halted`, RESET, VERIFIED];
  await using rig = await replaying(outputs.map((stdout) => ({ stdout })), { interface: "JTAG" });
  await rig.flash(image, "run");
  const onCut = () =>
    Deno.writeTextFile(rig.folder.path("cut"), Deno.readTextFileSync(rig.folder.path("calls")));
  await rig.flash(image, "run", { onCut });
  assert.match(await rig.folder.read("cut"), /-v -rst\n.*-v -halt\n$/);
  assert.equal((await rig.calls())[2], "-q -c port=JTAG mode=NORMAL -rst");
  const { facts } = await failureOf(
    rig.flash(image, "run"),
    "reset_failed",
  );
  assert.equal(facts.side_effect_status, "partial");
});

const F446 = { stdout: "ST-LINK SN  : 066B\nDevice name : STM32F446xx\n" };

function read(bytes: number[], size = bytes.length) {
  const all = new Uint8Array(size).fill(0xff);
  all.set(bytes);
  return {
    stdout: "Data read successfully",
    hex: formatHex([{ address: 0x08000000, bytes: all }]),
  };
}

Deno.test("a Cube read must cover every byte, and a whole sector decides skip_identical", async () => {
  await using rig = await replaying([
    read([1, 2, 3]),
    ...[F446, read([1, 2, 3, 4], 0x4000), { stdout: RESET }],
    ...[F446, read([1, 2, 3, 4, 5], 0x4000), { stdout: VERIFIED + RESET }],
  ], { skip_identical: true });
  await failureOf(rig.probe.readMemory!(0x08000000, 4, signal), "memory_read_failed");
  assert.equal((await rig.flash(image, "run")).skipped_identical, true);
  assert.deepEqual(await rig.flash(image, "run"), { verify: true });
  assert.equal((await rig.calls())[2], "-q -c port=SWD mode=HOTPLUG -r 0x08000000 16384 FILE");
});

Deno.test("Cube gives no zeros of a chip that sleeps, and writes none back below an image", async () => {
  const [dark, below] = [read(Array(8).fill(0)), read([9, 8], 8)];
  await using rig = await replaying([F446, dark, below, { stdout: VERIFIED + RESET }]);
  await rig.holds(DHCSR, S_SLEEP);
  await rig.holds(VTOR, 0);
  await rig.holds(0x20000000, 0);
  await rig.holds(0, 0, 0, 0, 0);
  await rig.flash(imageFrom(Uint8Array.of(1), "bin", 0x08000008), "run");
  assert.match((await rig.calls())[2], /mode=NORMAL -r 0x08000000/);
  assert.match(await rig.folder.read("image.hex"), /0908FFFFFFFFFFFF/);
  await failureOf(rig.probe.readMemory!(0x20000000, 4, signal), "target_asleep");

  rig.probe.beginBoot!();
  await rig.holds(0, 0x10010000, 0x8000101, 0x8000201, 0x8000201);
  assert.deepEqual([...await rig.probe.readMemory!(0x20000000, 4, signal)], [0, 0, 0, 0]);
});

Deno.test("Cube writes back what lies below an image, and erases nothing outside flash_ranges", async () => {
  const below = read([9, 8], 8);
  await using rig = await replaying([F446, below, { stdout: VERIFIED + RESET }, F446, below]);
  const flash = () => rig.flash(imageFrom(Uint8Array.of(1), "bin", 0x08000008), "run");
  await flash();
  assert.match(await rig.folder.read("image.hex"), /0908FFFFFFFFFFFF..\n:0100080001/);
  rig.device.config.flash_ranges = [{ start: 0x08000008, end: 0x08008000 }];
  const { facts } = await failureOf(flash(), "artifact_validation_failed");
  assert.deepEqual([facts.side_effect_status, (await rig.calls()).length], ["not_started", 5]);
});

Deno.test("Cube lists probes, refuses RAM images, and is killed when it hangs", async () => {
  const lists = [
    "ST-Link Probe 0 :\n   ST-LINK SN  : AB\n   ST-LINK SN  : CD\n",
    "No ST-Link detected!",
  ];
  await using rig = await replaying(lists.map((stdout) => ({ stdout })));
  assert.deepEqual(await rig.backend.list!(rig.device, rig.host, signal), ["AB", "CD"]);
  assert.deepEqual(await rig.backend.list!(rig.device, rig.host, signal), []);
  const ram = imageFrom(new Uint8Array(4), "bin", 0x20000000);
  await failureOf(rig.flash(ram, "halt"), "flash_failed");

  const deadline = new AbortController();
  const hanging = failureOf(rig.probe.detect(deadline.signal), "timeout");
  await eventually(async () => (await rig.calls()).length === 3);
  deadline.abort(new HiltError("timeout", "Too slow."));
  await hanging;
});

Deno.test("colour codes hide no confirmation, and under reset every step of a flash connects so", async () => {
  const coloured = (text: string) => ({
    stdout: text.replace(/^/gm, "\x1b[39;49m\x1b[0m\x1b[39;49m"),
  });
  const banner = coloured("ST-LINK SN  : 066B\x1b[0m\nDevice name : STM32F446xx\n");
  const blank = formatHex([{ address: 0x08000000, bytes: new Uint8Array(0x4000).fill(0xff) }]);
  const read = { ...coloured("Data read successfully\n"), hex: blank };
  await using rig = await replaying(
    [banner, banner, read, coloured(VERIFIED + RESET), coloured(RESET)],
    { connect_mode: "under_reset", skip_identical: true, speed_khz: 950 },
  );
  assert.deepEqual(await rig.probe.detect(signal), { probe_id, device_name: "STM32F446xx" });
  assert.equal((await rig.flash(image, "run")).verify, true);
  await rig.reset("run");
  const modes = (await rig.calls()).map((call) => call.match(/mode=(\w+) freq=950/)![1]);
  assert.deepEqual(modes, ["HOTPLUG", "UR", "UR", "UR", "UR"]);
});
