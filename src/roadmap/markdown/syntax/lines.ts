import { checkLineCount } from '../../limits.ts';
import type { Outline } from './outline.ts';

const MOST_BLANK = 20;

/** The lines of a text. Every reader keeps a few numbers for each, so a long run of blank ones is shortened. */
export function linesOf(file: string, saved: string): Pick<Outline, 'lines' | 'offsets' | 'lineNumber'> {
  const text = saved.replace(/[\u00A0\u2007\u202F\u3000]/g, ' ');
  const [lines, offsets, numbers]: [string[], number[], number[]] = [[], [], []];
  const ends = /\r\n|\r|\n|$/g;
  for (let [start, number, blank] = [0, 1, 0]; ; start = ends.lastIndex, number++) {
    const end = ends.exec(text);
    const line = text.slice(start, end?.index);
    blank = line.trim() === '' ? blank + 1 : 0;
    if (blank <= MOST_BLANK) {
      checkLineCount(lines.push(line), file);
      offsets.push(start);
      numbers.push(number);
    }
    if (!end?.[0]) return { lines, offsets, lineNumber: (at) => numbers[at - 1] ?? at };
  }
}
