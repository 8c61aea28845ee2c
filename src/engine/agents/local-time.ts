import { DAY, MINUTE } from '../../model/time.ts';

/** `YYYY-MM-DD`. */
export function localDay(time: number, utcOffset: number): string {
  return localTime(time, utcOffset).slice(0, 10);
}

/** `YYYY-MM-DD HH:MM`. */
export function localTime(time: number, utcOffset: number): string {
  return new Date(time + utcOffset * MINUTE).toISOString().slice(0, 16).replace('T', ' ');
}

/** When the local day that holds `time` began. */
export function localMidnight(time: number, utcOffset: number): number {
  return Math.floor((time + utcOffset * MINUTE) / DAY) * DAY - utcOffset * MINUTE;
}

/** 0 is Sunday. */
export function localWeekday(time: number, utcOffset: number): number {
  return new Date(time + utcOffset * MINUTE).getUTCDay();
}
