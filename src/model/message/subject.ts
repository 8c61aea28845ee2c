import { LONGEST_LINE } from './parts.ts';

/** A subject in the form of Conventional Commits. */
export interface Subject {
  type: string;
  scope?: string;
  breaking: boolean;
  description: string;
}

/** Leaves room for the ` (#12345)` that a merge adds. */
const LONGEST_SUBJECT = LONGEST_LINE - 9;
const TYPES = ['feat', 'fix', 'perf', 'revert', 'refactor', 'docs', 'build', 'ci', 'test', 'style', 'chore'];

const SYNONYMS = new Map(
  Object.entries({ feature: 'feat', bug: 'fix', bugfix: 'fix', hotfix: 'fix', doc: 'docs', tests: 'test' }),
);

const GUESSES: Array<[opening: RegExp, type: string]> = [
  [/^revert\b/i, 'revert'],
  [/^(fix|repair|correct|mend|resolve|prevent)\b/i, 'fix'],
  [/^(document|describe)\b/i, 'docs'],
  [/^(refactor|rename|extract|simplify)\b/i, 'refactor'],
  [/^(test|(add|write) (\w+ )?tests?)\b/i, 'test'],
  [/^(bump|upgrade)\b/i, 'chore'],
];

/** A type that is not one of the usual ones may be the repository's own, and counts if it is in lower case. */
export function parseSubject(line: string): Subject | undefined {
  const [, word, scope, bang, description = ''] = /^([a-z]+)(?:\(([^()]+)\))?(!?): +(\S.*)$/i.exec(line) ?? [];
  const type = word?.toLowerCase();
  if (type === undefined || (type !== word && !TYPES.includes(type))) return undefined;
  return { type, scope, breaking: bang === '!', description };
}

export function hasUsualType(line: string): boolean {
  return TYPES.includes(parseSubject(line)?.type ?? '');
}

/** An author's subject with a type that the repository takes. Any other word becomes the scope, as in "api: add paging". */
export function withKnownType(subject: Subject, fallback: string, extraTypes: string[] = []): Subject {
  const { type, scope } = subject;
  if (TYPES.includes(type) || extraTypes.includes(type)) return subject;
  const meant = SYNONYMS.get(type);
  return meant ? { ...subject, type: meant } : { ...subject, type: fallback, scope: scope ?? type };
}

/** A task's title as a subject. In "api: Add paging", the first word is an area. */
export function subjectOfTitle(title: string, docs = false): Subject {
  const parsed = parseSubject(title);
  if (parsed && hasUsualType(title)) return parsed;
  const description = parsed?.description ?? title;
  const type = GUESSES.find(([opening]) => opening.test(description))?.[1] ?? (docs ? 'docs' : 'feat');
  const breaking = parsed?.breaking ?? false;
  return { type, scope: parsed?.type, breaking, description: description.replace(/^revert +(?=\S)/i, '') };
}

/** Lower is of more consequence to a release. */
export function rankOf(line: string): number {
  const type = parseSubject(line)?.type ?? '';
  const rank = TYPES.indexOf(SYNONYMS.get(type) ?? type);
  return rank < 0 ? TYPES.length : rank;
}

/** As commitlint's usual rules want it: no capital, no full stop, and not too long. */
export function formatSubject({ type, scope, breaking, description }: Subject): string {
  const words = description
    .replace(/[\s.]+$/, '')
    .replace(/^\p{Lu}[\p{L}\p{N}_./-]*/u, (word) => (/^.[\p{Ll}-]*$/u.test(word) ? word.toLowerCase() : `\`${word}\``));
  const line = `${type}${scope ? `(${scope})` : ''}${breaking ? '!' : ''}: ${words}`;
  if (line.length <= LONGEST_SUBJECT) return line;
  return `${line.slice(0, LONGEST_SUBJECT - 1).replace(/(?<=.{50})\s+\S*$|[\uD800-\uDBFF]$/, '')}…`;
}
