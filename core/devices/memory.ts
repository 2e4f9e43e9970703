/** A chip's memory, for as long as one has its debugger to oneself. */
export interface ChipMemory {
  read(address: number, size: number): Promise<Uint8Array>;
  write(address: number, bytes: Uint8Array): Promise<void>;
  /** Set only where `write` goes byte by byte, which registers do not take. It pauses the core. */
  writeHalted?(address: number, bytes: Uint8Array): Promise<void>;
  ramStart(): Promise<number>;
}

/** Reads and writes while the core runs. No restart comes into the middle of a task. */
export interface LiveMemory {
  /** How often a new debugger has taken over from one that had ended or frozen. */
  outages: number;
  use(signal: AbortSignal, task: (memory: ChipMemory) => Promise<unknown>): Promise<unknown>;
  /** For work that nobody waits for. Its time starts with its turn, which may follow a flash. */
  poll<T>(timeoutMs: number, task: (memory: ChipMemory) => Promise<T>): Promise<T>;
}
