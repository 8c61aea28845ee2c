/** An open issue, with all that its admission depends on. Times are epoch milliseconds, by the forge's clock. */
export interface Issue {
  number: number;
  url: string;
  title: string;
  body: string;
  author?: string;
  labels: string[];
  /** Oldest first. */
  acts: IssueAct[];
  /** Set where an edit of the body leaves no act behind: when the issue last changed in any way. */
  changedAt?: number;
  /** Its blockers and its sub-issues. */
  blockers: LinkedIssue[];
  parent?: number;
  /** The latest ones, oldest first. */
  comments: Array<{ id: number; by?: string; body: string }>;
}

/** What somebody did to an issue. `by` is absent for an account that is gone. */
export interface IssueAct {
  kind: 'label' | 'edit' | 'other';
  label?: string;
  by?: string;
  at: number;
}

export interface LinkedIssue {
  /** `#12`, or `owner/repo#12` in another repository. */
  id: string;
  title: string;
  /** `dropped`: closed as not planned or as a duplicate, or a pull request that was closed unmerged. */
  state: 'open' | 'done' | 'dropped';
}

/** The open issues that have one of the labels that were asked for. */
export interface IssueListing {
  issues: Issue[];
  /** All the repository's labels, where they are known. */
  labels?: string[];
}

/** A forge's issues, beyond their listing. */
export interface IssueDesk {
  canWrite(login: string): Promise<boolean>;
  /** Undefined if there is no such issue, or it cannot be seen. */
  find(id: string): Promise<LinkedIssue | undefined>;
  /** Returns the comment's id. Later comments have higher ones. */
  comment(number: number, body: string): Promise<number>;
  /** As completed. */
  close(number: number): Promise<void>;
  open(issue: { title: string; body: string; label: string }): Promise<{ number: number; url: string }>;
}
