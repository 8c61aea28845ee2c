// The referee's record of which tasks have merged, and of whether the orchestrator must know that by now.
import { roadmapOf } from './fakes/codebase.ts';
import { type Commit, contains, type Git, history } from './fakes/git.ts';
import { hasLanded } from './fakes/repository.ts';
import type { Look } from './sight.ts';

interface Owner {
  cancelled: Set<string>;
  rewound: Set<Commit>;
  landed: Map<string, string | undefined>;
}

/** `isOver` ends what the owner has said of a task. */
export function newMergeRecord(git: Git, isHosted: boolean, owner: Owner, isOver: (task: string) => void) {
  const heads: Commit[] = [];
  /** Each task's latest branch in this clone. */
  const branchOf = new Map<string, string>();
  /** The task that each of the remote's branches was last pushed or adopted for. */
  const taskOn = new Map<string, string>();
  /** The remote's branch of each task whose change is sure to be open. */
  const open = new Map<string, string>();
  /** Merges that no tick has had a clear look at. One that is `plain` leaves no sign but its files. */
  const unnoticed = new Map<string, { plain: boolean }>();

  function landed(task: string, head: Commit, plain = false) {
    heads.push(head);
    const title = roadmapOf(git.tip().tree).tasks.find(({ id }) => id === task)?.title;
    if (!task.startsWith('repair-')) owner.landed.set(task, title);
    unnoticed.set(task, { plain });
    open.delete(task);
    isOver(task);
  }

  function isOnBase(task: string, tip: Commit) {
    const head = git.local.get(branchOf.get(task) ?? '');
    return `done/${task}` in tip.tree && head !== undefined && hasLanded(git, head, tip);
  }

  return {
    heads,
    branchOf,
    landed,
    /** Whether a head's work is still somewhere. What the owner has rewound was merged all the same. */
    isKept: (head: Commit) =>
      [...heads, ...git.local.values(), ...git.remote.values()].some((one) => contains(one, head)) ||
      [...history(git.fetched.get('main')!), ...owner.rewound].some((one) => hasLanded(git, head, one)),
    published(task: string, branch: string) {
      taskOn.set(branch, task);
      open.set(task, branch);
    },
    /** Its change may have been closed, as after a cancel. */
    mayBeClosed: (task: string) => void open.delete(task),
    mergedByHand(branch: string, head: Commit, marks: string[]) {
      const task = taskOn.get(branch)!;
      if (open.get(task) === branch && marks.includes(task)) return landed(task, head, !isHosted);
      heads.push(head);
      if (!unnoticed.has(task)) unnoticed.set(task, { plain: false });
    },
    /** Where git is the forge, a merge that is rewound, or a person's that is reverted, leaves no trace of itself. */
    erased(task: string) {
      if (unnoticed.has(task)) owner.landed.delete(task);
    },
    /** A merge also ends what the owner said between the merge and the tick that found it. */
    afterLook({ tip, clear, busy }: Look) {
      if (!tip) return;
      for (const [task, { plain }] of unnoticed) {
        // Nothing shows that a change was merged if it has other work in it by now, or was given up first.
        if (plain && (!isOnBase(task, tip) || owner.cancelled.has(task))) owner.landed.delete(task);
        isOver(task);
        if (clear && !busy.has(task)) unnoticed.delete(task);
      }
      for (const task of branchOf.keys()) if (isOnBase(task, tip) && !owner.cancelled.has(task)) isOver(task);
      for (const task of open.keys()) if (`done/${task}` in tip.tree) open.delete(task);
    },
  };
}
