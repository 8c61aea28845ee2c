import { append } from '../names.ts';
import type { Node } from './syntax/outline.ts';
import { plain } from './syntax/wording.ts';

/** How a title counts, as in "Phase 2: Release". */
export interface Numbering {
  /** `other` is a word that is not known, and `bare` a number alone. */
  kind: 'task' | 'step' | 'phase' | 'other' | 'bare';
  word: string;
  number: string;
  rest: string;
}

const WORDS = {
  task: /^(?:(?:sub-?)?task|(?:user )?story|iteration|tarea|tarefa|tâche|aufgabe|задача|任[务務]|タスク|작업)$/,
  step: /^(?:step|paso|passo|étape|schritt|шаг|步[骤驟]?|ステップ|단계)$/,
  phase:
    /^(?:phase|milestone|stage|wave|sprint|epic|week|day|part|chunk|slice|pr|commit|fase|etapa|этап|фаза|[阶階]段|フェーズ)$/,
};
/** Numbered like phases, but they stand side by side. */
const NO_ORDER =
  /^(?:p|priority|tier|option|alternative|approach|scenario|example|appendix|(?:work)?stream|track|lane|team|agent|issue|bug|area|group|feature)$/;

const END = String.raw`(?![\p{L}\d])\s*[:：.)·|—–-]*\s*(.*)`;
const FORMS = [
  new RegExp(String.raw`^((?:user )?[\p{L}-]{0,20}?) ?#?(\d{1,4}(?:\.\d{1,4}){0,3}[a-z]?)${END}`, 'iu'),
  new RegExp(String.raw`^(\p{L}{2,20}) ([A-Z]\d?|[IVX]{2,5}|[Oo]ne|[Tt]wo|[Tt]hree|[Ff]our|[Ff]ive|[Ss]ix)${END}`, 'u'),
  /^()([A-H])[.)] (.*)/u,
  new RegExp(String.raw`^(\p{Script=Han}{2})([一二三四五六七八九十]{1,3})${END}`, 'u'),
];

export function numberingOf(title: string): Numbering | undefined {
  const text = plain(title.slice(0, 400))
    .replace(/^[^\p{L}\d]+/u, '')
    .replace(/^(?:implementation|development|execution|delivery|migration|project) (?=\p{L}+ \d)/iu, '')
    .replace(/^第 ?([\d一二三四五六七八九十]{1,3}) ?([阶階]段|步|\p{Script=Han})/u, '$2 $1 ');
  const [, written, number = '', rest = ''] =
    [...FORMS, /^(\p{Script=Han}{1,2}) (\S{1,3}) [:：、]?\s*(.*)/u].map((form) => form.exec(text)).find(Boolean) ?? [];
  if (written === undefined) return undefined;
  const word = written.toLowerCase();
  const known = (['task', 'step', 'phase'] as const).find((kind) => WORDS[kind].test(word));
  // "Build A thing" does not count, and nor does "2024 plans".
  const isCount = /^\d{1,2}(?!\d)/.test(number) || (word === '' && /^\D/.test(number));
  if (!known && (!isCount || NO_ORDER.test(word))) return undefined;
  return { kind: known ?? (word === '' ? 'bare' : 'other'), word, number, rest };
}

const numberings = new WeakMap<Node, Numbering | undefined>();

export function numberingAt(node: Node): Numbering | undefined {
  if (!numberings.has(node)) numberings.set(node, repeatsItsParent(node) ? undefined : numberingOf(node.title));
  return numberings.get(node);
}

/** As "Phase 2 risk notes" under "Phase 2: Feeds": a note inside that section, and no section beside it. */
export function repeatsItsParent({ kind, title, parent }: Node): boolean {
  const [own, above] = kind === 'heading' && parent ? [numberingOf(title), numberingOf(parent.title)] : [];
  return (
    own !== undefined &&
    own.word !== '' &&
    own.word === above?.word &&
    own.number === above.number &&
    parent?.level !== 1
  );
}

/** The headings, and the plain bullets with a known word, that count with a sibling or are called a phase. */
export function countedIn(nodes: readonly Node[]): Set<Node> {
  const series = new Map<string, Node[]>();
  for (const node of nodes) {
    const numbering =
      node.kind === 'heading' || (!node.box && node.children.length > 0) ? numberingAt(node) : undefined;
    if (!numbering || (node.kind === 'item' && !(numbering.kind in WORDS))) continue;
    append(series, `${node.parent?.line} ${numbering.word}`, node);
  }
  return new Set(
    [...series.values()].flatMap((members) =>
      members.filter(
        (node, _, [first]) =>
          (numberingAt(node)?.kind ?? '') in WORDS ||
          members.some((other) => first && numberingAt(other)?.number !== numberingAt(first)?.number),
      ),
    ),
  );
}

/** The line above a task's list, where it counts as "Wave 2" does. */
export function countingLabel({ label }: Node): string | undefined {
  return label !== undefined && (numberingOf(label)?.kind ?? '') in WORDS ? label : undefined;
}
