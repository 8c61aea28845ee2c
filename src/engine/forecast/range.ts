export interface Range {
  low: number;
  likely: number;
  high: number;
}

/** Nine outcomes in ten of a normal distribution lie within this many standard deviations. */
const DEVIATIONS = 1.64;
/** Agents' times and costs vary at least this much, however alike the first few happened to be. */
const LEAST_VARIATION = 0.3;

/**
 * By what factor a sum of `terms` figures that are like the `samples` may miss its likely value. It is large while there
 * are few samples to tell their mean, and when so few terms are left that a long one is not evened out.
 */
export function spreadOf(samples: number[], terms: number): number {
  const average = mean(samples);
  const variance = sum(samples.map((sample) => (sample - average) ** 2)) / (samples.length - 1);
  const variation = Math.max(LEAST_VARIATION, average > 0 ? Math.sqrt(variance) / average : 0);
  return Math.exp(DEVIATIONS * variation * Math.sqrt(1 / (samples.length - 2) + 1 / Math.max(1, terms)));
}

export function sum(figures: number[]): number {
  return figures.reduce((total, figure) => total + figure, 0);
}

export function mean(figures: number[]): number {
  return sum(figures) / figures.length;
}
