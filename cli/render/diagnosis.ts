import type { Facts } from "../../core/errors.ts";
import { field } from "./result.ts";

/** What stands under a diagnosis's one line. */
export function renderDiagnosis(diagnosis: Facts): string[] {
  const { backtrace = [], fault, values = {}, note } = diagnosis as {
    backtrace?: string[];
    fault?: { causes: string[] };
    values?: Facts;
    note?: string;
  };
  const { causes = [], ...registers } = fault ?? {};
  const words = Object.entries(registers).map(([name, hex]) => `${name.toUpperCase()} ${hex}`);
  return [
    ...field("backtrace", backtrace),
    ...field("fault", fault ? [...causes, words.join(", ")] : []),
    ...field("values", Object.entries(values).map(([name, value]) => `${name} = ${value}`)),
    ...field("note", note ? [note] : []),
  ];
}

/** The diagnosis that a failure carries: one line, and the details only of a fault. */
export function renderDiagnosed(failure: Facts): string[] {
  const diagnosis = failure.diagnosis as Facts | undefined;
  if (!diagnosis) return [];
  const details = diagnosis.state === "faulted" ? renderDiagnosis(diagnosis) : [];
  return [...field("diagnosis", [String(diagnosis.summary)]), ...details];
}
