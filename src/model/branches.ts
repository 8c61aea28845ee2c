export const BRANCH_PREFIX = 'orchestrator/';

/** No task's branch starts like this. */
export const CANDIDATE_PREFIX: string = `${BRANCH_PREFIX}_train-`;

/** The throwaway branch of the candidate that a job builds from a task's branch. */
export function candidateBranch(branch: string, job: string): string {
  return `${CANDIDATE_PREFIX}${branch.slice(BRANCH_PREFIX.length)}-${job.replace('-candidate', '')}`;
}

export interface GitFacts {
  /** The base branch's name and tip. */
  base: string;
  tip: string;
  /** The tip's tree. */
  tree?: string;
  /** The folder that worktrees go in. */
  worktrees: string;
  /** Names that an existing branch or worktree folder already has, in lower case and without `orchestrator/`. */
  taken: ReadonlySet<string>;
  /** The task branches that the remote has and this clone does not. */
  remoteOnly?: string[];
  /** Read only for the few commits that matter. */
  reverted?: Reverted;
  /** By local branch name, for each change and each leftover in the ledger. */
  branches: ReadonlyMap<string, BranchFacts>;
  /** The merge train's throwaway branches in this clone, by name. */
  candidates?: ReadonlyMap<string, { head: string; remote?: string }>;
}

/** The commit that a stacked change builds on: the base with unmerged changes on it. It is never pushed. */
export interface Start {
  commit: string;
  /** The newest base commit in it. */
  base: string;
  /** The job that made it, whose work names those changes. */
  job: string;
}

export interface BranchFacts {
  /** The local tip. Absent before the worktree is made. */
  head?: string;
  /** The tree of that commit. */
  tree?: string;
  /** The remote's tip. */
  remote?: string;
  /** The remote has commits that the local branch lacks. */
  remoteAhead: boolean;
  /** The remote's branch was not pushed from here, and holds none of this change's work. */
  foreign?: boolean;
  containsTip: boolean;
  /** The newest start in the branch's history, if the change is stacked. */
  start?: Start;
  /** The base no longer contains the commit that the change builds on. */
  rewound: boolean;
  /** All that the branch changes is on the base too. Read only for a leftover, a repair, or a task that is done there. */
  landed?: boolean;
  /** Read only for a leftover. */
  worktree?: 'missing' | 'clean' | 'dirty' | 'unknown';
}

/** For each commit that was looked for, whether the base's history shows it as reverted. */
export type Reverted = ReadonlyMap<string, boolean>;
