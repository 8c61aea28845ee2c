import type { Proof } from '../../model/task.ts';
import { valuesOf, type Field } from './fields.ts';
import type { Outline } from './syntax/outline.ts';
import { wordingOf } from './syntax/wording.ts';

/** A proof runs only when it is one code span and nothing else, or a `Run:` line. */
export function proofsOf(fields: readonly Field[]): Proof[] {
  return fields.flatMap(({ name, values }, index) => {
    if (name !== 'proof' && name !== 'run') return [];
    // "Run the test and see it fail" is a step on the way, and no proof of the result.
    const next = fields[index + 1];
    const mustFail = next?.name === 'expected' && /^\W*fail/i.test(next.values[0] ?? '');
    return values.map((text) => {
      const run = name === 'run' ? text : /^run: ?(.*)$/i.exec(text)?.[1];
      const command = run === undefined ? soleSpan(text) : runCommand(run);
      return command && !mustFail ? { text, command } : { text };
    });
  });
}

/** The paths in a list or table of files, without line numbers. */
export function pathsOf(values: readonly string[]): string[] {
  const paths = values.flatMap((value) => {
    const spans = [...value.matchAll(/`([^`]+)`/g)].map((match) => match[1] ?? '');
    return (spans.length > 0 ? spans : value.split(/[\s,;|]+/))
      .map((path) => path.replace(/^\.\/|:\d[\d,-]{0,40}$/g, ''))
      .filter((path) => /^[^\s()]+$/.test(path) && (/\w\/|\.[a-z]\w{0,9}$/i.test(path) || /^[A-Z]\w+file$/.test(path)));
  });
  return [...new Set(paths)];
}

/** What the lines say that a review depends on: all but marks, status and evidence. */
export function wordingAt(outline: Outline, start: number, end: number, fields: readonly Field[]): string[] {
  const lines = outline.lines.slice(start, end);
  for (const field of fields)
    if (field.name === 'evidence' || field.name === 'status') lines.fill('', field.line - start, field.end - start);
  return wordingOf(lines);
}

export function hasTag(fields: readonly Field[], tag: string): boolean {
  return valuesOf(fields, 'tags').some((value) =>
    value
      .toLowerCase()
      .split(/[^\p{L}-]+/u)
      .includes(tag),
  );
}

function soleSpan(text: string): string | undefined {
  const [, fence = '', inside = ''] = /^(`{1,2})([^`\n](?:.*[^`])?)\1$/.exec(text) ?? [];
  return inside.includes(fence) ? undefined : inside.trim();
}

function runCommand(text: string): string | undefined {
  return text.includes('`') ? (soleSpan(text) ?? /^`([^`]+)`[^`]*$/.exec(text)?.[1]) : text;
}
