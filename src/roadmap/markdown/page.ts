import type { TextEdit } from '../../os/decode.ts';
import type { ParsedTask } from '../parsed-task.ts';
import { standingOf } from '../status.ts';
import { pathsOf, proofsOf, wordingAt } from './details.ts';
import { fieldsOf, valuesOf, type Field } from './fields.ts';
import { indentOf, isItem, type Node, type Outline } from './syntax/outline.ts';
import { plain, wordsOf } from './syntax/wording.ts';

/** A file that is one task: a brief, a Backlog.md task or a package spec. */
export interface Page {
  heading: string;
  /** The labelled lines above its first section. */
  header: Field[];
  parts: Pick<ParsedTask, 'file' | 'line' | 'text' | 'wording' | 'acceptance' | 'proofs' | 'files' | 'boxStates'>;
}

const NOTES = /^(?:progress|lessons|(?:implementation )?notes|evidence|final summary|status)\b/i;

export function pageOf(outline: Outline): Page {
  const { file, lines, nodes, bodyStart } = outline;
  const headings = nodes.filter(({ kind }) => kind === 'heading');
  const title = headings[0]?.level === 1 ? headings[0] : undefined;
  const fields = fieldsOf(outline, bodyStart, lines.length);
  const headerEnd = headings[title ? 1 : 0]?.line ?? lines.length;
  // The sections that an implementer is meant to fill in are no part of what was asked.
  const asked = { ...outline, lines: [...lines] };
  for (const { line, end } of sectionsOf(outline, NOTES)) asked.lines.fill('', line, end);
  const own = fields.filter(({ line }) => asked.lines[line] !== '');
  const proofs = { name: 'proof' as const, values: entriesOf(outline, /^proofs?\b/i), line: 0, end: 0 };
  const files = entriesOf(outline, /^files?\b/i).map((entry) =>
    entry.startsWith('|') ? (entry.split('|')[1] ?? '') : (/`[^`]+`/.exec(entry)?.[0] ?? entry),
  );
  return {
    heading: plain(title?.title ?? ''),
    header: fields.filter(({ line }) => line < headerEnd),
    parts: {
      file,
      line: 1,
      text: lines.slice(bodyStart).join('\n').trim(),
      wording: wordingAt(asked, bodyStart, lines.length, fields),
      acceptance: [
        ...entriesOf(outline, /^(?:hardware )?(?:acceptance|definition of done|done when|success criteria)/i),
        ...valuesOf(own, 'acceptance'),
      ],
      proofs: proofsOf([proofs, ...own]),
      files: pathsOf([...files, ...valuesOf(own, 'files')]),
      boxStates: nodes.flatMap(({ box }) => box?.mark ?? []).join(),
    },
  };
}

/** The outermost sections whose heading matches. */
export function sectionsOf({ nodes }: Outline, heading: RegExp): Node[] {
  let end = 0;
  return nodes.filter((node) => {
    const matches =
      node.kind === 'heading' &&
      node.level > 1 &&
      node.line >= end &&
      heading.test(plain(node.title).replace(/^[^\p{L}]+/u, ''));
    if (matches) end = node.end;
    return matches;
  });
}

/** The bullets, rows and paragraphs of those sections, each with all that is nested in it. */
export function entriesOf(outline: Outline, heading: RegExp): string[] {
  return sectionsOf(outline, heading).flatMap((section) => {
    const entries: string[] = [];
    let wraps = false;
    for (let line = section.line + 1; line < section.end; line++) {
      const text = outline.samples.get(line) === 'comment' ? '' : (outline.lines[line] ?? '');
      const words = /^(?:#|---|\|[ :|-]*$)/.test(text) ? '' : wordsOf(text).replace(/^#\d+ /, '');
      const continues = indentOf(text) >= 2 || (wraps && !isItem(text) && !text.startsWith('|'));
      if (words) entries.push(continues && entries.length > 0 ? `${entries.pop()} ${words}` : words);
      wraps = words !== '';
    }
    return entries;
  });
}

/** The edit that makes a `Status:` line say done. What follows its first word stays, unless it would cast doubt. */
export function statusEdit({ lines, offsets }: Outline, field: Field): TextEdit {
  const line = lines[field.line] ?? '';
  const label = /^[^:：]*[:：][*_]* */.exec(line)?.[0] ?? '';
  const start = (offsets[field.line] ?? 0) + label.length;
  const word = /^(?:open|ready|to ?do|pending|planned|in.progress)(?=\s*$| ?[—–(,;.])/i.exec(
    line.slice(label.length),
  )?.[0];
  if (word && standingOf(`done ${field.values.join(' ').slice(word.length)}`).status === 'done')
    return { start, end: start + word.length, text: 'done' };
  const end = (offsets[field.end - 1] ?? 0) + (lines[field.end - 1] ?? '').trimEnd().length;
  return { start, end: Math.max(start, end), text: 'done' };
}
