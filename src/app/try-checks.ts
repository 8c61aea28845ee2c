import { mkdir } from 'node:fs/promises';
import { relative } from 'node:path';
import { runningJobs } from '../engine/dispatch/jobs.ts';
import { checksKey } from '../engine/gates/evidence.ts';
import type { View } from '../engine/ports.ts';
import { secretsOf } from '../harness/secrets.ts';
import { showCommand } from '../model/command.ts';
import type { Finding } from '../model/finding.ts';
import type { Job } from '../model/job.ts';
import { short } from '../model/text/text.ts';
import { formatDuration } from '../model/time.ts';
import { usefulLines } from '../model/text/useful-lines.ts';
import { removeTree } from '../os/files.ts';
import { endTree, newMarker } from '../os/process/tree.ts';
import { makeIgnoredFolder, statePath } from '../os/state-folder.ts';
import { type DoctorContext, fail, ok, warn } from '../setup/doctor/check.ts';
import { type JobFolder, jobFolder } from '../store/job-folder.ts';
import { removeJobScratch } from '../store/job-scratch.ts';
import { type Checked, checkCommit } from '../worker/checkout/check-commit.ts';
import { failure, Stopped } from '../worker/context.ts';
import { openLog } from '../worker/supervisor/job-log.ts';

/** For `doctor`: runs `setup` and the checks on the base's tip in a clean room. It is evidence for nothing. */
export async function tryChecks(context: DoctorContext): Promise<Finding[]> {
  const { root, config, view, calls } = context;
  const named = [...config.setup, ...config.checks].map(showCommand).join('; ');
  if (!view || named === '') return [];
  if (!calls.checks) return [ok('checks', `not run: ${named}`)];
  if (config.checks_runner !== undefined)
    return [warn('checks', `not run, since they belong on the runner ${config.checks_runner}: ${named}`)];

  // Not among the jobs' folders, where one that no ledger knows means that the ledger was lost.
  const folder = { ...jobFolder(root, `doctor-${process.pid}`, statePath(root, 'doctor')), marker: newMarker() };
  const { base, tip } = view.world.git;
  const log = relative(process.cwd(), folder.log);
  context.announce?.(`Running ${named} on ${base}. Its output is in ${log}, and --no-checks skips it.`);
  const began = performance.now();
  const { checks, inSetup } = await run(context, view, folder).catch(inWords);
  const failed = checks.find(({ pass }) => !pass);
  const where = `in a clean checkout of ${base} at ${short(tip)}`;
  if (!failed)
    return [ok('checks', `passed ${where}, in ${formatDuration(Math.max(1000, performance.now() - began))}: ${named}`)];
  const why = usefulLines(failed.output ?? '') || 'it printed nothing';
  const remedy = `Only what is on ${base} is there. Mend the command, or push what it lacks. All its output is in ${log}`;
  return [fail(inSetup ? 'setup' : 'checks', `${failed.command} failed ${where}: ${why}. ${remedy}`)];
}

async function run({ root, config, signal }: DoctorContext, { world }: View, folder: JobFolder): Promise<Checked> {
  const { base, tip, worktrees } = world.git;
  const job: Job = {
    id: folder.id,
    work: { kind: 'check-base', sha: tip, key: checksKey(config) },
    started_at: world.now,
    slot: Math.max(0, ...runningJobs(world.ledger).map((running) => running.job.slot)) + 1,
    agents: [],
    base: tip,
  };
  await makeIgnoredFolder(statePath(root));
  await removeTree(folder.path);
  await mkdir(folder.artifacts, { recursive: true });
  const late = new AbortController();
  const limit = config.limits.job_timeout;
  const timer = setTimeout(
    () => late.abort(failure(`it ran past limits.job_timeout, ${formatDuration(limit)}`)),
    limit,
  );
  const endProcesses = async (): Promise<boolean> => (await endTree({ marker: folder.marker, seen: [] })).length === 0;
  process.env[folder.marker] = '1';
  try {
    return await checkCommit(
      {
        root,
        spec: { job, config, base, worktrees },
        folder,
        log: openLog(folder.log, secretsOf(config)),
        signal: AbortSignal.any([signal, late.signal]),
        endProcesses,
        runs: [],
      },
      { sha: tip },
    );
  } finally {
    clearTimeout(timer);
    delete process.env[folder.marker];
    await endProcesses();
    await removeJobScratch(worktrees, folder.id);
  }
}

function inWords(error: unknown): never {
  const outcome = error instanceof Stopped ? error.outcome : undefined;
  if (outcome?.kind === 'unavailable') throw new Error(outcome.unavailable.detail);
  throw outcome?.kind === 'failed' ? new Error(outcome.reason) : error;
}
