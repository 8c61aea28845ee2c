import { isIdList } from './references.ts';
import { indentOf, isItem, type Node, type Outline, ownEndOf } from './syntax/outline.ts';
import { cellsOf } from './syntax/tables.ts';
import { plain, wordsOf } from './syntax/wording.ts';

/** A labelled line, such as `- **Done when**: ...`, with the lines that continue it and the bullets under it. */
export interface Field {
  name: FieldName;
  /** As written. */
  label?: string;
  /** The text after the label, then one entry a bullet. */
  values: string[];
  line: number;
  end: number;
}

export type FieldName =
  | 'acceptance'
  | 'proof'
  | 'run'
  | 'expected'
  | 'needs'
  | 'blocks'
  | 'blocked'
  | 'split'
  | 'files'
  | 'evidence'
  | 'id'
  | 'priority'
  | 'status'
  | 'tags'
  | 'track'
  | 'other';

const LABELS: Record<Exclude<FieldName, 'other'>, RegExp> = {
  acceptance:
    /^(?:done when|acceptance(?: criteria| tests?)?|definition of done|success criteria|after this|independent test|criterios de aceptación|critérios de aceitação|critères d.acceptation|akzeptanzkriterien|验收标准|完了条件|критерии приёмки)$/,
  proof: /^(?:proofs?|verify|verification)$/,
  run: /^run$/,
  expected: /^expected$/,
  needs:
    /^(?:deps?|depends(?:[ _-]on)?|dependenc(?:y|ies)|blocked[ _-]by|after|prerequisites?|depend[eê]ncias?|depende de|dépend(?:ances?| de)|abhängig(?:keiten?| von)|зависи(?:мости|т от)|(?:前置)?依[赖賴存](?:任务|关系|関係|项)?|前置(?:任务|条件)|의존성?)$/,
  blocks: /^blocks$/,
  split: /^split from$/,
  blocked: /^blocked$/,
  files: /^files?(?: to (?:create|modify|change|touch).*)?$/,
  evidence: /^evidence$/,
  id: /^id$/,
  priority: /^priority$/,
  status: /^(?:status|estado|statut|статус|[状狀][态態]|ステータス|상태)$/,
  tags: /^(?:tags|labels)$/,
  track: /^track$/,
};

/** Each has other uses, as "After:" is the other half of "Before:". They count only when what follows is ids. */
const MAYBE_NEEDS = /^(?:after|requires|needs|builds on|prereqs?|waits? for|blocked on)$/i;
const MAYBE_BLOCKS = /^(?:unblocks|enables|(?:required|needed) by)$/i;
/** Where a second field starts on a line: at a bold label, or at a plain one after a bar or a dot. */
const NEXT_FIELD =
  /(?: ?[|·•;,—–] ?| )(?=\*\*\p{L}[^*:：]{0,39}(?:\*\* ?[:：]|[:：]\*\*))| ?[|·•] ?(?=\p{L}[\p{L} -]{0,39}[:：](?!\/))/u;

const LABEL =
  /^(?:> ?)?([*_]{0,3})(\p{L}[\p{L}\d /_-]{0,39}?)([*_]{0,3})(?: ?[(（]([^()（）]{0,60})[)）])?([*_]{0,3}) ?[:：](?!\/\/)([*_]{0,3})(.*)$/u;

