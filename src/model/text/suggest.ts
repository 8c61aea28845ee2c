import { closest, distance } from 'fastest-levenshtein';

/** ` Did you mean "x"?`, or nothing when no candidate is near. */
export function didYouMean(given: string, candidates: readonly string[]): string {
  if (candidates.length === 0) return '';
  const best = closest(given, [...candidates]);
  const near = distance(given.toLowerCase(), best.toLowerCase()) <= Math.max(2, given.length / 3);
  return near ? ` Did you mean "${best}"?` : '';
}

/** "Part 7" is no typo of "Part 1". */
export function isTypoOf(title: string, before: string): boolean {
  if (title.replace(/\D/g, '') !== before.replace(/\D/g, '')) return false;
  return distance(title.toLowerCase(), before.toLowerCase()) <= Math.min(3, before.length / 5);
}
