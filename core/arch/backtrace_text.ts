import { posix } from "node:path";
import { formatAddress } from "../bytes.ts";
import { clip, printable } from "../text.ts";
import { isLibrary } from "../firmware/libraries.ts";
import type { Place, Program } from "../firmware/program.ts";

const MAX_LINES = 12;
const MAX_NAME_LENGTH = 48;

export interface Frame {
  address: number;
  /** The address follows a call. Otherwise it is that of the next instruction to run. */
  isReturn: boolean;
  /** The stack pointer in this code, where unwinding has told it. */
  sp?: number;
  /** The name of the exception that stopped this code. */
  interruptedBy?: string;
  /** What the registers of code that was stopped so held then. */
  registers?: Record<string, number>;
  /** The name of the exception that this code handles. */
  handler?: string;
}

/** A frame is several calls where functions were inlined. */
export interface Call {
  frame: Frame;
  place: Place;
  isInlined: boolean;
}

export function placesOf({ address, isReturn }: Frame, program?: Program): Place[] {
  return program?.placesAt(isReturn ? address - 2 : address) ?? [];
}

/** The innermost first. */
export function callsOf(frames: Frame[], program?: Program): Call[] {
  return frames.flatMap((frame) => {
    const places = placesOf(frame, program);
    return (places.length > 0 ? places : [{}])
      .map((place, index) => ({ frame, place, isInlined: index < places.length - 1 }));
  });
}

/** The innermost call in the application's own code, or else the innermost whole function. */
export function ownCall(frames: Frame[], program?: Program): Call | undefined {
  const calls = callsOf(frames, program);
  return calls.find(({ place }) => program && !isLibrary(place, program)) ??
    calls.find(({ isInlined }) => !isInlined);
}

export function describeCall({ frame, place }: Call): string {
  return describePlace(frame.address, place);
}

/** "main.c:88". */
export function describeSource({ file = "", line }: Place): string {
  return `${shortName(posix.basename(file))}:${line}`;
}

export function shortName(text: string): string {
  return clip(printable(text), MAX_NAME_LENGTH);
}

/** "parse_frame, main.c:88", or as much of it as is known, or else the address. */
export function describePlace(address: number, { function: name, file, line }: Place = {}): string {
  if (file && line) {
    return `${name ? shortName(name) : formatAddress(address)}, ${describeSource({ file, line })}`;
  }
  return name ? `${shortName(name)} (${formatAddress(address)})` : formatAddress(address);
}

/** A line for each call, the innermost first, and one for each exception between them. */
export function describeFrames(frames: Frame[], program?: Program): string[] {
  const lines = frames.flatMap((frame) => {
    const calls = callsOf([frame], program).map(describeCall);
    return frame.interruptedBy ? [`<${frame.interruptedBy}>`, ...calls] : calls;
  });
  const folded = foldRepeats(lines);
  if (folded.length <= MAX_LINES) return folded;
  return [...folded.slice(0, MAX_LINES - 1), `… ${folded.length - MAX_LINES + 1} more`];
}

function foldRepeats(lines: string[]): string[] {
  const runs: { line: string; times: number }[] = [];
  for (const line of lines) {
    if (runs.at(-1)?.line === line) runs[runs.length - 1].times++;
    else runs.push({ line, times: 1 });
  }
  return runs.map(({ line, times }) => times > 1 ? `${line} (${times} times)` : line);
}