/** Prerequisites on a line of their own, in a tag or with no colon. They count only when they are ids. */
const LOOSE_NEEDS = /^(?:\(after:|\(?[*_]{0,2}(?:depends on|blocked by):?[*_]{0,2}) ([^()]{1,400}?)\)?\.?$/i;

/** The fields on the lines from `start` up to `end`. */
export function fieldsOf(outline: Outline, start: number, end: number): Field[] {
  const fields: Field[] = [];
  let open: { field: Field; indent: number; ownsSiblings: boolean } | undefined;
  for (let line = start; line < end; line++) {
    const text = outline.lines[line] ?? '';
    const words = wordsOf(text);
    if (words === '' || outline.samples.get(line) === 'comment') continue;
    const isCode = outline.samples.has(line);
    const all = isCode ? [] : labelsOf(words);
    const labelled = all.find(({ name }) => name !== 'other') ?? all[0];
    const indent = indentOf(text);
    const isBullet = !isCode && isItem(text);

    if (open && (labelled?.name ?? 'other') === 'other' && !/^\s*(?:#|---)/.test(isCode ? '' : text)) {
      const { field } = open;
      const isUnder = indent > open.indent || (indent === open.indent && open.ownsSiblings);
      const wraps =
        !isBullet && !isCode && !labelled && !words.startsWith('|') && field.end === line && field.name !== 'run';
      if (wraps || (isUnder && (isBullet || isCode || (!labelled && field.values.length === 0)))) {
        const value = words.replace(/^> ?/, '');
        if (isCode) field.values.push(`${field.values.pop() ?? ''}\n${text.trim()}`.replace(/^\n/, ''));
        else field.values.push(wraps && field.values.length > 0 ? `${field.values.pop()} ${value}` : value);
        field.end = line + 1;
        continue;
      }
    }
    open = undefined;
    if (!labelled) continue;
    for (const { name, label, value } of all) {
      const field = { name, label, values: value ? [value] : [], line, end: line + 1 };
      fields.push(field);
      open = { field, indent, ownsSiblings: !isBullet && !value };
    }
  }
  return fields;
}

export function valuesOf(fields: readonly Field[], name: FieldName): string[] {
  return fields.flatMap((field) => (field.name === name ? field.values : []));
}

export function fieldNamed(label: string): FieldName {
  const names = Object.keys(LABELS) as (keyof typeof LABELS)[];
  return names.find((known) => LABELS[known].test(label.toLowerCase().trim())) ?? 'other';
}

interface Labelled {
  name: FieldName;
  label: string;
  value: string;
}

/** The fields of one line, which may be a row of a table with two columns. */
function labelsOf(words: string): Labelled[] {
  const row = words.startsWith('|') ? cellsOf(words).map(({ text }) => text) : [];
  const line = row.length === 2 ? `${row[0]?.replace(/[:：]/, '')}: ${row[1]}` : words;
  const whole = labelOf(line);
  // A command, or a sentence of acceptance, may hold anything.
  if (!whole || line.length > 2000 || ['proof', 'run', 'acceptance', 'evidence'].includes(whole.name))
    return whole ? [whole] : [];
  const pieces = line.split(NEXT_FIELD).flatMap((piece) => labelOf(piece) ?? []);
  return pieces.length > 1 ? pieces : [whole];
}

function labelOf(words: string): Labelled | undefined {
  const [, opening = '', label, early = '', gloss = '', before = '', after = '', rest = ''] = LABEL.exec(words) ?? [];
  const list = LOOSE_NEEDS.exec(words)?.[1];
  if (list !== undefined && isIdList(list)) return { name: 'needs', label: 'Depends on', value: list };
  if (label === undefined) return undefined;
  // In `_Depends: 2.1_` the emphasis closes after the value.
  const wrapsAll = opening !== '' && early + before + after === '' && rest.endsWith(opening);
  const value = (wrapsAll ? rest.slice(0, -opening.length) : rest).trim();
  if (MAYBE_NEEDS.test(label)) return { name: namesTasks(label, value) ? 'needs' : 'other', label, value };
  if (MAYBE_BLOCKS.test(label) && isIdList(value)) return { name: 'blocks', label, value };
  // A label in another script may bring its translation in brackets.
  const isGlossed = fieldNamed(label) === 'other' && !/[a-z]/i.test(label);
  return { name: fieldNamed(isGlossed ? gloss : label), label, value };
}

/** "Requires: S3" is more likely a service than a task, so under such a label an id has to look like one. */
function namesTasks(label: string, value: string): boolean {
  return isIdList(value) && (/^after$/i.test(label) || /^(?:(?:tasks?|steps?|story) |T\d|[A-Z]{2,}-\d)/i.test(value));
}

export function columnField(column: string): FieldName {
  return /^(?:done\??|completed?|state|✓|✅)$/i.test(plain(column)) ? 'status' : fieldNamed(plain(column));
}

/** The fields of a section, before its first subsection. */
export function ownFieldsOf(outline: Outline, section: Node): Field[] {
  return fieldsOf(outline, section.line + 1, ownEndOf(section));
}
