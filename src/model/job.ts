import * as z from 'zod';
import { agentRunSchema, agentSchema, unavailableSchema, writes } from './agent.ts';
import { auditAnswerSchema, auditPlanSchema } from './audit.ts';
import { lessonSchema, proofResultSchema, supersessionSchema, testerFindingSchema } from './done.ts';
import { planReviewed, planReviewWork } from './plan-review.ts';
import { followUpSchema } from './proposal.ts';
import { flagSchema } from './screen.ts';
import { ciPlanSchema } from './workflows.ts';

/** Evidence names a full commit id, never an abbreviation. */
export const shaSchema = z.string().regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/);

const sha = shaSchema;
const text = z.string();
const paths = z.array(text);

/** The jobs that give a gate its evidence. Each has its entry in the table of gates, and its commit status. */
export const GATE_JOBS = ['verify', 'audit', 'review', 'hardware'] as const;
export type GateJobKind = (typeof GATE_JOBS)[number];

export type GateWork = z.infer<typeof gateWork>;
const gateWork = z.object({
  kind: z.enum(GATE_JOBS),
  sha,
  /** Stands for all else that the evidence depends on, such as the commands that were run. */
  key: text,
  /** Set when `sha` is a candidate: the head that it was built from, and the commit with the tasks ahead of it. */
  candidate: z.object({ head: sha, parent: sha, ahead: z.array(text) }).optional(),
  /** The tasks that one run of the hardware is for, if more than its own. */
  batch: z.array(text).optional(),
});

/** What a fixer is sent to mend. */
export type Failure = z.infer<typeof failure>;
const failure = z.object({
  summary: text,
  /** The lines of a failed check's output that say why. */
  output: text.optional(),
  /** Set when the base caused it by moving. `soundAt` is a head from before the base came in. */
  clash: z.object({ soundAt: sha }).optional(),
  /** The job whose log shows it. */
  job: text.optional(),
  /** The forge's CI has the log. */
  hostedCi: z.boolean().optional(),
  /** Only a new commit makes that CI run again. */
  needsPush: z.boolean().optional(),
  /** The commit that the branch conflicts with. */
  onto: sha.optional(),
  /** The change will be held for it, unless this one round puts it right. */
  held: z.boolean().optional(),
  /** It stops nothing, so a fixer that gives up has only said why it stands. */
  advisory: z.boolean().optional(),
  /** Set when no gate has failed, and people have asked for it. `leads`: only bots have. */
  request: text.optional(),
  /** What the screen has found. */
  flags: z.array(flagSchema).optional(),
});

export type FixKind = z.infer<typeof fixKind>;
const fixKind = z.enum(['rebase', 'screen', 'ci', 'audit', 'review', 'hardware']);

/** A sound change that another is stacked on. Its own patch runs `from` one commit to `head`. */
export type Layer = z.infer<typeof layer>;
const layer = z.object({ task: text, from: sha, head: sha });

/** Has the job make a new start for its change: the base's tip with these changes on it, bottom first. */
const on = z.array(layer).optional();

/** What a job is to do. `sha` is the head that it starts from, and the one that its evidence is about. */
export type Work = z.infer<typeof work>;
export type JobKind = Work['kind'];
const work = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('implement'), on }),
  // With no agent: commits what the owner left in the task's folder, undoes a merged task, or adds an accepted one.
  z.object({ kind: z.literal('hand-back') }),
  z.object({ kind: z.literal('revert') }),
  z.object({ kind: z.literal('add-task') }),
  gateWork,
  // Merges `onto` into the branch and marks the task. `foreign`: `onto` is somebody's push, not the base.
  z.object({ kind: z.literal('update'), sha: sha.optional(), onto: sha, foreign: z.boolean(), on }),
  z.object({ kind: z.literal('fix'), sha, cause: fixKind, failure }),
  // Puts `sha` on top of the tree `onto`, which is the base with the tasks `ahead` of it in the merge train.
  z.object({ kind: z.literal('candidate'), sha, onto: sha, ahead: z.array(text) }),
  // Runs the checks on the base's tip.
  z.object({ kind: z.literal('check-base'), sha, key: text }),
  // Runs every standing proof on the base's tip.
  z.object({ kind: z.literal('prove'), sha }),
  // A tester tries a phase, or the whole, on the base's tip.
  z.object({ kind: z.literal('accept'), sha, key: text, phase: text.optional() }),
  planReviewWork,
  // Polls the forge until what it says differs from `digest`.
  z.object({ kind: z.literal('watch'), digest: text }),
]);

