/** Measures rivals within one run, so that the machine's speed cancels out of their ratios. */

export type Samples<Name extends string> = Record<Name, number[]>;

export interface Rounds {
  rounds?: number;
  /** Rounds that run first and are not counted. */
  warmups?: number;
}

/** Turns a task into a measurement of its duration, in milliseconds. */
export function timed(task: () => unknown): () => Promise<number> {
  return async () => {
    const start = performance.now();
    await task();
    return performance.now() - start;
  };
}

/** Takes each measurement once a round, with a different one first each time. */
export async function interleave<Name extends string>(
  measurements: Record<Name, () => number | Promise<number>>,
  { rounds = 9, warmups = 1 }: Rounds = {},
): Promise<Samples<Name>> {
  const names = Object.keys(measurements) as Name[];
  const samples = {} as Samples<Name>;
  for (const name of names) samples[name] = [];
  for (let round = 0; round < warmups + rounds; round++) {
    for (let turn = 0; turn < names.length; turn++) {
      const name = names[(round + turn) % names.length];
      const value = await measurements[name]();
      if (round >= warmups) samples[name].push(value);
    }
  }
  return samples;
}

/** The value at `fraction` of the way through the sorted samples, interpolated. */
export function quantile(samples: number[], fraction: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * fraction;
  const below = sorted[Math.floor(position)];
  return below + (sorted[Math.ceil(position)] - below) * (position % 1);
}

export function median(samples: number[]): number {
  return quantile(samples, 0.5);
}

/** Prints each median, its range, and its ratio to the first one's. Returns the ratios. */
export function printRatios<Name extends string>(
  samples: Samples<Name>,
  unit = "ms",
): Record<Name, number> {
  const rows = Object.entries<number[]>(samples);
  const width = Math.max(...rows.map(([name]) => name.length));
  const figure = (value: number): string => value < 100 ? value.toPrecision(3) : value.toFixed(0);
  return Object.fromEntries(rows.map(([name, values]) => {
    const ratio = median(values) / median(rows[0][1]);
    const range = `${figure(quantile(values, 0))} to ${figure(quantile(values, 1))}`;
    console.log(
      `${name.padEnd(width)}  ${ratio.toFixed(2).padStart(6)}x  ` +
        `${figure(median(values)).padStart(7)} ${unit}  (${range}, n=${values.length})`,
    );
    return [name, ratio];
  })) as Record<Name, number>;
}

/** Prints whether a target holds. A miss makes the benchmark exit with 1. */
export function target(claim: string, met: boolean): void {
  console.log(`${met ? "met" : "MISSED"}: ${claim}`);
  if (!met) Deno.exitCode = 1;
}
