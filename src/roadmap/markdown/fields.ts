import { indentOf, isItem, type Outline } from './outline.ts';
import { isIdList } from './references.ts';
import { wordsOf } from './wording.ts';

/** A labelled line, such as `- **Done when**: ...`, with the lines that continue it and the bullets under it. */
export interface Field {
  name: FieldName;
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
    /^(?:done when|acceptance(?: criteria| tests?)?|definition of done|success criteria|after this|independent test)$/,
  proof: /^(?:proofs?|verify|verification)$/,
  run: /^run$/,
  expected: /^expected$/,
  needs: /^(?:deps?|depends(?:[ _-]on)?|dependenc(?:y|ies)|blocked[ _-]by|after|prerequisites?)$/,
  blocks: /^blocks$/,
  blocked: /^blocked$/,
  files: /^files?(?: to (?:create|modify|change|touch).*)?$/,
  evidence: /^evidence$/,
  id: /^id$/,
  priority: /^priority$/,
  status: /^status$/,
  tags: /^(?:tags|labels)$/,
  track: /^track$/,
};

const LABEL =
  /^(?:> ?)?([*_]{0,3})(\p{L}[\p{L}\d /_-]{0,39}?)(?: ?\([^()]{0,60}\))?([*_]{0,3}) ?[:：](?!\/\/)([*_]{0,3})(.*)$/u;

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
    const labelled = isCode ? undefined : labelOf(words);
    const indent = indentOf(text);
    const isBullet = !isCode && isItem(text);

    if (open && (labelled?.name ?? 'other') === 'other' && !/^\s*(?:#|---)/.test(isCode ? '' : text)) {
      const { field } = open;
      const isUnder = indent > open.indent || (indent === open.indent && open.ownsSiblings);
      const wraps = !isBullet && !isCode && !labelled && field.end === line && field.name !== 'run';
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
    const field = { name: labelled.name, values: labelled.value ? [labelled.value] : [], line, end: line + 1 };
    fields.push(field);
    open = { field, indent, ownsSiblings: !isBullet && !labelled.value };
  }
  return fields;
}

export function valuesOf(fields: readonly Field[], name: FieldName): string[] {
  return fields.flatMap((field) => (field.name === name ? field.values : []));
}

function labelOf(words: string): { name: FieldName; value: string } | undefined {
  const [, opening = '', label, before = '', after = '', rest = ''] = LABEL.exec(words) ?? [];
  const list = LOOSE_NEEDS.exec(words)?.[1];
  if (list !== undefined && isIdList(list)) return { name: 'needs', value: list };
  if (label === undefined) return undefined;
  const names = Object.keys(LABELS) as (keyof typeof LABELS)[];
  const name = names.find((known) => LABELS[known].test(label.toLowerCase().trim())) ?? 'other';
  // In `_Depends: 2.1_` the emphasis closes after the value.
  const wrapsAll = opening !== '' && before === '' && after === '' && rest.endsWith(opening);
  const value = (wrapsAll ? rest.slice(0, -opening.length) : rest).trim();
  // "After:" is also the other half of "Before:".
  return { name: /^after$/i.test(label) && !isIdList(value) ? 'other' : name, value };
}
