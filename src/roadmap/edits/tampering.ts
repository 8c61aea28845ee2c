import { isDeepStrictEqual } from 'node:util';
import { oneLine } from '../../model/text/text.ts';
import type { Entry, Linked } from '../graph/link.ts';
import { wordingOf } from '../markdown/syntax/wording.ts';

/** What the change for one task did to the roadmap, beyond marking that task and adding notes or the task `mayAdd`. */
export function differences(before: Linked, after: Linked, taskId: string, mayAdd?: string): string[] {
  const now = new Map(after.entries.map((entry) => [entry.task.id, entry]));
  const known = new Set(before.entries.map((entry) => entry.task.id));
  const found = before.entries.flatMap((entry) => {
    const { id } = entry.task;
    const current = now.get(id);
    return current ? taskDifferences(entry, current, id === taskId) : [`The change removes or renames task ${id}.`];
  });
  for (const id of now.keys()) if (!known.has(id) && id !== mayAdd) found.push(`The change adds task ${id}.`);

  const order = (ids: Iterable<string>): string[] =>
    [...ids].filter((id) => id !== taskId && known.has(id) && now.has(id));
  if (!isDeepStrictEqual(order(known), order(now.keys()))) found.push('The change reorders the tasks.');

  const rules = new Map(after.sheets.map(({ file, name, groundRules }) => [`${file}\n${name}`, groundRules]));
  for (const { file, name, groundRules } of before.sheets) {
    const lost = firstLost(linesOf(groundRules).filter(isRule), linesOf(rules.get(`${file}\n${name}`) ?? ''));
    if (lost) found.push(`The change rewords or deletes a ground rule in ${file}: "${oneLine(lost, 80)}".`);
  }
  return found;
}

function taskDifferences(before: Entry, after: Entry, isOwn: boolean): string[] {
  const { id, status } = before.task;
  const found: string[] = [];
  if (status !== after.task.status && !(isOwn && after.task.status === 'done'))
    found.push(`The change marks task ${id} as ${after.task.status}, which was ${status}.`);
  else if (!isOwn && before.parsed.boxStates !== after.parsed.boxStates)
    found.push(`The change alters the steps or the status of task ${id}.`);

  const was = termsOf(before, isOwn);
  // A note such as "Verification: 12 tests pass" reads as one more proof, but it runs nothing and replaces none.
  const known = new Set(before.task.proofs.map(({ text }) => text));
  const proof = after.task.proofs.filter(({ text, command }) => !isOwn || command !== undefined || known.has(text));
  const is: typeof was = { ...termsOf(after, isOwn), proof };
  const altered = Object.keys(was).filter((term) => !isDeepStrictEqual(was[term], is[term]));
  // A line that follows a new Evidence note drops out of the wording, but is still there in the text.
  const lost =
    firstLost(before.parsed.wording, after.parsed.wording) &&
    firstLost(before.parsed.wording, linesOf(after.task.text));
  if (altered.length > 0) found.push(`The change alters the ${altered.join(' and ')} of task ${id}.`);
  else if (lost) found.push(`The change rewords or deletes a line of task ${id}: "${oneLine(lost, 80)}".`);
  else if (after.task.problem && !before.task.problem && after.task.text !== before.task.text)
    found.push(`The change blocks task ${id}: ${after.task.problem}`);
  return found;
}

function termsOf({ task, parsed, stated }: Entry, isOwn: boolean): Record<string, unknown> {
  return {
    title: task.title,
    acceptance: task.acceptance,
    proof: task.proofs,
    dependencies: [parsed.needs, parsed.blocks, stated.toSorted(), task.splitFrom],
    // A finished task may move to a Done section, out from under its priority heading.
    tags: [task.hardware, task.docs, task.role, task.modelTier, task.recommendedModel, isOwn || task.priority],
    prompt: task.prompt,
  };
}

/** The first line that is no longer there, in order. Lines may be added anywhere. */
function firstLost(before: readonly string[], after: readonly string[]): string | undefined {
  let kept = 0;
  for (const line of after) if (line === before[kept]) kept++;
  return before[kept];
}

function linesOf(text: string): string[] {
  return wordingOf(text.split('\n'));
}

/** Tallies such as "Status: 3/64 done" are meant to be kept up. */
function isRule(line: string): boolean {
  return !/^[*_]*(?:status|progress|last updated)[*_]*:/i.test(line);
}
