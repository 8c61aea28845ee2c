import { BRANCH_PREFIX, CANDIDATE_PREFIX } from '../../model/branches.ts';
import { shellWord } from '../../model/command.ts';
import type { Pull } from '../../model/forge.ts';
import type { Delay } from '../../model/plan.ts';
import type { Situation } from '../situation.ts';
import { safeName } from './open.ts';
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

/** Another clone's orchestrator is at work on the task, and this ledger cannot know what its owner has held. */
export function otherCloneDelay(task: string, branch: string): Delay {
  const detail =
    `another clone's orchestrator has pushed ${branch}, so it is left to that one. Give it up here or, if that ` +
    `clone is gone, delete ${shellWord(branch)} on the remote`;
  return { reason: 'other-clone', detail, remedy: { verb: 'cancel', task } };
}

/** For a task that has no change here: the delay, if the remote has a branch for it that this clone never had. */
export function startedElsewhere({ git, ledger, tasks }: Situation, task: string): Delay | undefined {
  if (!git.remoteOnly?.length) return undefined;
  const stem = BRANCH_PREFIX + safeName(task);
  // A second attempt has a number after its name, unless that is another task's id.
  const isRetry = (name: string): boolean =>
    name.startsWith(stem) && /^-\d+$/.test(name.slice(stem.length)) && !tasks.has(name.slice(BRANCH_PREFIX.length));
  const branch = git.remoteOnly.find((name) => name === stem || isRetry(name));
  // The remote keeps the branch of a change that was given up here.
  const ours = (line: { task: string; end: string }): boolean => line.task === task && line.end === 'dropped';
  if (branch === undefined || ledger.finished.some(ours) || ledger.changes.some((one) => one.branch === branch))
    return undefined;
  return otherCloneDelay(task, branch);
}
