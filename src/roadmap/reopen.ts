import type { TextEdit } from '../os/decode.ts';

/** A file's text, and the line on which a task starts in it. */
interface Place {
  text: string;
  line: number;
}

/**
 * The edits that take off again the `marks` that were made on `before`, from a file that has moved on since. Each mark
 * is known by the start of its line, and is looked for nearest to where it stood in its task.
 */
export function unmarking(before: Place, marks: TextEdit[], now: Place): TextEdit[] {
  const starts = [0, ...[...now.text.matchAll(/\n/g)].map(({ index }) => index + 1)];
  const found = marks.flatMap((mark): TextEdit[] => {
    const above = before.text.slice(0, mark.start).split('\n');
    const lead = above.at(-1) ?? '';
    const marked = (lead + mark.text).toLowerCase();
    const expected = now.line + above.length - before.line - 1;
    const [nearest] = [...starts.entries()]
      .filter(([, start]) => now.text.slice(start, start + marked.length).toLowerCase() === marked)
      .toSorted(([a], [b]) => Math.abs(a - expected) - Math.abs(b - expected) || b - a);
    if (!nearest) return [];
    const start = nearest[1] + lead.length;
    return [{ start, end: start + mark.text.length, text: before.text.slice(mark.start, mark.end) }];
  });
  return [...new Map(found.map((edit) => [edit.start, edit])).values()];
}
