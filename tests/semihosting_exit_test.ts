/** A plain SYS_EXIT has no room for a status. */
import assert from "node:assert/strict";
import { semihostBenches } from "./support/semihosting.ts";
import { rigFirmware, workspace } from "./support/mod.ts";

const MAIN = `
void systick_handler(void) {}
void usart2_handler(void) {}
static void call(int operation, const void *parameter) {
  register int r0 __asm("r0") = operation;
  register const void *r1 __asm("r1") = parameter;
  __asm volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}
void END(int status) { for (;;) call(0x18, (void *)0x20026); }
int main(void) { call(4, "done\\n"); END(1); }
`;

Deno.test("an exit whose status the C library may have dropped is not taken for 0", async () => {
  await using ws = await workspace((await semihostBenches.QEMU()).bench);
  const run = async (name, ...steps) => {
    await ws.copy(await rigFirmware({ "main.c": MAIN }, [`-DEND=${name}`]), "build/app.elf");
    const plan = await ws.writePlan("plan.yaml", [
      { action: "flash", image_path: "build/app.elf" },
      { action: "uart_open" },
      { action: "reset" },
      { action: "uart_expect", text: "done", timeout_s: 20 },
      ...steps,
    ]);
    return (await ws.hilt("run", plan, "--json")).json;
  };
  const exits = (status) => ({ action: "semihost_exit", status, timeout_s: 20 });
  for (const steps of [[exits(0)], []]) {
    const { summary, error_type, next_step } = await run("_exit", ...steps);
    assert.equal(error_type, "firmware_exited", summary);
    assert.match(summary, /exited without a status/);
    assert.match(next_step, /SYS_EXIT_EXTENDED/);
  }
  assert.equal((await run("_exit", exits("any"))).verdict, "passed");
  const boot = [{ action: "reset" }, { action: "uart_expect", text: "done", timeout_s: 20 }];
  const known = await ws.writePlan("known.yaml", {
    xfail: "Its exit is known to be bad, in the teardown too.",
    steps: [{ action: "uart_open" }, ...boot],
    teardown: boot,
  });
  assert.equal((await ws.hilt("run", known, "--json")).json.verdict, "xfailed");
  await ws.copy(
    await rigFirmware({ "main.c": MAIN.replace("0x20026", "0x20023") }, ["-DEND=_exit"]),
    "build/aborts.elf",
  );
  const other = await ws.writePlan("other.yaml", {
    xfail: "Its exit is known to be bad, but in another way.",
    steps: [{ action: "uart_open" }, ...boot],
    teardown: [{ action: "flash", image_path: "build/aborts.elf" }, ...boot],
  });
  assert.match(
    (await ws.hilt("run", other, "--json")).json.summary,
    /aborted with status 1/,
  );
  assert.equal((await run("report_success", exits(0))).verdict, "passed");
});
