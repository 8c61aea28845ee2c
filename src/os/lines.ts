import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { text as wholeText } from 'node:stream/consumers';
import { unlessMissing } from './files.ts';

export interface LineSplitter {
  write(text: string): void;
  /** Hands over a last line that has no line end. */
  end(): void;
}

const KEPT_AT_EACH_END = 32 * 2 ** 10;

/**
 * Cuts text into lines in bounded memory, which readline does not: an endless line loses its middle.
 * `mask` comes before that, since a secret that has been cut in two is no longer found.
 */
export function lineSplitter(
  onLine: (line: string) => void,
  mask = (text: string): string => text,
  longest = 4 * KEPT_AT_EACH_END,
): LineSplitter {
  let partial = '';
  return {
    write(text) {
      const [first = '', ...rest] = text.split('\n');
      partial += first;
      if (partial.length > longest) {
        const whole = mask(partial);
        partial = `${whole.slice(0, KEPT_AT_EACH_END)} … ${whole.slice(-KEPT_AT_EACH_END)}`;
      }
      for (const next of rest) {
        onLine(partial.replace(/\r$/, ''));
        partial = next;
      }
    },
    end() {
      if (partial) onLine(partial);
      partial = '';
    },
  };
}

/** Reads a file of any size, line by line. */
export async function eachLine(path: string, onLine: (line: string) => void): Promise<void> {
  const lines = lineSplitter(onLine);
  for await (const text of createReadStream(path, 'utf8')) lines.write(text as string);
  lines.end();
}

/** The first or the last `bytes` of a file of any size, and whether that is all of it. A missing file is empty. */
export async function readPart(
  path: string,
  part: 'start' | 'end',
  bytes: number,
): Promise<{ text: string; whole: boolean }> {
  const size = (await unlessMissing(stat(path)))?.size ?? 0;
  const start = part === 'start' ? 0 : Math.max(0, size - bytes);
  const text = size === 0 ? '' : await wholeText(createReadStream(path, { start, end: start + bytes - 1 }));
  return { text, whole: size <= bytes };
}
