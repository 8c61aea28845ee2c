import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import type { JobSpec } from '../engine/dispatch/job-spec.ts';
import { isLease } from '../engine/dispatch/leases.ts';
import type { World } from '../engine/world.ts';
import type { Role } from '../model/agent.ts';
import { describeAnswer } from '../model/audit.ts';
import type { Job } from '../model/job.ts';
import type { Event } from '../model/plan.ts';
import { printable } from '../model/text/text.ts';
import { listIfPresent, readJsonIfWhole, unlessMissing } from '../os/files.ts';
import { readPart } from '../os/lines.ts';
import { leaseResult } from '../runner/lease.ts';
import { jobFolder } from '../store/job-folder.ts';
import { readResult } from '../store/job-result.ts';
import { CI_LOG } from '../worker/agent/hosted-log.ts';
import { differenceOf, type Patch } from '../git/patches.ts';

/** One job's part of a task's story. */
export interface Chapter {
  passages: Passage[];
  /** A fixer's own. */
  edits?: { patch?: Patch };
}

export interface Passage {
  heading: string;
  text: string;
  /** A program's output, whose end matters most. Otherwise an agent's words. */
  output?: boolean;
}

const PASSAGE_BYTES = 20_000;
const LOG_BYTES = 4000;

/** A task's jobs, oldest first. The ledger forgets those of a finished change, but its events still name their folders. */
export async function jobsOf(root: string, world: World, task: string, events: Event[]): Promise<Job[]> {
  const recorded = (world.ledger.changes.find((change) => change.task === task)?.jobs ?? []).map((job) => {
    const seen = world.jobs.get(job.id);
    return seen?.state === 'finished' ? { ...job, result: seen.result } : job;
  });
  const older = new Set(events.flatMap(({ job }) => job ?? []));
  for (const { id } of recorded) older.delete(id);
  const specs = await Promise.all([...older].map((id) => readJob(root, id)));
  const past = specs.flatMap((spec) => spec?.job ?? []).toSorted((a, b) => a.started_at - b.started_at);
  // A job's folder was written before its BLOCK was overruled.
  for (const { at, said } of events.filter(({ kind }) => kind === 'owner-overrule')) {
    const review = [...past, ...recorded].findLast(
      ({ result }) => result?.outcome.kind === 'reviewed' && result.ended_at <= at,
    );
    if (review && past.includes(review)) review.overruled = said;
  }
  return [...past, ...recorded];
}

/** A job's spec, with its result if it has one. */
export async function readJob(root: string, id: string): Promise<JobSpec | undefined> {
  if (!/^[\w-]+$/.test(id)) return undefined;
  const folder = jobFolder(root, id);
  const spec = await readJsonIfWhole<JobSpec>(folder.spec);
  if (!spec) return undefined;
  const result = await (isLease(spec.job) ? leaseResult(root, spec.job, Date.now()) : readResult(folder));
  return { ...spec, job: { ...spec.job, result } };
}

/** What a job has to tell beyond its outcome, as far as its folder and its commits are still there. */
export async function chapterOf(root: string, { id, work, result }: Job): Promise<Chapter> {
  if (!result) return { passages: [] };
  const { outcome } = result;
  const folder = jobFolder(root, id);
  const artifacts = await listIfPresent(folder.artifacts);
  const kept = async (wanted: (name: string) => boolean): Promise<string> => {
    const texts = artifacts.filter(wanted).map((name) => readTail(join(folder.artifacts, name), PASSAGE_BYTES));
    return (await Promise.all(texts)).join('\n\n');
  };
  const saidBy = (role: Role): Promise<string> => kept((name) => name.endsWith(`-${role}.md`));
  const failedChecks = 'checks' in outcome ? outcome.checks.filter(({ pass }) => !pass) : [];
  const onlyLogged =
    outcome.kind === 'failed' || outcome.kind === 'lost' || (outcome.kind === 'measured' && !outcome.pass);
  const passages: Passage[] = [
    ...failedChecks.map(({ command, output = '' }) => ({
      heading: `Output of ${command}`,
      text: output,
      output: true,
    })),
    ...(outcome.kind === 'audited' ? outcome.answers : []).map((answer) => ({
      heading: `Output behind “${describeAnswer(answer)}”`,
      text: answer.output ?? '',
      output: true,
    })),
    { heading: 'Output of CI', text: await kept((name) => name === CI_LOG), output: true },
    { heading: 'The plan', text: await saidBy('planner') },
    { heading: 'The diagnosis', text: await saidBy('diagnoser') },
    { heading: 'The review', text: await saidBy('reviewer') },
    { heading: 'What the agent says that it did', text: 'summary' in outcome ? outcome.summary : '' },
    { heading: 'The end of its log', text: onlyLogged ? await readTail(folder.log, LOG_BYTES) : '', output: true },
  ];
  const fixed = work.kind === 'fix' &&
    outcome.kind === 'done' && { base: outcome.base, from: work.sha, to: outcome.head };
  return {
    passages: passages.flatMap((one) => (one.text.trim() === '' ? [] : { ...one, text: printable(one.text).trim() })),
    edits: fixed ? { patch: await differenceOf(root, fixed, () => false) } : undefined,
  };
}

/** Whole lines only, so that no secret is cut in two and so missed by the mask. */
async function readTail(path: string, bytes: number): Promise<string> {
  // An agent may have left a link or a pipe among the artifacts.
  if (!(await unlessMissing(lstat(path)))?.isFile()) return '';
  const { text, whole } = await readPart(path, 'end', bytes);
  return whole ? text : text.replace(/^[^\n]*/, '…');
}
