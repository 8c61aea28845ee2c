/** What a forge's rules ask of a branch, as far as the token may see. Only `doctor` reads this much of them. */
export interface BranchRules {
  /** The names of the required checks. */
  checks: string[];
  approvals: number;
  signatures: boolean;
  linearHistory: boolean;
  upToDate: boolean;
  queue: boolean;
  /** A whole pipeline must have succeeded. */
  pipeline?: boolean;
  /** What the project's own settings take pipelines from, which no file in the repository shows. */
  pipelinesFrom?: string;
  resolvedThreads?: boolean;
  /** The day on which the token expires, if that is soon. */
  tokenExpires?: string;
  /** The token's account may not merge there at all. */
  closedToToken?: boolean;
  /** There is a protection whose details the token may not read. */
  partial?: boolean;
}

export interface HasRules {
  /** The branch need not exist. */
  rules(branch: string): Promise<BranchRules>;
}
