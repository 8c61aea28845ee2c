import { messageOf } from '../model/errors.ts';
import type { Event } from '../model/plan.ts';
import type { Ports, View } from '../engine/ports.ts';
import { apply } from './apply.ts';
import { listenAndPlan } from './listen.ts';
import { observe } from './observe.ts';

export type TickResult = { skipped: 'locked' } | Ticked;

/** The ledger in `plan` is the one saved last, with the actions' results in it. */
export interface Ticked extends View {
  events: Event[];
  /** Failed actions, or a failed read. */
  failures: string[];
  /** Another tick would find something new to do at once. */
  moved: boolean;
  standup: string;
}

export interface TickOptions {
  /** How long to wait for the lock. */
  timeout?: number;
  onLocked?: () => Promise<void>;
}

/** lock, guards, fetch, observe, plan, apply, standup, unlock. It never waits for a job. */
export async function tick(ports: Ports, { timeout = 0, onLocked }: TickOptions = {}): Promise<TickResult> {
  const { store, machine, reporter, clock } = ports;
  const release = await store.lock(timeout);
  if (!release) return { skipped: 'locked' };
  try {
    await onLocked?.();
    const objection = await machine.guard();
    if (objection !== undefined) throw new Error(objection);
    const { world, plan } = await listenAndPlan(ports, await observe(ports, await store.load(), { fetch: true }));
    const applied = await apply(ports, world, plan);
    const failures = 'unknown' in world.forge ? [world.forge.unknown, ...applied.failures] : applied.failures;
    const standup = await reporter.publish({ world, plan: applied.plan }, applied.failures);
    return { world, ...applied, failures, standup };
  } catch (error) {
    // The error itself matters more than a standup that cannot be written either.
    await reporter.aborted(messageOf(error), clock.now()).catch(() => undefined);
    throw error;
  } finally {
    await release();
  }
}

/**
 * What a tick would do now. It takes no lock, does not fetch, and writes nothing. So it takes it that a fetch
 * which failed would fail again, unless the caller has just found the remote `reachable`.
 */
export async function look(ports: Ports, { reachable = false } = {}): Promise<View> {
  const world = await observe(ports, await ports.store.load(), { fetch: false });
  const { unfetched } = world.ledger;
  if (unfetched !== undefined && !reachable && !('unknown' in world.forge))
    world.forge = { unknown: unfetched, needsOwner: false };
  return listenAndPlan(ports, world);
}
