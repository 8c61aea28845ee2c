import { append, keyOf, prefixOf, slugOf } from '../names.ts';
import type { ParsedTask, Sheet } from '../parsed-task.ts';

/** The tasks that a reference means: none when it names finished work, and undefined when it names nothing known. */
export type Resolver = (reference: string) => ParsedTask[] | undefined;

export function resolverOf(
  parsedTasks: readonly ParsedTask[],
  { finished = [], positional, byTitle = true }: Pick<Sheet, 'finished' | 'positional'> & { byTitle?: boolean } = {},
): Resolver {
  const ids = new Map<string, ParsedTask[]>(finished.map((id) => [keyOf(id), []]));
  const groups = new Map<string, ParsedTask[]>();
  const positions = new Map(parsedTasks.map((parsed, index) => [parsed, index]));
  let titles: Map<string, ParsedTask[]> | undefined;
  for (const parsed of parsedTasks) append(ids, keyOf(parsed.id), parsed);
  for (const parsed of parsedTasks) {
    const wholes = parsed.context === undefined ? wholesOf(parsed.id).filter((whole) => !ids.has(keyOf(whole))) : [];
    const names = [...parsed.aliases, ...wholes];
    for (const name of new Set(names.map(keyOf))) append(groups, name, parsed);
  }
  for (const [name, members] of groups) {
    const required = members.filter((member) => member.status !== 'skipped');
    // A task that is listed beside its parts is finished only when they are.
    if (required.length > 0) ids.set(name, [...new Set([...(ids.get(name) ?? []), ...required])]);
    else if (!ids.has(name)) ids.set(name, members);
  }

  function named(reference: string): ParsedTask[] | undefined {
    const atPosition = positional && /^\d+$/.test(reference) ? parsedTasks[Number(reference) - 1] : undefined;
    return ids.get(keyOf(reference)) ?? (atPosition && [atPosition]);
  }

  function range(reference: string): ParsedTask[] | undefined {
    const [, from = '', to = ''] = /^(.{0,40}?\d[a-z]?)(?:-|\.\.)(.{0,40}\d[a-z]?)$/i.exec(reference) ?? [];
    const prefix = /^\d/.test(to) ? prefixOf(from) : '';
    const [first, last] = [named(from)?.at(0), named(prefix + to)?.at(-1)].map((end) => end && positions.get(end));
    if (first === undefined || last === undefined || first > last) return undefined;
    return parsedTasks.slice(first, last + 1).filter((parsed) => parsed.status !== 'skipped');
  }

  function titled(reference: string): ParsedTask[] | undefined {
    if (!titles) {
      titles = new Map();
      for (const parsed of parsedTasks) append(titles, slugOf(parsed.title), parsed);
    }
    return titles.get(slugOf(reference));
  }

  return (reference) => named(reference) ?? range(reference) ?? (byTitle ? titled(reference) : undefined);
}

/** What a task may have been split from: DUR-2.b.a is part of DUR-2.b and of DUR-2, and T011a of T011. */
function wholesOf(id: string): string[] {
  return [...id.slice(0, 80).matchAll(/\.(?=.)|(?<=\d)-?[a-z]$/gi)].map((match) => id.slice(0, match.index));
}