export function isGateWork(given: Work): given is GateWork {
  return GATE_JOBS.some((kind) => kind === given.kind);
}

/** Whether it builds or tests a candidate of the merge train, which has other changes in it. */
export function isSpeculative(given: Work): boolean {
  return given.kind === 'candidate' || ('candidate' in given && given.candidate !== undefined);
}

export type CheckResult = z.infer<typeof checkResult>;
const checkResult = z.object({
  /** `roadmap` is what the orchestrator finds by itself, such as an edit to another task or a file that the checks rewrite. */
  source: z.enum(['check', 'proof', 'roadmap']),
  command: text,
  pass: z.boolean(),
  ms: z.number(),
  /** Set on a standing proof: the finished tasks whose proof it is. */
  of: z.array(text).optional(),
  /** The end of a failed command's output. */
  output: text.optional(),
});

/** What a change does to the base that it was cut from, roadmap files aside. */
export type Diff = z.infer<typeof diff>;
const diff = z.object({
  /** It edits a setting, a program or a recipe that a gate runs. Known with the audit off, too. */
  editsJudge: z.boolean().optional(),
  base: sha,
  files: paths,
  /** In lines. */
  size: z.object({ added: z.number(), removed: z.number() }).optional(),
  /** The packages that its manifests name for the first time. */
  dependencies: z.array(text).optional(),
  /** Deleted or emptied test files. */
  deletedTests: paths,
  /** Files that gain a skip or only marker. */
  skips: paths,
  /** Submodules that it moves, to commits that may exist only in its worktree. */
  submodules: paths.optional(),
  /** What the screen has found in its commits. Absent from evidence that an earlier release stored. */
  screened: z.array(flagSchema).optional(),
  /** Files that a link makes agents' instructions. */
  linked: paths.optional(),
  /** Files in which the resolution of a conflict has undone lines of the base that were in no conflict. */
  dropped: paths.optional(),
  /** Files in which such a resolution has kept lines that the changes under it no longer have. */
  revived: paths.optional(),
  /** Absent where no CI is awaited. */
  ci: ciPlanSchema.optional(),
  /** Absent while the audit is off. */
  audit: auditPlanSchema.optional(),
  /** The standing proofs that it makes fail on purpose. */
  superseded: z.array(supersessionSchema).optional(),
  /** A standing proof fails on its base too. */
  brokenOnBase: z.boolean().optional(),
  lessons: z.array(lessonSchema).optional(),
  /** The paths of kept lessons that it does not have. */
  lostPaths: paths.optional(),
  /** The checks fail on its stack's start too. */
  startFails: z.boolean().optional(),
  /** Whether the task is marked done in it. */
  marked: z.boolean(),
});

