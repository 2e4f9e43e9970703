/** Tells the code of kernels, vendors and toolchains from the application's, by where its source lay. */
import { posix } from "node:path";
import type { Place, Program } from "./program.ts";

const ANYWHERE = [
  /\/(newlib|libgloss|picolibc|libgcc|libstdc\+\+-v3|include\/c\+\+)\//,
  /\/(rustc\/[0-9a-f]{40}|rustlib\/src|\.cargo\/(registry|git))\//,
  /\/(cmsis_\w+|core_cm\w+)\.[ch]$/,
  /\/(stm32\w+_(hal|ll)(_(?!msp|conf|timebase)\w+)?|nrfx_\w+|fsl_\w+)\.[ch]$/,
];
const FREERTOS_CORE = /^(tasks|queue|list|timers|event_groups|stream_buffer|croutine)\.c$/;
const FREERTOS_PORT = /\/(port(asm)?\.[cS]|portmacro(common)?\.h|heap_\d\.c|mpu_wrappers\w*\.c)$/i;
/** Its samples and tests are applications. */
const ZEPHYR_PART = /^(kernel|arch|lib|include|subsys|drivers|soc|modules|\.\.\/modules)\//;

/** It calls the function of each of Zephyr's threads. What seems to have called it is stale. */
export const THREAD_ENTRY = "z_thread_entry";

const known = new WeakMap<Program, { freertos?: string; zephyr?: string }>();

/** Code without debug information counts as a library's. */
export function isLibrary(place: Place, program: Program): boolean {
  const { file } = place;
  return !file || ANYWHERE.some((it) => it.test(`/${file}`)) || isKernel(place, program);
}

/** An application may have a queue.c of its own, so the folder counts too. */
export function isKernel({ file = "" }: Place, program: Program): boolean {
  const { freertos, zephyr } = kernelFolders(program);
  if (zephyr !== undefined) {
    return ZEPHYR_PART.test(posix.relative(zephyr, posix.join("/", file))) ||
      file.includes("/include/generated/");
  }
  return freertos !== undefined && (FREERTOS_PORT.test(`/${file}`) ||
    posix.dirname(file) === freertos && FREERTOS_CORE.test(posix.basename(file)));
}

function kernelFolders(program: Program): { freertos?: string; zephyr?: string } {
  if (!known.has(program)) {
    const folderOf = (name: string): string | undefined => {
      // Finding a variable reads all of the debug information.
      if (!program.symbols.some((it) => it.name === name)) return undefined;
      const file = program.fileDefining(name);
      return file && posix.dirname(file);
    };
    const kernel = folderOf("_kernel");
    known.set(program, {
      freertos: folderOf("pxCurrentTCB"),
      zephyr: kernel?.endsWith("kernel") ? posix.join("/", kernel, "..") : undefined,
    });
  }
  return known.get(program)!;
}
