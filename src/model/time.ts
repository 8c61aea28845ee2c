export const SECOND = 1000;
export const MINUTE = 60_000;
export const HOUR = 3_600_000;
export const DAY = 86_400_000;
/** With a longer delay, `setTimeout` fires at once. */
export const LONGEST_TIMER: number = 2 ** 31 - 1;

const UNITS: Record<string, number> = { s: SECOND, m: MINUTE, h: HOUR, d: DAY };

/** Milliseconds in `30s`, `10m`, `2h` or `7d`. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)\s*([smhd])$/i.exec(text.trim()) ?? [];
  const ms = Math.round(Number(amount) * (UNITS[unit.toLowerCase()] ?? 0));
  return ms > 0 ? ms : undefined;
}

/** A length of time as people say it: `45s`, `12m`, `2h 5m`, `3d 1h`. */
export function formatDuration(ms: number): string {
  if (ms < MINUTE) return `${Math.max(0, Math.round(ms / SECOND))}s`;
  if (ms < HOUR) return `${Math.floor(ms / MINUTE)}m`;
  const [large, small, names] = ms < DAY ? [HOUR, MINUTE, 'hm'] : [DAY, HOUR, 'dh'];
  const rest = Math.floor((ms % large) / small);
  return `${Math.floor(ms / large)}${names[0]}${rest > 0 ? ` ${rest}${names[1]}` : ''}`;
}