export type Outcome = z.infer<typeof outcome>;
export type OutcomeOf<Kind extends Outcome['kind']> = Extract<Outcome, { kind: Kind }>;
const outcome = z.discriminatedUnion('kind', [
  // An implementer's or a fixer's work is committed. `base` is the newest base commit in it.
  // `commits` are the messages that its authors have written in it so far.
  z.object({ kind: z.literal('done'), head: sha, base: sha, summary: text, commits: z.array(text).optional() }),
  // A fixer found nothing to change, so what failed is tested again.
  z.object({ kind: z.literal('unchanged'), summary: text }),
  // The agent needs a decision from the owner, or holds a tester's finding to be wrong.
  z.object({ kind: z.literal('blocked'), reason: text, disputed: z.boolean().optional() }),
  // `altered`: the files in which the change's own patch is no longer what it was, as when the base had the same edit.
  // For a stacked change with an empty patch, those in which its start has changed.
  // `sameTree`: a stacked change has moved to a start with the same files. `commits`: the message that its commits now share.
  z.object({
    kind: z.literal('updated'),
    head: sha,
    base: sha,
    tree: sha.optional(),
    altered: paths.optional(),
    sameTree: z.boolean().optional(),
    commits: z.array(text).optional(),
  }),
  // A candidate. Git alone `merges` the head to its tree: as it is, after an update from today's base, or only later.
  z.object({
    kind: z.literal('built'),
    commit: sha,
    parent: sha,
    tree: sha,
    merges: z.enum(['plainly', 'updated', 'later']),
  }),
  // `start`: the new start that a stacked change conflicts with.
  z.object({ kind: z.literal('conflict'), files: paths, start: sha.optional() }),
  // The changes that it was to be stacked on conflict with each other, or with the base. Or `setup` fails on them.
  z.object({ kind: z.literal('unstackable'), task: text, files: paths, setup: text.optional() }),
  z.object({ kind: z.literal('checked'), pass: z.boolean(), checks: z.array(checkResult), diff: diff.optional() }),
  // `listed`: a BLOCK says where its faults are.
  z.object({
    kind: z.literal('reviewed'),
    signedOff: z.boolean(),
    reason: text,
    listed: z.boolean().optional(),
    /** The lessons, and the commands of the superseded proofs, that the reviewer saw. */
    shown: z.array(text).optional(),
    findings: text.optional(),
  }),
  z.object({ kind: z.literal('audited'), answers: z.array(auditAnswerSchema) }),
  z.object({ kind: z.literal('measured'), pass: z.boolean(), numbers: text, artifacts: text }),
  z.object({ kind: z.literal('proved'), proofs: z.array(proofResultSchema) }),
  z.object({ kind: z.literal('tried'), signedOff: z.boolean(), reason: text, findings: z.array(testerFindingSchema) }),
  planReviewed,
  z.object({ kind: z.literal('watched') }),
  // A failed attempt. It says nothing about the change itself. `inSetup`: it failed before any agent ran.
  z.object({ kind: z.literal('failed'), reason: text, inSetup: z.boolean().optional() }),
  // `edited`: the agent had changed the worktree by then, so it counts among the change's authors.
  z.object({ kind: z.literal('unavailable'), unavailable: unavailableSchema, edited: z.boolean() }),
  // `cancelled`: ended by a tick or by the owner. `lost`: its supervisor died, or something else signalled it.
  z.object({ kind: z.enum(['cancelled', 'lost']) }),
]);

export type JobResult = z.infer<typeof jobResultSchema>;
export const jobResultSchema = z.object({
  outcome,
  ended_at: z.number(),
  runs: z.array(agentRunSchema),
  followUps: z.array(followUpSchema).optional(),
  /** What its agent did to the owner's checkout or to the base. */
  contamination: text.optional(),
  /** The lines that say why the forge's CI failed, if it read that log. */
  output: text.optional(),
});

export type Job = z.infer<typeof jobSchema>;
export const jobSchema = z.object({
  /** Also the name of its folder. */
  id: text.regex(/^[\w-]+$/),
  work,
  started_at: z.number(),
  /** Unique among running jobs: ORCHESTRATOR_SLOT. */
  slot: z.number(),
  agents: z.array(agentSchema),
  /** The base's tip when it started. */
  base: sha,
  /** For a stacked change: its start, which stands for the base in all that the job does. */
  start: sha.optional(),
  /** For an agent that writes: the fingerprint of the task as it was given it. */
  wording: text.optional(),
  /** The configured runner that has it. Absent for this machine. */
  runner: text.optional(),
  /** Set when an outside harness does it: where that is to push, and when the lease expires. */
  lease: z.object({ branch: text, until: z.number() }).optional(),
  /** Absent while it runs. */
  result: jobResultSchema.optional(),
  /** The owner's answer to what its agent asked. */
  answer: text.optional(),
  /** The owner's reason for signing off in place of its BLOCK. */
  overruled: text.optional(),
});

/** What a tick sees of a job that has no result in the ledger. */
export type JobState =
  /** Recorded, but never spawned. */
  | { state: 'unstarted' }
  /** Its runner has it and has yet to start it. `reason` is the runner's own. */
  | { state: 'queued'; reason: string }
  /** `pid` is one on this machine. A job that runs elsewhere has a `host`. `survivors` could not be killed. */
  | { state: 'running'; pid?: number; host?: string; survivors?: number[] }
  /** Its supervisor is gone or far past its deadline, and processes of it may be left. */
  | { state: 'abandoned' }
  | { state: 'finished'; result: JobResult }
  | { state: 'unknown'; reason: string };

/** What cools down when the runner cannot serve. */
export function runnerSubject(name: string): string {
  return `runner:${name}`;
}

/** A job that began and had its allocation taken away. Nobody knows how far its agent got, so it may have edited. */
export function interrupted({ runner = '', agents }: Job, detail: string): Outcome {
  const edited = agents.some(({ role }) => writes(role));
  return { kind: 'unavailable', unavailable: { subject: runnerSubject(runner), cause: 'limit', detail }, edited };
}
