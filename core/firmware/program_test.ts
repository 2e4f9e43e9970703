import assert from "node:assert/strict";
import { basename, dirname } from "node:path";
import * as fc from "fast-check";
import { debugFirmware, lineOf } from "../../tests/support/debug_firmware.ts";
import { rigFirmware, sh } from "../../tests/support/mod.ts";
import { HiltError } from "../errors.ts";
import { Elf } from "./elf.ts";
import { Program } from "./program.ts";
import { rootOf, select, SELECTOR } from "./selection.ts";
import { decode } from "./values.ts";

const open = (path: string) => new Program(new Elf(Deno.readFileSync(path)));
const find = (program: Program, name: string) => select(program.variable(rootOf(name)), name);

/** The value that a variable starts with, from the file's .data. */
function initial(program: Program, name: string) {
  const found = find(program, name);
  const { address } = program.elf.sections.find((it) => it.name === ".data") ?? { address: 0 };
  const bytes = program.elf.open(".data", found.address - address).take(found.size);
  return decode({ ...found, bytes, littleEndian: program.elf.littleEndian });
}

const TYPE_UNITS = [4, 5].map((version) => [`-gdwarf-${version}`, "-fdebug-types-section"]);
const BUILDS = [
  ["-gdwarf-2"],
  ["-gdwarf-3"],
  ["-gdwarf-4"],
  ["-gdwarf-5"],
  ["-gz"],
  [
    "-mbig-endian",
  ],
  ["-mbig-endian", "-gdwarf-2"],
  ...TYPE_UNITS,
  ["-gz=zlib-gnu"],
  ["-Wl,--compress-debug-sections=zstd"],
];

Deno.test("variables are decoded by type in every DWARF version and byte order", async () => {
  for (const flags of BUILDS) {
    const program = open(await debugFirmware("variables", ...flags));
    const expected = {
      "motor.mode": "RUNNING",
      "motor.currents": [[1, 2, 3], [4, -5, 6]],
      "motor.currents[1][0x1]": -5,
      "motor.flags": { ready: 1, level: 9, trim: -100 },
      "motor.flags.trim": -100,
      "motor.gain": 0.1,
      "motor.gain_bits": 0x3dcccccd,
      "temperature": -40,
      "serial": "18364758544493064721",
      "offset": "-9007199254740993",
      "pi": Math.PI,
      "armed": true,
      "fallback": "BROKEN",
      "label": "pump",
      "main::boots": 3,
    };
    for (const [name, value] of Object.entries(expected)) {
      assert.deepEqual(initial(program, name), value, `${name} with ${flags}`);
    }
  }
});

Deno.test("a selector cannot leave its variable", async () => {
  const program = open(await debugFirmware("variables"));
  assert.throws(() => find(program, "table[300]"), /has 300 elements/);
  assert.throws(() => find(program, "motor.currents[0][3]"), /has 3 elements/);
  assert.throws(() => find(program, "motor.name[0]"), /cannot be followed here/);
  assert.throws(() => find(program, "temperature.x"), /has no members/);
  assert.throws(() => find(program, "motor.mdoe"), /Did you mean "mode"/);
  assert.throws(() => find(program, "stack_top"), /no size/);
  for (
    const text of [
      "*p",
      "p->",
      "p-x",
      "f()",
      "a=1",
      "a[-1]",
      "a[i]",
      "a[010]",
      "a\n",
      "a;b",
      "$pc",
      "a@4",
      "",
    ]
  ) {
    assert.doesNotMatch(text, SELECTOR);
  }
});

Deno.test("without debug information a variable has the address and size of its symbol", async () => {
  const [plain, described] = [
    open(await debugFirmware("variables", "-g0")),
    open(await debugFirmware("variables")),
  ];
  const { address, size, resolvedFrom } = find(plain, "motor");
  assert.deepEqual([address, size, resolvedFrom], [
    find(described, "motor").address,
    find(described, "motor").size,
    "elf_symbol_table",
  ]);
  assert.throws(() => find(plain, "motor.mode"), /no type/);
  const stripped = open(await debugFirmware("variables", "-s"));
  assert.throws(() => find(stripped, "motor"), { type: "symbol_not_found", message: /stripped/ });
});

Deno.test("C++ names are qualified, and two statics of one name are not guessed between", async () => {
  for (const flags of [[], ...TYPE_UNITS]) {
    const program = open(
      await rigFirmware({
        "a.c": "static volatile int twin = 1; int a(void) { return twin; }",
        "b.c": "static volatile int twin = 2; int b(void) { return twin; }",
        "c.cpp":
          `namespace app { struct Base { int id; }; struct Pump : Base { static int made; short rate; int go(); };
      int Pump::made = 4; Pump pump = {{7}, 8}; int Pump::go() { return rate; } }`,
      }, ["-fno-exceptions", "c.cpp", ...flags]),
    );
    assert.deepEqual(initial(program, "app::pump"), { id: 7, rate: 8 });
    assert.equal(initial(program, "app::Pump::made"), 4);
    assert.throws(() => find(program, "pump"), { type: "symbol_not_found" });
    assert.throws(() => find(program, "twin"), /Several static variables/);
    const go = program.symbols.find(({ name }) => name.includes("Pump2go"))!;
    assert.equal(program.placesAt(go.address)[0].function, "app::Pump::go");
    assert.ok(program.mayHaveFunction("Pump::go") && !program.mayHaveFunction("Pump::og"));
  }
});

