import assert from "node:assert/strict";
import { tempFolder } from "../../tests/support/mod.ts";
import { prepareSvd, svdOf } from "./svd_file.ts";

const svdWith = (base: string) =>
  `<device><name>chip</name><size>32</size><peripherals><peripheral><name>UART</name>
  <baseAddress>${base}</baseAddress><registers><register><name>CR</name>
  <addressOffset>0</addressOffset></register></registers></peripheral></peripherals></device>`;

Deno.test("an SVD file is read anew after a change that keeps its size and its date", async () => {
  await using folder = await tempFolder();
  const config = { svd: "chip.svd" };
  const bench = { path: folder.path("bench.yaml"), file: { debuggers: { dut: config } } };
  await prepareSvd(bench);
  for (const base of ["0x40001000", "0x40002000", "0x40003000"]) {
    await Deno.utime(await folder.write(config.svd, svdWith(base)), 1, 1);
    const { register } = svdOf(bench, { name: "dut", config }).find("UART.CR");
    assert.equal(register.address, Number(base));
  }
});
