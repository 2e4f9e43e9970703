import { type ErrorType, HiltError, messageOf } from "../errors.ts";
import { MAX_YAML_BYTES } from "./document.ts";

export interface ReadErrors {
  missing: ErrorType;
  unreadable: ErrorType;
  invalid: ErrorType;
}

/** The bytes of a plan or bench file. `name` is what errors call it. */
export function readYamlBytes(path: string, name: string, errors: ReadErrors): Uint8Array {
  try {
    const { isFile, size } = Deno.statSync(path);
    if (!isFile) throw new Error("it is not a regular file");
    checkYamlSize(size, name, errors.invalid);
    return Deno.readFileSync(path);
  } catch (error) {
    if (error instanceof HiltError) throw error;
    throw error instanceof Deno.errors.NotFound
      ? new HiltError(errors.missing, `${name} does not exist.`, { path: name })
      : new HiltError(errors.unreadable, `Cannot read ${name}: ${messageOf(error)}.`, {
        path: name,
      });
  }
}

export function checkYamlSize(size: number, name: string, invalid: ErrorType): void {
  if (size <= MAX_YAML_BYTES) return;
  const summary = `${name} has ${size} bytes; the limit is ${MAX_YAML_BYTES}.`;
  throw new HiltError(invalid, summary, { path: name });
}

export function decodeYaml(bytes: Uint8Array, name: string, invalid: ErrorType): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new HiltError(invalid, `${name} is not UTF-8 text. Save it as UTF-8.`, { path: name });
  }
}
