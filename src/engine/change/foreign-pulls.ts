import { CANDIDATE_PREFIX } from '../../model/branches.ts';
import type { Pull } from '../../model/forge.ts';
import type { Situation } from '../situation.ts';
import { pullOf } from './state.ts';

const LONGEST_ID = 16;

/** The open pull requests that are not the orchestrator's. A fork's is left out: a stranger must not stall a task. */
export function foreignPulls(situation: Situation): Pull[] {
  const ours = new Set(situation.ledger.changes.map((change) => pullOf(situation, change)));
  const open = situation.snapshot?.pulls.filter((pull) => pull.state === 'open' && !pull.fork) ?? [];
  return open.filter((pull) => !ours.has(pull) && !pull.branch.startsWith(CANDIDATE_PREFIX));
}

/** Each task that such a pull request names in its branch or title. */
export function pullsByTask(situation: Situation): Map<string, Pull> {
  const open = foreignPulls(situation);
  // The pull request of a change that the owner gave up must not stand in the way of its retry.
  const dropped = new Set(open.length === 0 ? [] : situation.ledger.finished.map(({ pr }) => pr));
  const pulls = open.filter(({ number }) => !dropped.has(number));
  if (pulls.length === 0) return new Map();
  const named = taskFinder(situation);
  return new Map(pulls.flatMap((pull) => named(pull).map((id) => [id, pull])));
}

/** Matches whole words, and the longest id at each place, so that DUR-4.b is not taken for DUR-4. */
export function taskFinder({ roadmap }: Situation): (pull: Pull) => string[] {
  const ids = new Map<string, string>();
  for (const { id } of roadmap.tasks) {
    const key = words(id).join('-');
    // A bare number, as in "bump to 2.1", names nothing.
    for (const prefix of /\p{L}/u.test(key) ? [''] : ['task-', 'orchestrator-']) ids.set(prefix + key, id);
  }
  const namedIn = (text: string[]): string[] =>
    text.flatMap((_, from) => {
      for (let to = Math.min(text.length, from + LONGEST_ID); to > from; to--) {
        const id = ids.get(text.slice(from, to).join('-'));
        if (id !== undefined) return [id];
      }
      return [];
    });
  return (pull) => [...new Set([...namedIn(words(pull.branch)), ...namedIn(words(pull.title))])];
}

function words(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}
