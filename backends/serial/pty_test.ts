import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { eventually, ptyBoard, sh, spawn, tempFolder } from "../../tests/support/mod.ts";
import { EVERY_BYTE, openTestPort } from "../../tests/support/open_port.ts";

/** A pty that echoes. It starts cooked, as a fresh one is. */
async function echoAt(link) {
  const socat = spawn("socat", [`PTY,link=${link}`, "PIPE"]);
  await eventually(() => existsSync(link));
  return socat;
}

async function unplug(socat) {
  socat.kill();
  await socat.finished();
}

Deno.test("every byte value crosses a pty behind a link", async () => {
  await using folder = await tempFolder();
  await using _ = await echoAt(folder.path("tty"));
  await using port = await openTestPort(folder.path("tty"), { write_timeout_s: 60 });
  const sent = Buffer.concat(Array(64).fill(EVERY_BYTE));
  await port.write(sent);
  await port.receive(sent);
  assert.deepEqual(port.received, sent);
  assert.equal(port.stream.facts.transport, "pty");
});

Deno.test("a drain delivers what has arrived without a turn of the event loop", async () => {
  await using board = await ptyBoard();
  await using port = await openTestPort(board.device);
  await port.write("up");
  await board.hear("up");
  const stty = (...args) =>
    new Deno.Command("stty", { args: ["-F", board.device, ...args] }).outputSync();
  assert.match(new TextDecoder().decode(stty("-a").stdout), /-ixon.*-opost.*-icanon.*-echo /s);
  await board.send("late");
  const waiting =
    "import select,sys,os; select.select([os.open(sys.argv[1], os.O_RDONLY|os.O_NOCTTY)],[],[],5)";
  new Deno.Command("python3", { args: ["-c", waiting, board.device] }).outputSync();
  port.stream.drain();
  assert.equal(String(port.received), "late");
});

Deno.test("a child does not inherit the port", async () => {
  await using board = await ptyBoard();
  await using port = await openTestPort(board.device);
  assert.ok(!(await sh("ls", ["-l", "/proc/self/fd"])).includes(`${port.stream.facts.path}\n`));
});

Deno.test("an unplug fails the stream once, and later writes too", async () => {
  await using board = await ptyBoard();
  await using port = await openTestPort(board.device, { open_timeout_s: 600 });
  await board.unplug();
  await eventually(() => port.failures.length);
  await assert.rejects(port.write("x"), { type: "serial_write_failed", message: /disconnected/ });
  assert.deepEqual(port.failures.map(({ type }) => type), ["serial_read_failed"]);
  assert.deepEqual(port.gaps, []);
});

Deno.test("a port that appears late is waited for", async () => {
  await using folder = await tempFolder();
  const opening = openTestPort(folder.path("tty"), { open_timeout_s: 60 });
  await using _ = await echoAt(folder.path("tty"));
  await using port = await opening;
  await port.write("hello");
  await port.receive("hello");
});

Deno.test("waiting for a port ends with its limit, or with the signal", async () => {
  await assert.rejects(openTestPort("/dev/ttyNone9", { open_timeout_s: 0.05 }), {
    type: "com_port_open_failed",
    message: /^\/dev\/ttyNone9 does not exist\./,
  });
  const opening = openTestPort("/dev/ttyNone9", { open_timeout_s: 600 }, AbortSignal.timeout(20));
  await assert.rejects(opening, { name: "TimeoutError" });
});

Deno.test("a port that goes away in a restart is reopened, and a write waits for it", async () => {
  await using folder = await tempFolder();
  await using before = await echoAt(folder.path("tty"));
  await using port = await openTestPort(folder.path("tty"), { open_timeout_s: 0 });
  using _ = port.stream.restarting();
  await unplug(before);
  await eventually(() => port.gaps.length);
  await port.stream.drain();
  const writing = port.write("again");
  await using _after = await echoAt(folder.path("tty"));
  await writing;
  await port.receive("again");
  assert.match(port.gaps.join("\n"), /went away as the board restarted\n.*came back as \/dev\/pts/);
  assert.deepEqual(port.failures, []);
});

