// What is kept of finished work: its proofs, its lessons, and whether the whole meets its goal.
import * as z from 'zod';
import { agentRunSchema } from './agent.ts';
import { oneLine } from './text/text.ts';

const text = z.string();
const time = z.number();

/** A proof that a change makes fail on purpose, and why its author says so. */
export type Supersession = z.infer<typeof supersessionSchema>;
export const supersessionSchema = z.object({ command: text, tasks: z.array(text), why: text });

/** What is known of a command that is the proof of one or more finished tasks. */
export type ProofRecord = z.infer<typeof proofRecordSchema>;
const proofRecordSchema = z.object({
  command: text,
  /** What those tasks changed. */
  files: z.array(text),
  /** `files` also has what the merges show of tasks that finished before files were kept. */
  traced: z.boolean().optional(),
  /** Those of the tasks that a tracker may no longer list. */
  tracked: z.array(text).optional(),
  /** The last commit of the base on which it `held`, or else its task's merge, where it has yet to be seen to. */
  since: text.optional(),
  held: z.boolean().optional(),
  /** When a merge last vouched for it. A run that began earlier is out of date. */
  merged_at: time.optional(),
  /** `by` is absent where no commit is the cause, or none could be found. */
  broken: z.object({ at: text, by: text.optional(), output: text }).optional(),
  retired: z.object({ at: time, why: text }).optional(),
});

/** A standing proof, as a job is told of it. */
export interface StandingProof extends ProofRecord {
  tasks: string[];
  /** The merges from which the run of all proofs is to read its `files`. */
  untraced?: string[];
}

export type ProofResult = z.infer<typeof proofResultSchema>;
export const proofResultSchema = z.object({
  command: text,
  result: z.enum(['holds', 'broken', 'never-held']),
  by: text.optional(),
  output: text.optional(),
  /** What its `untraced` merges changed. */
  files: z.array(text).optional(),
});

/** What a tester reports, and how it stood up. Only a `proved` one may become a task. */
export type TesterFinding = z.infer<typeof testerFindingSchema>;
export const testerFindingSchema = z.object({
  title: text,
  detail: text,
  command: text.optional(),
  vetted: z.enum(['proved', 'no-command', 'passes', 'rejected']),
  /** The failed command's output, or the reviewer's reason for rejecting it. */
  output: text.optional(),
});

/** A task `fix-<n>`, which is in no file. */
export type FixTask = z.infer<typeof fixTaskSchema>;
const fixTaskSchema = z.object({
  task: text,
  title: text,
  brief: text,
  commands: z.array(text),
  at: time,
  /** The acceptance job that found it. Absent for a broken proof. */
  found: text.optional(),
  phase: text.optional(),
  /** Its implementer's reason for holding the finding wrong. */
  disputed: text.optional(),
});

/** How the last test of a phase went, or without `phase` that of the whole. */
export type Acceptance = z.infer<typeof acceptanceSchema>;
const acceptanceSchema = z.object({
  phase: text.optional(),
  /** Stands for the goal, and for the wording and the last merge of each task that was done. */
  key: text,
  sha: text,
  job: text,
  at: time,
  state: z.enum(['accepted', 'open', 'not-tried']),
  reason: text,
  /** How many tests under this key have given an answer, and how many in a row have given none. */
  answers: z.number(),
  failures: z.number(),
  /** The harness that tested. */
  by: text.optional(),
});

export type Lesson = z.infer<typeof lessonSchema>;
export const lessonSchema = z.object({ text, path: text });

export type Done = z.infer<typeof doneSchema>;
export const doneSchema = z.object({
  proofs: z.array(proofRecordSchema).optional(),
  /** The last run of all proofs. Before the first, `at` is when there first was one to run. */
  proved: z
    .object({ at: time, sha: text.optional(), failures: z.number().optional(), why: text.optional() })
    .optional(),
  /** A change has found that a proof fails on its base too. */
  doubted: z.boolean().optional(),
  fixes: z.array(fixTaskSchema).optional(),
  acceptances: z.array(acceptanceSchema).optional(),
  /** What testers and the reviewers of their findings have spent. */
  runs: z.array(agentRunSchema).optional(),
  lessons: z.array(lessonSchema.extend({ n: z.int(), task: text })).optional(),
  /** The last lesson's number, which is not given again. */
  last_lesson: z.int().optional(),
});

/** So that a file which every task edits does not make each merge slower than the last. The daily run has the rest. */
const RUN_FOR_A_CHANGE = 10;

/** The proofs of the tasks whose files a change touches: first those that share a file with the fewest others, then the newest. */
export function touchedProofs(proofs: StandingProof[], changed: string[]): StandingProof[] {
  const touched = new Set(
    changed.flatMap((path) => path.split('/').map((_, at, parts) => parts.slice(0, at + 1).join('/'))),
  );
  const shared = proofs.map((proof) => ({ proof, files: proof.files.filter((file) => touched.has(file)) }));
  const sharers = new Map<string, number>();
  for (const file of shared.flatMap(({ files }) => files)) sharers.set(file, (sharers.get(file) ?? 0) + 1);
  return shared
    .filter(({ files }) => files.length > 0)
    .map(({ proof, files }) => ({ proof, rank: Math.min(...files.map((file) => sharers.get(file) ?? 0)) }))
    .toReversed()
    .toSorted((a, b) => a.rank - b.rank)
    .slice(0, RUN_FOR_A_CHANGE)
    .map(({ proof }) => proof);
}

/** What follows `LABEL:` on a line that opens with it, as a bullet, as a heading or in emphasis too. */
export function afterLabel(label: string, line: string): string | undefined {
  const pattern = String.raw`^\s*(?:#+ |[-*+] |\d+[.)] )?[*_]*${label}(?: #?\d+)?[*_]* ?:(?:[*_]+(?=\s))?\s*(.*)$`;
  const said = new RegExp(pattern, 'i').exec(line.trimEnd())?.[1];
  // A program that echoes its prompt prints the form itself.
  return said === undefined || /^`?<[a-z][^>]*>(?: <[^>]*>)?`?$/.test(said) ? undefined : said;
}

export function labelledLines(label: string, reply: string): string[] {
  return reply.split('\n').flatMap((line) => oneLine(afterLabel(label, line) ?? '', 400) || []);
}

/** A model that fills in every line of a form writes "none". "None of the tasks asks for it" is a reason. */
const NO_DISPUTE = /^\P{L}*(?:(?:none|n\/?a|not applicable|no disputes?)(?:\P{L}*[-–—(.,;:!].*)?|no|nothing)?\P{L}*$/iu;

export function disputeIn(reply: string): string | undefined {
  return labelledLines('DISPUTE', reply).find((reason) => !NO_DISPUTE.test(reason));
}
