import { copyLedger, type Ledger } from '../model/ledger.ts';
import type { Action, Need, Event, Wait } from '../model/plan.ts';
import type { LedgerView, Situation } from './situation.ts';
import type { World } from './world.ts';

/** What the phases of a plan put out. */
export interface Output {
  actions: Action[];
  waits: Wait[];
  events: Event[];
  /** Action items that no wait stands for. */
  items: Need[];
}

/** A ledger of which only these parts may be edited. */
export type Editing<Parts extends keyof Ledger> = Pick<Ledger, Parts> & Omit<LedgerView, Parts>;

/**
 * A plan in the making, as a phase sees it: it may edit the named parts of the ledger, and add to the output. It cannot
 * read the output, so what one phase needs from another is passed to it by name.
 */
export type Draft<Parts extends keyof Ledger = never> = Omit<Situation, 'ledger'> & {
  readonly ledger: Editing<Parts>;
} & { readonly [List in keyof Output]: Pick<Output[List], 'push'> };

export function newDraft(world: World): Omit<Situation, 'ledger'> & Pick<World, 'ledger'> & Output {
  return {
    ...world,
    ledger: copyLedger(world.ledger),
    tasks: new Map(world.roadmap.tasks.map((task) => [task.id, task])),
    snapshot: 'unknown' in world.forge ? undefined : world.forge,
    base: { state: 'unknown', detail: 'not checked' },
    actions: [],
    waits: [],
    events: [],
    items: [],
  };
}

export function note(draft: Draft, event: Omit<Event, 'at'>): void {
  draft.events.push({ at: draft.now, ...event });
}
