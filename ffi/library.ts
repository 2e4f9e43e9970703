/** Where each platform keeps the libraries, and how to bind one that may be absent. */
type Names = Partial<Record<typeof Deno.build.os, string[]>>;

const LIBRARIES = {
  /** For calls whose constants and structures are those of Linux on x86-64 and Arm64. */
  linux: { linux: ["libc.so.6"] },
  /** For standard C alone. */
  c: { linux: ["libc.so.6"], darwin: ["libSystem.B.dylib"], windows: ["msvcrt.dll"] },
  /** For calls that Linux and macOS declare alike. */
  posix: { linux: ["libc.so.6"], darwin: ["libSystem.B.dylib"] },
  kernel32: { windows: ["kernel32.dll"] },
  serialport: {
    linux: ["libserialport.so.0"],
    darwin: ["/opt/homebrew/lib/", "/usr/local/lib/", "/opt/local/lib/"]
      .map((folder) => `${folder}libserialport.0.dylib`),
    windows: ["libserialport-0.dll", "libserialport.dll"],
  },
} satisfies Record<string, Names>;

type Symbols<S extends Deno.ForeignLibraryInterface> = Deno.DynamicLibrary<S>["symbols"];

export const onLinux: boolean = Deno.build.os === "linux";

/** Binds a library now, while FFI is allowed. If it is absent, using a symbol throws `missing`. */
export function bind<const S extends Deno.ForeignLibraryInterface>(
  library: keyof typeof LIBRARIES,
  symbols: S,
  missing: (cause: unknown) => Error = () => new Error(`Not supported on ${Deno.build.os}.`),
): { symbols: Symbols<S>; loaded: boolean } {
  let cause: unknown;
  for (const name of (LIBRARIES[library] as Names)[Deno.build.os] ?? []) {
    try {
      return { symbols: Deno.dlopen(name, symbols).symbols, loaded: true };
    } catch (error) {
      cause = error;
    }
  }
  const get = (): never => {
    throw missing(cause);
  };
  return { symbols: new Proxy({} as Symbols<S>, { get }), loaded: false };
}
