/** The words with which firmware says on its console that it has crashed. */
import { EspFatal } from "./esp_idf.ts";
import { ZephyrFatal } from "./zephyr.ts";

export interface FatalReader {
  /** Takes one trimmed line. Returns the cause when this line reports a fatal error. */
  read(line: string): string | undefined;
  /** A cause that is fatal if the firmware says nothing more. */
  readonly lastWords: string | undefined;
  /** What tells the latest error from another with that cause, as far as its lines have come. */
  readonly particulars?: string[];
}

/** A new system is a `FatalReader` and an entry here. */
export function fatalReaders(): FatalReader[] {
  return [new ZephyrFatal(), new EspFatal()];
}
