export const BRANCH_PREFIX = 'orchestrator/';

export interface GitFacts {
  /** The base branch's name and tip. */
  base: string;
  tip: string;
  /** The folder that worktrees go in. */
  worktrees: string;
  /** Names that an existing branch or worktree folder already has, in lower case and without `orchestrator/`. */
  taken: ReadonlySet<string>;
  /** The task branches that the remote has and this clone does not. */
  remoteOnly?: string[];
  /** By local branch name, for each change and each leftover in the ledger. */
  branches: ReadonlyMap<string, BranchFacts>;
}

export interface BranchFacts {
  /** The local tip. Absent before the worktree is made. */
  head?: string;
  /** The remote's tip. */
  remote?: string;
  /** The remote has commits that the local branch lacks. */
  remoteAhead: boolean;
  /** The remote's branch was not pushed from here, and holds none of this change's work. */
  foreign?: boolean;
  containsTip: boolean;
  /** The base no longer contains the commit that the change builds on. */
  rewound: boolean;
  /** Read only for a leftover, or once the task is done on the base: all that the branch changes is on the base too. */
  landed?: boolean;
  /** Read only for a leftover. */
  worktree?: 'missing' | 'clean' | 'dirty' | 'unknown';
  /** A leftover's folder is a linked worktree, as the first release made them. */
  linked?: boolean;
}
