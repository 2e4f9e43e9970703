import assert from "node:assert/strict";
import * as fc from "fast-check";
import { DO, escape, IAC, SB, SE, subnegotiation, telnetDecoder } from "./telnet.ts";

const bytes = fc.array(fc.oneof(fc.constantFrom(IAC, SB, SE, DO, 0, 13), fc.nat(255)));

Deno.test("data and commands come apart, wherever the stream is split", async () => {
  const parts = fc.array(fc.record({ data: bytes, option: fc.nat(255), parameters: bytes }));
  const property = fc.property(parts, fc.integer({ min: 1, max: 9 }), (parts, size) => {
    const wire = Uint8Array.from(
      parts.flatMap((
        { data, option, parameters },
      ) => [...escape(data), IAC, DO, option, ...subnegotiation(parameters)]),
    );
    const heard = { data: [], option: [], parameters: [] };
    const feed = telnetDecoder({
      data: (data) => heard.data.push(...data),
      negotiation: (_, option) => heard.option.push(option),
      subnegotiation: (parameters) => heard.parameters.push(parameters),
    });
    for (let at = 0; at < wire.length; at += size) feed(wire.subarray(at, at + size));
    assert.deepEqual(heard, {
      data: parts.flatMap(({ data }) => data),
      option: parts.map(({ option }) => option),
      parameters: parts.map(({ parameters }) => parameters),
    });
  });
  await fc.assert(property, { seed: 2217 });
});
