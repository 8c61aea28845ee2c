import type { TextEdit } from '../../os/decode.ts';

/** A file's text, and the line on which a task starts in it. */
interface Place {
  text: string;
  line: number;
}

/**
 * The edits that take off again the `marks` that were made on `before`, from a file that has moved on since. Each mark
 * is known by what stands just before it, such as `[` or `"status": `, and is looked for nearest to where it was in its task.
 */
export function unmarking(before: Place, marks: TextEdit[], now: Place): TextEdit[] {
  const lines = now.text.split('\n');
  const found = marks.flatMap((mark): TextEdit[] => {
    const above = before.text.slice(0, mark.start).split('\n');
    const lead = /\S*\s*$/.exec(above.at(-1) ?? '')?.[0] ?? '';
    const expected = lines.slice(0, Math.max(0, now.line + above.length - before.line - 1)).join('\n').length;
    const marked = new RegExp((lead + mark.text).replace(/\W/g, String.raw`\$&`), 'gi');
    const distance = (index: number): number => Math.abs(now.text.lastIndexOf('\n', index) - expected);
    const [nearest] = [...now.text.matchAll(marked)]
      .map(({ index }) => index)
      .toSorted((a, b) => distance(a) - distance(b));
    if (nearest === undefined) return [];
    const start = nearest + lead.length;
    return [{ start, end: start + mark.text.length, text: before.text.slice(mark.start, mark.end) }];
  });
  return [...new Map(found.map((edit) => [edit.start, edit])).values()];
}
