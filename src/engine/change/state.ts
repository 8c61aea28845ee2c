import type { BranchFacts } from '../../model/branches.ts';
import { digest } from '../../model/digest.ts';
import type { Pull, TrackedChange } from '../../model/forge.ts';
import type { Change, Ledger } from '../../model/ledger.ts';
import type { Task } from '../../model/task.ts';
import { expectedCi } from '../gates/expected-ci.ts';
import type { Situation } from '../situation.ts';
import type { World } from '../world.ts';

/** A change with all that is known about it. */
export interface ChangeState {
  change: Change;
  task: Task;
  facts: BranchFacts;
  pull?: Pull;
}

/** A change whose branch exists. */
export interface ChangeWithHead extends ChangeState {
  head: string;
}

export function changeState(situation: Situation, change: Change): ChangeState {
  return {
    change,
    task: listedTask(situation, change) ?? unlistedTask(change),
    facts: factsOf(situation, change),
    pull: pullOf(situation, change),
  };
}

/** The change's task in the roadmap. Another plan's task may have the same id, and is not it. */
export function listedTask({ tasks, config }: Pick<Situation, 'tasks' | 'config'>, change: Change): Task | undefined {
  const task = change.brief === undefined ? tasks.get(change.task) : undefined;
  return change.plan === config.plan || change.file === task?.file ? task : undefined;
}

/** An open task that no roadmap lists, made from its brief or else its title. */
export function unlistedTask({ task, title, brief }: Pick<Change, 'task' | 'title' | 'brief'>): Task {
  const text = brief ?? title;
  return {
    id: task,
    title,
    file: '',
    line: 0,
    status: 'open',
    dependsOn: [],
    priority: 0,
    text,
    fingerprint: digest(text),
    acceptance: [],
    proofs: [],
    groundRules: '',
    files: [],
    hardware: false,
    docs: false,
  };
}

export function factsOf({ git }: Pick<World, 'git'>, change: Change): BranchFacts {
  return git.branches.get(change.branch) ?? { remoteAhead: false, containsTip: false, rewound: false };
}

/** A fork's pull request is never ours, whatever its branch is called. */
export function pullOf({ snapshot, git, now }: Situation, change: Change): Pull | undefined {
  if (change.pr === undefined && (!change.publishing || factsOf({ git }, change).foreign)) return undefined;
  const found = snapshot?.pulls.find(
    (pull) =>
      !pull.fork &&
      pull.branch === remoteBranch(change) &&
      (change.pr === undefined ? pull.state !== 'closed' : pull.number === change.pr),
  );
  return found?.ci.appeared ? { ...found, ci: expectedCi(change, found, now) } : found;
}

/** The branch on the remote that the change is pushed to. */
export function remoteBranch(change: Change): string {
  return change.adopted?.branch ?? change.branch;
}

export function trackedChanges({ changes }: Ledger): TrackedChange[] {
  const own = changes
    .filter((change) => change.pr !== undefined || change.publishing)
    .map((change) => ({ number: change.pr, branch: remoteBranch(change), since: change.base }));
  const candidates = changes.flatMap(({ candidate, base }) =>
    candidate?.pr === undefined ? [] : { number: candidate.pr, branch: candidate.branch, since: base },
  );
  return [...own, ...candidates];
}

/** Our own merge may be on the base before a hosted forge shows it, or while the forge cannot be read. */
export function mayHaveMerged(situation: Omit<Situation, 'base'>, change: Change): boolean {
  const requested = change.merging !== undefined && change.merging === factsOf(situation, change).head;
  return change.merged !== undefined || (requested && situation.snapshot?.hosted !== false);
}
