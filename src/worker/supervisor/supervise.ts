import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { runnerNamed } from '../../config/runners.ts';
import type { JobSpec } from '../../engine/dispatch/job-spec.ts';
import { removeJobScratch } from '../../git/scratch.ts';
import { knownSecrets, valuesOf, withProseMasked } from '../../harness/secrets.ts';
import type { JobResult, Outcome } from '../../model/job.ts';
import { SECOND } from '../../model/time.ts';
import { readIfPresent } from '../../os/files.ts';
import { WAITS_VARIABLE } from '../../os/locks/machine-lock.ts';
import { stayAwake } from '../../os/stay-awake.ts';
import {
  claimFolder,
  type JobFolder,
  jobFolder,
  SPEC_VERSION,
  survivorsOf,
  writeResult,
} from '../../store/job-folder.ts';
import { wakeTick } from '../../store/wake.ts';
import { type JobContext, Stopped } from '../context.ts';
import { outcomeOfError, runWork } from '../jobs/run-work.ts';
import { inAllocation } from './allocation.ts';
import { openLog } from './job-log.ts';
import { startWatchdog } from './watchdog.ts';

const SURVIVORS_POLL = 2000;

/** Runs one job from its folder to its result. Only the first supervisor to claim the folder does anything. */
export async function supervise(root: string, id: string): Promise<void> {
  const folder = jobFolder(root, id);
  const spec = JSON.parse(await readFile(folder.spec, 'utf8')) as JobSpec & { version?: number };
  const stop = new AbortController();
  const allocation = runnerNamed(spec.config, spec.job.runner) && inAllocation(folder, spec.job, stop);
  const onSignal =
    allocation?.onSignal ?? (() => void signalledOutcome(folder).then((as) => stop.abort(new Stopped(as))));
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP'] as const) process.on(signal, onSignal);
  if (!(await claimFolder(folder))) return;
  // A cancelled job costs its task nothing, and the next tick starts another.
  if (spec.version !== SPEC_VERSION)
    return writeResult(folder, { outcome: { kind: 'cancelled' }, ended_at: Date.now(), runs: [] });

  const outside = { ...process.env };
  Object.assign(process.env, { [folder.marker]: '1', [WAITS_VARIABLE]: folder.waits });
  const secrets = valuesOf(await knownSecrets(spec.config, root));
  const log = openLog(folder.log, secrets);
  if (allocation) {
    // The tick has only tried its own machine.
    const { onThisMachine } = await import('../../sandbox/availability.ts');
    spec.config = onThisMachine(spec.config);
    if (spec.config.noSandbox !== undefined) log.heading(`no sandbox on this node: ${spec.config.noSandbox}`);
  }
  // A job that is over in a second is not worth another process.
  if (!allocation) setTimeout(stayAwake, SECOND, outside);
  const watchdog = startWatchdog(folder, spec, stop);
  const context: JobContext = {
    root,
    spec,
    folder,
    log,
    signal: stop.signal,
    runs: [],
    endProcesses: watchdog.endProcesses,
  };

  const reached = await Promise.race([runWork(context), watchdog.overdue]).catch((error: unknown) =>
    outcomeOfError(context, error),
  );
  const outcome = (await allocation?.settle(reached)) ?? reached;
  const why = outcome.kind === 'unavailable' ? outcome.unavailable.detail : 'reason' in outcome && outcome.reason;
  log.heading(why ? `${outcome.kind}: ${why}` : outcome.kind);

  // The result frees the job's slot, so it is only written once every process of the job is gone.
  if (!(await watchdog.endProcesses())) {
    log.heading('some of its processes will not end');
    if (!allocation) await wakeTick(root, outside);
    while ((await survivorsOf(folder)) || !(await watchdog.endProcesses())) await sleep(SURVIVORS_POLL);
  }
  await removeJobScratch(spec.worktrees, id);
  watchdog.stop();
  const { runs, followUps, contamination, output } = context;
  const result: JobResult = { outcome, ended_at: Date.now(), runs, followUps, contamination, output };
  await writeResult(folder, withProseMasked(result, secrets));
  // Ticks belong on the owner's machine, where wakeWhenOver stands in for a job that is elsewhere.
  if (!allocation) await wakeTick(root, outside);
}

/** A signal that the orchestrator did not announce, as from `pkill node`, must count, or the job would restart for ever. */
async function signalledOutcome(folder: JobFolder): Promise<Outcome> {
  const announced = await readIfPresent(folder.ending).catch(() => undefined);
  return { kind: announced === 'cancelled' ? 'cancelled' : 'lost' };
}
