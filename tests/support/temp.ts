import { dirname, resolve } from "node:path";

/** A folder that is removed on dispose. Names are relative to it, or absolute. */
export class TempFolder implements AsyncDisposable {
  constructor(readonly root: string) {}

  path(...parts: string[]): string {
    return resolve(this.root, ...parts);
  }

  /** Writes a file and the folders above it, and returns its path. */
  async write(name: string, content: string | Uint8Array, mode?: number): Promise<string> {
    const path = this.path(name);
    await Deno.mkdir(dirname(path), { recursive: true });
    const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
    await Deno.writeFile(path, bytes, { mode });
    return path;
  }

  async copy(from: string, name: string): Promise<string> {
    return this.write(name, await Deno.readFile(from));
  }

  read(name: string): Promise<string> {
    return Deno.readTextFile(this.path(name));
  }

  // deno-lint-ignore no-explicit-any
  async readJson(name: string): Promise<any> {
    return JSON.parse(await this.read(name));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return Deno.remove(this.root, { recursive: true });
  }
}

export async function tempFolder(): Promise<TempFolder> {
  return new TempFolder(await Deno.realPath(await Deno.makeTempDir({ prefix: "hilt-test-" })));
}
