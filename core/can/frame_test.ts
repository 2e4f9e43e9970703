import assert from "node:assert/strict";
import { busSchema } from "../bench/schema/bus.ts";
import { checkFrame } from "./frame.ts";
import { formatFrame, parseFrame } from "./notation.ts";

Deno.test("the examples in cansend's help are read as it reads them", () => {
  for (
    const [text, plain = text] of [
      ["5A1#11.2233.44556677.88", "5A1#1122334455667788"],
      ["123#deadbeef", "123#DEADBEEF"],
      ["5AA#"],
      ["123##1"],
      ["213##311223344", "213##111223344"],
      ["1F334455#1122334455667788"],
      ["123#R"],
      ["00000123#R3"],
    ]
  ) assert.equal(formatFrame(parseFrame(text)), plain);
  assert.equal(parseFrame("00000123#R3").extended, true);
});

Deno.test("text that is no frame is refused", () => {
  for (const text of ["", "123", "12#00", "1234#00", "123#0", "123#R9", "123##", "0x123#00"]) {
    assert.throws(() => parseFrame(text), { type: "invalid_argument" }, text);
  }
});

Deno.test("a frame that the bus cannot carry is refused by its own error type", () => {
  const bytes = (count) => "00".repeat(count);
  for (
    const [text, bus, type] of [
      ["800#", {}, "invalid_argument"],
      ["20000000#", {}, "invalid_argument"],
      [`123#${bytes(9)}`, { fd: true }, "can_classic_frame_too_large"],
      [`123##0${bytes(12)}`, {}, "can_classic_frame_too_large"],
      ["123##0", {}, "not_supported"],
      [`123##0${bytes(9)}`, { fd: true }, "can_fd_frame_length_invalid"],
      [`123#${bytes(5)}`, { max_frame_data_bytes: 4 }, "invalid_argument"],
    ]
  ) {
    const config = busSchema.parse({ channel: "can0", ...bus });
    assert.throws(() => checkFrame(parseFrame(text), config), { type }, text);
  }
});
