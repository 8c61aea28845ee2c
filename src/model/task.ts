import type { Remark } from './talk.ts';

/** One unit of work, as the roadmap on the base states it. */
export interface Task {
  /** The id that its author wrote, else a slug of its title. Unique in the roadmap. */
  id: string;
  title: string;
  /** Empty for a task that is in no file, and so has no mark. */
  file: string;
  line: number;
  /** The line with its title, open and marked done, if that is all the mark. With it an ordinary job need not parse the roadmap. */
  mark?: { from: string; to: string };
  /** The kind of its source, if that is told after the merge that it is done. */
  tracker?: string;
  /** Its page in its tracker. */
  url?: string;
  /** Its number among the forge's issues, where it is one. */
  issue?: number;
  /** What writers have said on that issue, and the keys of our own comments there. */
  remarks?: Remark[];
  status: 'open' | 'done' | 'skipped';
  /** It is open because it was reverted, though its source still lists it as done. */
  listedAsDone?: boolean;
  /** Resolved ids. */
  dependsOn: string[];
  /** Set where the plan's shape gives it prerequisites: those among `dependsOn` that the plan's words give. */
  stated?: string[];
  /** It is open, in a plan of no tool's format, and not a box with an id. So it waits for the review of the plan. */
  loose?: boolean;
  /** Prerequisites as written, which another kind of source may have. They are resolved when the sources are joined. */
  elsewhere?: string[];
  /** The task of which it is a part, and whose unmerged work it inherits. */
  splitFrom?: string;
  /** Lower goes first. */
  priority: number;
  /** The whole task as written. */
  text: string;
  /** Changes when the task's wording does, but not with its mark or its position. A review holds for one fingerprint. */
  fingerprint: string;
  acceptance: string[];
  proofs: Proof[];
  /** What the roadmap says around its tasks, which every agent is given. */
  groundRules: string;
  /** The plan's `Goal:` line, and that of the phase that it is in. */
  goal?: string;
  phaseGoal?: { title: string; goal: string };
  /** Set on a task `fix-<n>`: whether it is for a broken proof or for a tester's finding. */
  fix?: 'proof' | 'finding';
  /** Paths that the task says it will touch. Tasks that share one are not written at the same time. */
  files: string[];
  /** Its acceptance is the hardware gate. */
  hardware: boolean;
  /** It only writes documents. */
  docs: boolean;
  /** Why it cannot be trusted to run: an unknown prerequisite, a cycle, a doubtful status. This blocks it. */
  problem?: string;
  /** Why the roadmap skips it. */
  skipReason?: string;
  /** The author's own prompt, passed on verbatim. */
  prompt?: string;
  role?: string;
  modelTier?: string;
  recommendedModel?: string;
}

export interface Proof {
  text: string;
  /** Set when the proof is runnable. */
  command?: string;
}

export interface Problem {
  file: string;
  line: number;
  message: string;
}

export interface Roadmap {
  tasks: Task[];
  problems: Problem[];
  /** How it was read, in one line. */
  reading?: string;
  /** Why a tracker could not be read. Its tasks are then as they last stood, and nothing may be decided. */
  unread?: string;
}

/** The tasks, where one that is still listed beside its parts comes after them, to see that nothing of it is left. */
export function afterTheirParts(tasks: Task[]): Task[] {
  const parts = tasks.filter(({ splitFrom, status }) => splitFrom !== undefined && status !== 'skipped');
  if (parts.length === 0) return tasks;
  return tasks.map((task) => {
    const own = parts.filter(({ splitFrom, dependsOn }) => splitFrom === task.id && !dependsOn.includes(task.id));
    return { ...task, dependsOn: [...new Set([...task.dependsOn, ...own.map(({ id }) => id)])] };
  });
}

/** File contents by repository-relative path, with forward slashes. */
export type Files = ReadonlyMap<string, Uint8Array>;

/** The files with the task's `mark` made. None, unless its line is there exactly once. */
export function withKnownMark(files: Files, { file, mark }: Task): Files | undefined {
  const bytes = Buffer.from(files.get(file) ?? []);
  const at = mark ? bytes.indexOf(mark.from) : -1;
  if (!mark || at === -1 || at !== bytes.lastIndexOf(mark.from)) return undefined;
  const after = bytes.subarray(at + Buffer.byteLength(mark.from));
  return new Map(files).set(file, Buffer.concat([bytes.subarray(0, at), Buffer.from(mark.to), after]));
}
