import { openSync, writeSync } from 'node:fs';
import { masked } from '../../harness/secrets.ts';

export interface JobLog {
  write(text: string): void;
  /** A line of the supervisor's own. */
  heading(text: string): void;
  mask(text: string): string;
}

const MAX_BYTES = 50 * 2 ** 20;
const MAX_LINE = 2 ** 20;

/** Writes whole lines, so that a secret which arrives in two pieces is masked too. */
export function openLog(path: string, secrets: string[]): JobLog {
  const file = openSync(path, 'a');
  const mask = (text: string): string => masked(text, secrets);
  let [pending, size] = ['', 0];
  const put = (text: string): void => {
    try {
      size += writeSync(file, mask(text));
    } catch {
      // A full disk must not end the supervisor while its processes run.
    }
  };
  return {
    mask,
    write(text) {
      if (size > MAX_BYTES) return;
      pending += text;
      const whole = pending.length > MAX_LINE ? pending.length : pending.lastIndexOf('\n') + 1;
      if (whole > 0) put(pending.slice(0, whole));
      pending = pending.slice(whole);
      if (size > MAX_BYTES) put('\n(The rest of the output is left out: the log is full.)\n');
    },
    heading(text) {
      put(`${pending === '' ? '' : `${pending}\n`}== ${new Date().toTimeString().slice(0, 8)} ${text}\n`);
      pending = '';
    },
  };
}