Deno.test("split or minimal debug information gives no types, and still gives lines", async () => {
  for (const flags of [["-gsplit-dwarf"], ["-gsplit-dwarf", "-gdwarf-4"], ["-g1"]]) {
    const program = open(await debugFirmware("variables", ...flags));
    assert.deepEqual(find(program, "pi").type, { kind: "opaque", name: "?", size: 8 });
    const [place] = program.placesAt(find(program, "filled").address);
    assert.equal(
      `${place.function} ${basename(place.file!)}:${place.line}`,
      `filled ${lineOf("variables", "void filled")}`,
    );
  }
});

Deno.test("a global without debug information is not mistaken for a static of its name", async () => {
  const program = open(
    await rigFirmware({
      "a.c": "static volatile int level = 1; int a(void) { return level; }",
      "b.S": ".data\n.global level\n.size level, 2\nlevel: .short 2\n",
    }),
  );
  assert.equal(find(program, "level").size, 2);
});

Deno.test("a variable in a scope has its type under its linker's name, or is suggested", async () => {
  const source = 'namespace app { extern "C" { float level = 21.5; } short depth = 3; }';
  const program = open(await rigFirmware({ "c.cpp": source }, ["-fno-exceptions", "c.cpp"]));
  for (const name of ["level", "app::level"]) assert.equal(initial(program, name), 21.5);
  assert.throws(() => program.variable("depth", () => true), /Did you mean "app::depth"/);
  assert.throws(() => program.variable("depth", (it) => it === "depth"), /"depth"\.$/);
  assert.throws(() => program.variable("qt", () => true), /"qt"\.$/);
});

Deno.test("a Rust enum with data is not shown as an empty struct", async () => {
  const elf = new Elf(
    Deno.readFileSync(await rigFirmware({ "a.c": "struct { float some; } option = { 1 };" })),
  );
  // Turns each named member into a variant part, since the tests have no Rust compiler.
  const { offset, size } = elf.sections.find(({ name }) => name === ".debug_abbrev")!;
  for (let at = offset!; at < offset! + size; at++) {
    if (elf.bytes.subarray(at, at + 3).join() === "13,0,3") elf.bytes[at] = 0x33;
  }
  assert.equal(initial(new Program(elf), "option"), null);
});

Deno.test("a function that was only inlined is not taken for a misspelt one", async () => {
  const source =
    "static inline int twice(int a) { return a * 2; } int f(int a) { return twice(a); }";
  const program = open(await rigFirmware({ "a.c": source }, ["-O2"]));
  assert.ok(!program.symbols.some(({ name }) => name === "twice"));
  assert.ok(program.mayHaveFunction("twice") && !program.mayHaveFunction("twise"));
});

Deno.test("every address has the functions and lines that addr2line gives it", async () => {
  const sections = ["-ffunction-sections", "-Wl,--gc-sections"];
  for (
    const flags of [["-O0"], ["-O2"], ["-Os", "-gdwarf-4"], ["-O2", ...sections], [
      "-O2",
      "-gdwarf-3",
      ...sections,
    ]]
  ) {
    const path = await rigFirmware({}, flags);
    const program = open(path);
    const addresses = program.symbols.filter((it) => it.isFunction)
      .flatMap(({ address, size }) => Array.from({ length: size / 2 }, (_, n) => address + 2 * n));
    const output = await sh("arm-none-eabi-addr2line", [
      "-afie",
      path,
      ...addresses.map((it) => it.toString(16)),
    ]);
    const expected = output.replace(/ \(discriminator \d+\)/g, "").split(/^0x.*\n/m).slice(1);
    assert.ok(addresses.length > 100);
    addresses.forEach((address, index) => {
      const lines = program.placesAt(address).map((it) =>
        `${it.function}\n${it.file}:${it.line}\n`
      );
      assert.equal(lines.join(""), expected[index], `${address.toString(16)} with ${flags}`);
    });
  }
});

Deno.test("the source list has every file and header by its full path", async () => {
  for (const version of ["-gdwarf-4", "-gdwarf-5"]) {
    const path = Deno.realPathSync(await rigFirmware({}, [version]));
    const files = open(path).sourceFiles();
    assert.ok(
      files.includes(`${dirname(path)}/main.c`) && files.includes(`${dirname(path)}/startup.c`),
    );
    assert.ok(files.some((file) => /^\/.*stdint.*\.h$/.test(file)));
  }
});

Deno.test("damaged debug information gives less, or a typed error", async () => {
  const original = Deno.readFileSync(await debugFirmware("variables", "-O2"));
  const sound = new Program(new Elf(original));
  const spots = sound.elf.sections.filter(({ name }) => /debug|tab$/.test(name))
    .map(({ offset, size }) => fc.integer({ min: offset!, max: offset! + size - 1 }));
  const edits = fc.array(fc.tuple(fc.oneof(...spots), fc.nat(255)), { minLength: 1 });
  await fc.assert(
    fc.property(edits, (changes) => {
      const bytes = original.slice();
      for (const [at, byte] of changes) bytes[at] = byte;
      try {
        const program = new Program(new Elf(bytes));
        program.sourceFiles();
        for (const { address } of sound.symbols.filter((it) => it.isFunction)) {
          program.placesAt(address);
          program.frameRulesAt(address + 4);
        }
        for (const name of ["motor", "fallback", "pi"]) initial(program, name);
      } catch (error) {
        if (!(error instanceof HiltError)) throw error;
      }
    }),
    { seed: 1, numRuns: 600 },
  );
});

Deno.test("a symbol may name a region that is larger than its file, and is then no function", async () => {
  const region = ".text; .global log; .type log, %object; log: .size log, 0x100000";
  const code = ".type entry, %function; entry: bx lr; .size entry, 2";
  const program = open(await rigFirmware({ "log.c": `__asm("${region}; ${code}");` }));
  const { address, type } = program.variable("log");
  assert.equal(type.size, 0x100000);
  assert.equal(program.functionAt(address + 0x80000), undefined);
});
