// A pause, a hold, a stop and a cancel must never wait for a remote, nor for a tick that is waiting for one.
import { setTimeout as sleep } from 'node:timers/promises';
import { isWithheld } from '../engine/owner/stopped.ts';
import type { Ports, Store } from '../engine/ports.ts';
import { messageOf } from '../model/errors.ts';
import type { Change, Ledger } from '../model/ledger.ts';
import { postOf } from '../model/posted.ts';
import { oneLine } from '../model/text/text.ts';
import { SECOND } from '../model/time.ts';

/** Most ticks are over by then. */
const FOR_THE_LOCK = SECOND;
const FOR_THE_REMOTE = 5 * SECOND;

/** Runs `action` under the lock or, if that stays held, with a store that posts what it saves. */
export async function withLedgerAtOnce<T>(
  store: Store,
  action: (ledger: Ledger, store: Store) => Promise<T>,
): Promise<T> {
  const release = await store.lock(FOR_THE_LOCK);
  try {
    const ledger = await store.load();
    return await action(ledger, release ? store : { ...store, save: (after) => store.post(postOf(ledger, after)) });
  } finally {
    await release?.();
  }
}

/** Stops waiting after a few seconds. The request itself goes on, to its own deadline or until the process exits. */
export async function briefly<T>(request: Promise<T>): Promise<T> {
  const late = sleep(FOR_THE_REMOTE, undefined, { ref: false }).then(() =>
    Promise.reject(new Error('it does not answer')),
  );
  return Promise.race([request, late]);
}

/** Takes what the owner has withheld out of the forge's merge queue, ahead of the next tick. Says what came of each. */
export async function leaveForgeQueue(
  ledger: Ledger,
  open: () => Promise<Pick<Ports, 'forge'>>,
  task?: string,
): Promise<string[]> {
  const concerned = (change: Change): boolean =>
    (task === undefined || change.task === task) && isWithheld(ledger, change);
  const pulls = ledger.changes.filter(concerned).flatMap(({ pr }) => pr ?? []);
  if (pulls.length === 0) return [];
  const opened = open();
  const leave = async (pr: number): Promise<string[]> => {
    const found = await (await opened).forge.dequeue?.(pr);
    if (found === 'merged') return [`#${pr} had already merged.`];
    return found === 'removed' ? [`#${pr} is out of the forge's merge queue.`] : [];
  };
  const doubt = (pr: number, error: unknown): string[] => [
    `#${pr} may still merge from the forge's queue (${oneLine(messageOf(error), 200)}). The next tick tries again.`,
  ];
  const said = pulls.map((pr) => briefly(leave(pr)).catch((error: unknown) => doubt(pr, error)));
  return (await Promise.all(said)).flat();
}
