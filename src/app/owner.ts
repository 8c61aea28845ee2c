import { decide, type Decided, type OwnerCommand } from '../engine/owner/commands.ts';
import { runningJobs } from '../engine/dispatch/jobs.ts';
import { withMode } from '../engine/owner/mode.ts';
import type { Ledger } from '../model/ledger.ts';
import type { Ports } from '../engine/ports.ts';
import { observe } from '../tick/observe.ts';

type Stateful = Pick<Ports, 'store' | 'clock'>;

/** Longer than a tick may take by default. */
const TIMEOUT = 6 * 60_000;

/** Records what the owner says about a task. Commands and the dashboard both go through here. */
export async function runOwnerCommand(ports: Ports, given: OwnerCommand): Promise<Decided> {
  return withLedger(ports, async (ledger) => {
    const decided = decide(await observe(ports, ledger, { fetch: given.verb !== 'approve' }), given);
    await ports.store.save(decided.ledger);
    await ports.store.record(decided.events);
    return decided;
  });
}

export async function setMode(ports: Stateful, mode: Ledger['mode']): Promise<void> {
  await withLedger(ports, (ledger) => saveMode(ports, ledger, mode));
}

/** Pauses, and ends every job. Worktrees keep their work. Returns how many jobs were still running. */
export async function stopAll(ports: Stateful & Pick<Ports, 'runner'>): Promise<number> {
  return withLedger(ports, async (ledger) => {
    await saveMode(ports, ledger, 'paused');
    const jobs = runningJobs(ledger).map(({ job }) => job);
    const states = await ports.runner.observe(jobs);
    const live = jobs.filter(({ id }) => states.get(id)?.state !== 'finished');
    await Promise.all(live.map((job) => ports.runner.end(job, 'cancelled')));
    return live.length;
  });
}

export async function withLedger<T>(
  { store }: Pick<Ports, 'store'>,
  action: (ledger: Ledger) => Promise<T>,
): Promise<T> {
  const release = await store.lock(TIMEOUT);
  if (!release) throw new Error('A tick has held the lock for six minutes. Try again once it has ended.');
  try {
    return await action(await store.load());
  } finally {
    await release();
  }
}

async function saveMode({ store, clock }: Stateful, ledger: Ledger, mode: Ledger['mode']): Promise<void> {
  await store.save(withMode(ledger, mode));
  await store.record([{ at: clock.now(), kind: 'mode', message: `the owner set the mode to ${mode}` }]);
}