Deno.test("a port that does not come back after a restart fails", async () => {
  await using board = await ptyBoard();
  await using port = await openTestPort(board.device, { open_timeout_s: 0.05 });
  {
    using _ = port.stream.restarting();
    await board.unplug();
    await eventually(() => port.gaps.length);
  }
  await port.stream.drain();
  assert.match(port.failures[0].message, /did not come back.*does not exist/);
});

Deno.test("a reader that took no lock makes the port busy, until it ends", async () => {
  await using board = await ptyBoard();
  {
    await using cat = spawn("cat", [board.device]);
    await board.send("stolen");
    await cat.waitFor("stolen");
    await assert.rejects(openTestPort(board.device), {
      type: "com_port_busy",
      facts: { holder: { pid: cat.pid, program: "cat" } },
    });
  }
  await using _ = await openTestPort(board.device);
  await assert.rejects(openTestPort(board.device), { type: "com_port_busy" });
});

Deno.test("either kind of lock makes the port busy, when its holder owns the far end too", async () => {
  for (const lock of ["fcntl.flock(fd, fcntl.LOCK_EX)", "fcntl.ioctl(fd, termios.TIOCEXCL)"]) {
    const script =
      `import fcntl, os, termios; _, fd = os.openpty(); ${lock}; print(os.ttyname(fd)); input()`;
    await using owner = spawn("python3", ["-uc", script], { stdin: true });
    await owner.waitFor("\n");
    await assert.rejects(openTestPort(owner.stdout.trim()), { type: "com_port_busy" });
  }
});

Deno.test("a script that socat runs as the board is no holder, though it inherits the pty", async () => {
  await using folder = await tempFolder();
  const link = folder.path("tty");
  await using socat = spawn("socat", [`PTY,link=${link},rawer`, "SYSTEM:echo started >&2; cat"]);
  await socat.waitFor("started");
  await using port = await openTestPort(link);
  await port.write("hello");
  await port.receive("hello");
});

Deno.test("a write that the far end does not take says how far it got", async () => {
  await using board = await ptyBoard();
  await using port = await openTestPort(board.device, {
    flow_control: "xon_xoff",
    write_timeout_s: 0.05,
  });
  await board.send("\x13stopped");
  await port.receive("stopped");
  await assert.rejects(port.write("held"), {
    type: "serial_write_incomplete",
    facts: { bytes_written: 0 },
  });
  await board.send("\x11going");
  await port.receive("going");
  await port.write("free");
  await board.hear("free");
  assert.equal(board.heard, "free");
  assert.equal(String(port.received), "stoppedgoing");
});

Deno.test("a held write ends with its signal, or with the port", async () => {
  await using board = await ptyBoard();
  await using port = await openTestPort(board.device, {
    flow_control: "xon_xoff",
    write_timeout_s: 600,
  });
  await board.send("\x13stopped");
  await port.receive("stopped");
  await assert.rejects(port.write("x", AbortSignal.timeout(20)), { name: "TimeoutError" });
  const held = assert.rejects(port.write("x"), { type: "serial_write_failed" });
  await port.stream.close();
  await held;
  assert.deepEqual(port.failures, []);
});

Deno.test("what a pty cannot do or show is refused", async () => {
  await using board = await ptyBoard();
  await assert.rejects(openTestPort(board.device, { flow_control: "rts_cts" }), {
    type: "not_supported",
  });
  await assert.rejects(openTestPort(board.device, { serial_number: "NOSUCHADAPTER" }), {
    type: "com_port_identity_unverified",
  });
  await using port = await openTestPort(board.device);
  await assert.rejects(port.stream.setLines({ dtr: false }), { type: "not_supported" });
});

Deno.test("a path that is no port is refused, and left as it was", async () => {
  await using folder = await tempFolder();
  for (const path of [await folder.write("notes", "kept"), folder.root, "/dev/null"]) {
    await assert.rejects(openTestPort(path, { open_timeout_s: 600 }), {
      message: `${path} is not a serial device or a pty.`,
    });
  }
  assert.equal(await folder.read("notes"), "kept");
});
