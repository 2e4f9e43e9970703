/** The worst case: the firmware gets a turn after every byte that the debugger writes. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { put, take } from "./control_block.ts";

const BLOCK = { address: 0, ups: 1, downs: 1 };
const [UP, DOWN, BUFFER] = [24, 48, 128];
const [SKIP, BLOCKING] = [0, 2];

function chip(descriptor, size, offset, flags = BLOCKING) {
  const ram = Buffer.alloc(BUFFER + size);
  const words = new Uint32Array(ram.buffer, descriptor, 6);
  words.set([0, BUFFER, size, offset, offset, flags]);
  const ring = {
    words,
    halts: 0,
    turn(_address) {},
    /** Returns how many bytes fitted. */
    print(count) {
      assert.ok(words[4] < size, "the read offset lies past the end");
      const fitting = Math.min(count, (words[4] - words[3] - 1 + size) % size);
      for (let at = 0; at < fitting; at++) ram[BUFFER + (words[3] + at) % size] = 0x41;
      words[3] = (words[3] + fitting) % size;
      return fitting;
    },
    memory: {
      read: (address, size) => Promise.resolve(ram.subarray(address, address + size).map((b) => b)),
      write(address, bytes) {
        bytes.forEach((byte, at) => (ram[address + at] = byte, ring.turn(address + at)));
        return Promise.resolve();
      },
      writeHalted: (address, bytes) => Promise.resolve((ring.halts++, ram.set(bytes, address))),
    },
  };
  return ring;
}

/** Offsets on both sides of each place where more than one byte changes. */
function* moves() {
  for (const size of [200, 256, 300, 1000, 1024, 0x10100]) {
    const edges = [0, 0x100, 0x200, 0x10000, size].filter((edge) => edge <= size);
    for (const from of edges.flatMap((edge) => [edge - 40, edge - 1, edge, edge + 5])) {
      if (from < 0 || from >= size) continue;
      for (const count of [1, 2, 50, 150, 290]) if (count < size) yield { size, from, count };
    }
  }
}

Deno.test("firmware never sees more input than was put, nor a place outside it", async () => {
  let halts = 0;
  for (const { size, from, count } of moves()) {
    const ring = chip(DOWN, size, from);
    const waiting = () => (ring.words[3] - from + size) % size;
    ring.turn = () => assert.ok(ring.words[3] < size && waiting() <= count, `${size} ${from}`);
    assert.equal(await put(ring.memory, BLOCK, 0, new Uint8Array(count)), waiting());
    if (size <= 256) assert.equal(ring.halts, 0);
    halts += ring.halts;
  }
  assert.ok(halts > 0);
});

Deno.test("a log is read without a halt, and an overrun is reported exactly when there is one", async () => {
  let overruns = 0;
  for (const { size, from, count } of moves()) {
    for (const floods of [false, true]) {
      const ring = chip(UP, size, from);
      let printed = ring.print(count);
      ring.turn = () => printed += ring.print(floods ? size : 0);
      // A flood has filled the buffer by the time of the first byte.
      const { write } = ring.memory;
      ring.memory.write = (address, bytes) => (ring.turn(), write(address, bytes));
      const { bytes, loss } = await take(ring.memory, BLOCK, 0);
      const isOverrun = printed - count >= size;
      assert.equal(loss !== undefined, isOverrun, `${size} ${from} ${count}`);
      if (!loss) assert.deepEqual(bytes, new Uint8Array(count).fill(0x41));
      assert.deepEqual([ring.words[4], ring.halts], [(from + count) % size, 0]);
      overruns += Number(isOverrun);
    }
  }
  assert.ok(overruns > 0);
});

Deno.test("output that is dropped just before the offset moves is reported", async () => {
  for (const writesBytes of [false, true]) {
    const ring = chip(UP, 1024, 0, SKIP);
    if (!writesBytes) delete ring.memory.writeHalted;
    ring.print(500);
    const { write } = ring.memory;
    ring.memory.write = (address, bytes) => (ring.print(2000), write(address, bytes));
    assert.match((await take(ring.memory, BLOCK, 0)).loss, /filled up/);
  }
});

Deno.test("a stray offset that makes a buffer look full is reported, and a calm one is not", async () => {
  for (const [burst, wanted] of [[760, true], [100, false]]) {
    const ring = chip(UP, 1024, 0xf0, SKIP);
    ring.print(0x20);
    let dropped = 0;
    ring.turn = () => ring.words[4] === 0x10 && (dropped += 2 * burst - ring.print(2 * burst));
    const { loss } = await take(ring.memory, BLOCK, 0);
    assert.deepEqual([dropped > 0, loss !== undefined], [wanted, wanted]);
  }
});

Deno.test("a debugger that fails between the mark and the offset leaves a gap", async () => {
  const ring = chip(UP, 1024, 0xf0);
  ring.print(0x20);
  ring.turn = () => assert.fail("the debugger has ended");
  const { bytes, loss } = await take(ring.memory, BLOCK, 0);
  assert.deepEqual([bytes.length, typeof loss], [0, "string"]);
});
