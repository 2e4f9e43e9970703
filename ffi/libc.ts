/** The calls on processes that Deno lacks or will not make inside a sandbox. */
import { bind } from "./library.ts";

export const posix = bind("posix", {
  kill: { parameters: ["i32", "i32"], result: "i32" },
}).symbols;

export const linux = bind("linux", {
  close: { parameters: ["i32"], result: "i32" },
  fcntl: { parameters: ["i32", "i32", "i32"], result: "i32" },
  pipe2: { parameters: ["buffer", "i32"], result: "i32" },
  write: { parameters: ["i32", "buffer", "usize"], result: "isize" },
}).symbols;
