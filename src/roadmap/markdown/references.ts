import { prefixOf } from '../names.ts';

/** The shape of an id: T2, DUR-4.b, pkg94, t019.1, 3.10, 01-02. */
export const ID: string = String.raw`(?:\p{L}{1,16}(?:[-_]\p{L}{1,16}){0,2}[-_]?)?\d{1,9}[a-zA-Z]?(?:\.[\p{L}\d]{1,4}(?![\p{L}\d])|-\d{1,4}|-[a-zA-Z](?![\p{L}\d])){0,8}`;

const IS_ID = new RegExp(`^${ID}(?:(?:-|\\.\\.)${ID})?$`, 'u');
const NOTHING =
  /^(?:(?:none|nothing|n\/a|nil|null|no(?: hard)? (?:dep|prereq|block)\w*|independent|ningun[ao]|nenhuma?|aucune?|keine)\b|(?:[无無]|なし|нет|없음)(?!\p{L}{3})|no$|[-–—\s]*$)/iu;
const GROUP = /\b(phase|milestone|stage|wave|sprint|epic)s? ?(?=\d)/gi;
const FILLER =
  /^(?:tasks?|steps?|items?|briefs?|story|stories|iterations?|tareas?|tarefas?|tâches?|aufgaben?|задач[аи]) (?=#?\S*\d)|^(?:#|(?:任[务務]|タスク) ?)(?=\d)/i;

/** The tasks that a list such as "Task 3.1, 4 and DUR-2 (for its data)" names. What is not understood is kept whole. */
export function referencesOf(written: string): string[] {
  const text = written
    .normalize('NFKC')
    .replace(/`\[[^\]`\d]*\]`/g, '')
    .replace(/(?<=\S ?)\([^()]*\)/g, '')
    .replace(/[`*"“”[\]()]/g, '')
    .replace(/(?<=\d[a-z]?)(?: ?[–~〜] ?| (?:to|through) )(?=\p{L}{0,16}-?\d)/gu, '-')
    .trim();
  if (NOTHING.test(text)) return [];
  let group: string | undefined;
  // Sections may be counted under any word, as in "Features 0, 1".
  const [, word, numbers] = /^(\p{L}{3,20})s ((?:\d{1,3}(?:, | and | & ))+\d{1,3})\.?$/u.exec(text) ?? [];
  if (numbers && !FILLER.test(text)) return numbers.split(/\D+/).map((number) => `${word} ${number}`);
  return text.split(/[,;、،&+]|\band\b/i).flatMap((piece) => {
    const words = piece.trim().replace(/\.$/, '');
    if (NOTHING.test(words)) return [];
    // In "Phases 1, 2" the 2 is a phase too.
    if (!/^\d+$/.test(words)) group = [...words.matchAll(GROUP)][0]?.[1];
    else if (group) return [`${group} ${words}`];
    const bare = words.replace(FILLER, '').replace(GROUP, '$1_');
    const parts = bare.split(/[\s/]+/).map((part) => part.replace(/^#|[.:]$/g, ''));
    const [first = ''] = parts;
    if (!IS_ID.test(first)) return [words];
    // After a word of prose, a bare number is a quantity.
    const prose = parts.findIndex((part) => !IS_ID.test(part));
    return parts
      .filter(
        (part, index) =>
          IS_ID.test(part) && (prose < 0 || index < prose || (!/^\d/.test(part) && prefixOf(part) === prefixOf(first))),
      )
      .map((part) => part.replace(/^(phase|milestone|stage|wave|sprint|epic)_/i, '$1 '));
  });
}

/** Whether the text is ids and nothing else. */
export function isIdList(text: string): boolean {
  const parts = text.split(/[,;&\s]+/).filter((part) => !/^(?:and|tasks?|steps?|story|stories|)$/i.test(part));
  return (
    parts.length > 0 && parts.every((part) => /^[A-Z]$/.test(part) || (IS_ID.test(part) && !/^\d+[a-z]$/.test(part)))
  );
}

/** The name by which others refer to a section, such as "Phase 2". */
export function groupNameOf(title: string): string | undefined {
  const match = /^[^\p{L}\d]{0,12}(phase|milestone|stage|wave|sprint|epic) ?(\d+(?:\.\d+)?[a-z]?)\b/iu.exec(title);
  return match ? `${match[1]} ${match[2]}` : undefined;
}

/** The same for a heading that counts under any word, such as "Feature 2". */
export function countedNameOf(title: string): string | undefined {
  return /^[^\p{L}\d]{0,12}(\p{L}{3,20} \d{1,3}(?:\.\d+)?)(?![\p{L}\d])/u.exec(title)?.[1];
}
