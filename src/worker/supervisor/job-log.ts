import { openSync, writeSync } from 'node:fs';
import { masked } from '../../harness/secrets.ts';
import { tail } from '../../model/text/text.ts';
import { lineSplitter } from '../../os/lines.ts';

export interface JobLog {
  write(text: string): void;
  /** A line of the supervisor's own. */
  heading(text: string): void;
  mask(text: string): string;
}

const MAX_BYTES = 50 * 2 ** 20;
const KEPT_WHEN_FULL = 256 * 2 ** 10;

/**
 * Writes whole lines, so that a secret which arrives in two pieces is masked too. Once it is full, it keeps only the
 * end of each command's output, where a failure shows.
 */
export function openLog(path: string, secrets: string[]): JobLog {
  const file = openSync(path, 'a');
  const mask = (text: string): string => masked(text, secrets);
  let [ready, size, cut] = ['', 0, false];
  const lines = lineSplitter((line) => (ready += `${line}\n`), mask);
  const flush = (): void => {
    try {
      size += writeSync(file, `${cut ? '(The log is full: some output is left out here.)\n' : ''}${mask(ready)}`);
    } catch {
      // A full disk must not end the supervisor while its processes run.
    }
    [ready, cut] = ['', false];
  };
  return {
    mask,
    write(text) {
      lines.write(text);
      if (ready !== '' && size <= MAX_BYTES) flush();
      if (ready.length > 2 * KEPT_WHEN_FULL) [ready, cut] = [tail(mask(ready), KEPT_WHEN_FULL), true];
    },
    heading(text) {
      lines.end();
      ready += `== ${new Date().toTimeString().slice(0, 8)} ${text}\n`;
      flush();
    },
  };
}
