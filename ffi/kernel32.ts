/** Windows' job objects and process handles. A handle of 0, or a result of 0, is a failure. */
import { bind } from "./library.ts";

export const kernel32 = bind("kernel32", {
  AssignProcessToJobObject: { parameters: ["usize", "usize"], result: "i32" },
  CloseHandle: { parameters: ["usize"], result: "i32" },
  CreateJobObjectW: { parameters: ["usize", "usize"], result: "usize" },
  GetExitCodeProcess: { parameters: ["usize", "buffer"], result: "i32" },
  OpenProcess: { parameters: ["u32", "i32", "u32"], result: "usize" },
  SetInformationJobObject: { parameters: ["usize", "i32", "buffer", "u32"], result: "i32" },
  TerminateProcess: { parameters: ["usize", "u32"], result: "i32" },
}).symbols;
