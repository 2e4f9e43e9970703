/** Each shape swings between -1 and 1 as its phase goes from 0 to 1. */
const SHAPES = {
  cosine: (phase: number): number => Math.cos(2 * Math.PI * phase),
  sine: (phase: number): number => Math.sin(2 * Math.PI * phase),
  triangle: (phase: number): number => 1 - 4 * Math.abs(phase - 0.5),
  square: (phase: number): number => phase < 0.5 ? 1 : -1,
  ramp: (phase: number): number => 2 * phase - 1,
};

export const WAVE_SHAPES = Object.keys(SHAPES) as (keyof typeof SHAPES)[];

export interface Wave {
  shape: keyof typeof SHAPES;
  samples: number;
  offset: number;
  amplitude: number;
  periods: number;
}

/** The first sample is at the start of the first period, and the last at the end of the last. */
export function generateWave({ shape, samples, offset, amplitude, periods }: Wave): number[] {
  return Array.from({ length: samples }, (_, index) => {
    const turns = periods * index / Math.max(1, samples - 1);
    const phase = turns > 0 && Number.isInteger(turns) && index === samples - 1 ? 1 : turns % 1;
    return offset + amplitude * SHAPES[shape](phase);
  });
}
