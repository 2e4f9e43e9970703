/** The 97.5% points of Student's t for 1 to 6 degrees of freedom, where the series is too coarse. */
const FIRST_T = [12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469];
const Z = 1.959964;

export interface Estimate {
  mean: number;
  /** The 95% confidence interval of the mean. One run has none. */
  ci95?: [number, number];
}

export function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

export function estimate(values: number[]): Estimate {
  const [centre, freedom] = [mean(values), values.length - 1];
  if (freedom === 0) return { mean: centre };
  const squares = values.reduce((sum, value) => sum + (value - centre) ** 2, 0);
  const margin = studentT(freedom) * Math.sqrt(squares / freedom / values.length);
  return { mean: centre, ci95: [centre - margin, centre + margin] };
}

/** Fisher's expansion of the quantile in powers of 1/n. */
export function studentT(n: number): number {
  return FIRST_T[n - 1] ?? Z + (Z ** 3 + Z) / (4 * n) +
      (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / (96 * n ** 2) +
      (3 * Z ** 7 + 19 * Z ** 5 + 17 * Z ** 3 - 15 * Z) / (384 * n ** 3);
}

export function round(value: number, places: number = 3): number {
  return Number(value.toFixed(places)) + 0;
}
