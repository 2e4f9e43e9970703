/** A real build, for a plan that passes on whatever it makes. */
import assert from "node:assert/strict";
import { sh } from "../../../tests/support/process.ts";
import { tempFolder } from "../../../tests/support/temp.ts";
import { noteBuilds } from "../../record/builds.ts";
import { judgeGreen } from "./mod.ts";

const MAKEFILE = `build/app.hex: build/app.elf
	arm-none-eabi-objcopy -O ihex $< $@
build/app.elf: main.c build/rate.h
	arm-none-eabi-gcc -g -nostdlib -e main -Ibuild main.c -Wl,-Map=build/app.map -o $@
build/rate.h: gen.sh rate.txt
	mkdir -p build && sh gen.sh >$@
`;

async function project(temp, image = "build/app.elf") {
  await temp.write("Makefile", MAKEFILE);
  await temp.write("main.c", '#include "rate.h"\nint main(void) { return RATE; }\n');
  await temp.write("gen.sh", 'echo "#define RATE $(cat rate.txt)"\n');
  await temp.write("rate.txt", "1");
  const place = { workspace: temp.root, stateDir: temp.path(".state") };
  const standings = [{ plan: "plan.yaml", builds: [{ path: image, passedWith: [] }] }];
  return {
    // Files take their times from a clock that ticks every 10 ms at worst.
    does: (command) => sh("sh", ["-ec", `sleep 0.02; ${command}`], { cwd: temp.root }),
    runs: () => noteBuilds(place, [image]),
    says: (summary, why) => assert.match(judgeGreen(place, standings).summary, summary, why),
  };
}

Deno.test("no touch or copy of an image makes up for a change, but a build does", async () => {
  await using temp = await tempFolder();
  const { does, runs, says } = await project(temp);
  await does("make");
  says(/Run its plans again/);
  for (
    const [file, change] of [
      ["main.c", "echo '// A comment.' >>main.c"],
      ["gen.sh", "echo '# A comment.' >>gen.sh"],
      ["rate.txt", "echo 2 >rate.txt"],
      ["Makefile", "mv Makefile .kept"],
    ]
  ) {
    runs();
    says(/^Green/, change);
    await does(change);
    for (const fake of ["touch build/app.elf", "cp build/app.elf .elf; cp .elf build/app.elf"]) {
      await does(fake);
      runs();
      says(new RegExp(`: ${file} changed after build/app.elf was built`), fake);
    }
    await does("rm build/app.elf; cp .elf build/app.elf");
    says(/Run its plans again/, change);
    await does("test -e Makefile || mv .kept Makefile; make -B");
  }
});

Deno.test("prose, and a source that is as it was, need no build", async () => {
  await using temp = await tempFolder();
  const { does, runs, says } = await project(temp);
  await does("make");
  runs();
  await does("echo Hello >README.md; cp main.c .c; rm main.c; mv .c main.c; touch gen.sh");
  says(/^Green/);
  await does("echo passed >result.txt");
  says(/result.txt changed after .* name it in .gitignore/);
  await does("echo result.txt >.gitignore");
  says(/^Green/);
  await does("echo '' >>rate.txt; make");
  says(/Run its plans again/);
  runs();
  says(/^Green/);
});

Deno.test("a large input that is written just before a build and its run has not changed", async () => {
  await using temp = await tempFolder();
  const { does, runs, says } = await project(temp);
  // Only a run within the same second has to read the file.
  await new Promise((resolve) => setTimeout(resolve, 1000 - Date.now() % 1000));
  await does("truncate -s 9M model.dat; sleep 0.02; make");
  runs();
  says(/^Green/);
  await does("printf x | dd of=model.dat conv=notrunc status=none");
  says(/model.dat changed after/);
});

Deno.test("a build is not of a source that was put back after it", async () => {
  await using temp = await tempFolder();
  const { does, runs, says } = await project(temp);
  await does("make");
  runs();
  await does("echo 2 >rate.txt; make; sleep 0.02; printf 1 >rate.txt");
  runs();
  says(/rate.txt changed after/);
  await does("make");
  runs();
  says(/^Green/);
});

Deno.test("a new link does not make up for a library that was not built", async () => {
  await using temp = await tempFolder();
  const { does, runs, says } = await project(temp);
  const library = "cd lib; arm-none-eabi-gcc -g -c pin.c; arm-none-eabi-ar r libpin.a pin.o";
  const link =
    "arm-none-eabi-gcc -g -nostdlib -e main -u pin -Ibuild main.c lib/*.a -o build/app.elf";
  await temp.write("lib/pin.c", "int pin(void) { return 1; }\n");
  await does(`make; (${library}); sleep 0.02; sed -i s/1/2/ lib/pin.c`);
  await does(link);
  runs();
  says(/lib\/pin.c is newer than lib\/pin.o. Build that, and then build\/app.elf/);
  // An old object of the host's unit tests is none of the image's.
  await does("cc -g -c -Ibuild main.c -o build/main.o; touch -t 200101010000 build/main.o");
  await does(`(${library}); ${link}`);
  runs();
  await does("touch lib/pin.c");
  says(/^Green/);
});

Deno.test("an older copy is no bar to a build with the same bytes, unless it is put back", async () => {
  await using temp = await tempFolder();
  const { does, runs, says } = await project(temp);
  await does(
    "make; cp build/app.elf old.elf; sleep 0.02; echo >>gen.sh; make; cmp old.elf build/app.elf",
  );
  runs();
  says(/^Green/);
  for (
    const restore of [
      "rm build/app.elf; cp old.elf build/app.elf",
      "rm -r build; mkdir build; cp saved/rate.h build; cp saved/app.* build; touch build/app.map",
    ]
  ) {
    await does(`cp -r build saved; sleep 0.02; echo >>gen.sh; sleep 0.02; ${restore}`);
    runs();
    says(/is the same build as/, restore);
  }
});

Deno.test("an old build is old at its first run too, under any name", async () => {
  for (
    const [image, fake, summary] of [
      ["build/app.elf", "touch build/app.elf", /gen.sh changed after/],
      ["copy.elf", "cp build/app.elf copy.elf", /same build as build\/app.elf, .* than gen.sh/],
      ["build/app.hex", "cp build/app.hex .hex; mv .hex build/app.hex", /as build\/app.elf/],
    ]
  ) {
    await using temp = await tempFolder();
    const { does, runs, says } = await project(temp, image);
    await does(`make; sleep 0.02; echo >>gen.sh; ${fake}`);
    runs();
    says(summary, fake);
    await does("rm -f copy.elf; make; cp build/app.elf copy.elf");
    runs();
    says(/^Green/, fake);
  }
});

Deno.test("an edit that keeps the size and the date is seen in the second of a run", async () => {
  await using temp = await tempFolder();
  const { does, runs, says } = await project(temp);
  await does("touch -d 2020-01-01 rate.txt; make");
  const second = () => Math.floor(Date.now() / 1000);
  for (let start, rate = 2; start !== second() && rate < 10; rate++) {
    start = second();
    await does("touch -d 2020-01-01 rate.txt; make -B");
    runs();
    says(/^Green/);
    await does(`printf ${rate} >rate.txt; touch -d 2020-01-01 rate.txt`);
  }
  says(/rate.txt changed after build\/app.elf was built/);
});
