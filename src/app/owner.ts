import type { OwnerCommand } from '../engine/owner/command.ts';
import { decide, type Decided } from '../engine/owner/commands.ts';
import { runningJobs } from '../engine/dispatch/jobs.ts';
import { impediments, resumed } from '../engine/owner/verbs/mode.ts';
import { listed } from '../model/text/text.ts';
import type { Ledger } from '../model/ledger.ts';
import type { Ports } from '../engine/ports.ts';
import { observe } from '../tick/observe.ts';
import { withLedgerAtOnce } from './at-once.ts';

type Stateful = Pick<Ports, 'store' | 'clock'>;

export interface ModeReply {
  mode: Ledger['mode'];
  effect: boolean;
  /** By the names that `resume --only` takes. */
  lifted: string[];
  message: string;
}

const SAID = {
  paused: 'Paused. Running jobs finish, and nothing starts or merges.',
  draining: 'Draining. Open changes go on, and no new task starts.',
};

/** Longer than a tick may take by default. */
const TIMEOUT = 6 * 60_000;

/** Records what the owner says about a task. Commands and the dashboard both go through here. */
export async function runOwnerCommand(
  ports: Ports,
  given: OwnerCommand,
  underLock: (decided: Decided) => Promise<Decided> = async (decided) => decided,
): Promise<Decided> {
  return withLedger(ports, async (ledger) => {
    // A sign-off with no `sha` is for the commit that the owner saw, so nothing newer is brought in.
    const fetch = given.verb === 'approve' ? given.sha !== undefined : given.verb !== 'overrule';
    return underLock(await carryOut(ports, decide(await observe(ports, ledger, { fetch }), given)));
  });
}

/** For a command that only holds a task back. It goes by what was last fetched, and asks no forge. */
export async function restrain(ports: Ports, given: OwnerCommand): Promise<Decided> {
  const forge = { ...ports.forge, observe: () => Promise.reject(new Error('it was not asked')) };
  return withLedgerAtOnce(ports.store, async (ledger, store) =>
    carryOut({ ...ports, store }, decide(await observe({ ...ports, forge }, ledger, { fetch: false }), given)),
  );
}

async function carryOut({ store, runner }: Ports, decided: Decided): Promise<Decided> {
  await store.save(decided.ledger);
  await store.record(decided.events);
  await Promise.all((decided.ending ?? []).map((job) => runner.end(job, 'cancelled')));
  return decided;
}

/** Sets the mode. Going back to `running` also lifts all else that halts the work, or `only` one thing. */
export async function setMode(ports: Stateful, mode: Ledger['mode'], only?: string): Promise<ModeReply> {
  if (mode === 'running') return withLedger(ports, (ledger) => resume(ports, ledger, only));
  return withLedgerAtOnce(ports.store, (ledger, store) => saveMode({ ...ports, store }, ledger, mode));
}

/** Pauses, and ends every job. Worktrees keep their work. Returns how many jobs were still running. */
export async function stopAll(ports: Stateful & Pick<Ports, 'runner'>): Promise<number> {
  return withLedgerAtOnce(ports.store, async (ledger, store) => {
    await saveMode({ ...ports, store }, ledger, 'paused');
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

async function saveMode({ store, clock }: Stateful, ledger: Ledger, mode: keyof typeof SAID): Promise<ModeReply> {
  await store.save({ ...ledger, mode });
  await store.record([{ at: clock.now(), kind: 'mode', message: `the owner set the mode to ${mode}` }]);
  const effect = ledger.mode !== mode;
  return { mode, effect, lifted: [], message: effect ? SAID[mode] : `${SAID[mode]} It was ${mode} already.` };
}

async function resume({ store, clock }: Stateful, ledger: Ledger, only: string | undefined): Promise<ModeReply> {
  const [at, after] = [clock.now(), resumed(ledger, only)];
  const left = impediments(after, at);
  const lifted = impediments(ledger, at).filter(({ name }) => !left.some((other) => other.name === name));
  const what = listed(lifted.map(({ words }) => words));
  const effect = lifted.length > 0;
  await store.save(after);
  if (effect) await store.record([{ at, kind: 'mode', message: `the owner resumed, which lifted ${what}` }]);
  const message = [
    effect
      ? `Resumed: lifted ${what}.`
      : `No effect: ${only === undefined ? 'nothing is paused, halted or cooling down' : `there is no ${only} to lift`}.`,
    ...left.map(({ name, words }) => `Still standing: ${words} (--only ${name}).`),
    ...(effect && left.length === 0 ? ['The next tick carries on.'] : []),
    ...(!effect && left.length === 0 ? ['For what a task waits for: orchestrator status'] : []),
  ].join(' ');
  return { mode: after.mode, effect, lifted: lifted.map(({ name }) => name), message };
}
