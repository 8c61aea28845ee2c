import type { ForgeSnapshot } from '../model/forge.ts';
import type { Decision, Ledger } from '../model/ledger.ts';
import type { Action, ActionItem, BaseHealth, Delay, Event, Wait } from '../model/plan.ts';
import type { Task } from '../model/task.ts';
import type { World } from './world.ts';

/** A plan in the making: the world, with a ledger of its own that the steps of `plan` write to. */
export interface Draft extends World {
  tasks: ReadonlyMap<string, Task>;
  /** Absent when the forge could not be read. */
  snapshot?: ForgeSnapshot;
  base: BaseHealth;
  actions: Action[];
  waits: Wait[];
  events: Event[];
  /** Action items that no wait stands for. */
  items: ActionItem[];
}

export function newDraft(world: World): Draft {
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

/** History is long, so its entries are shared with the original: replace one, never edit it. */
function copyLedger({ finished, ...open }: Ledger): Ledger {
  return { ...structuredClone(open), finished: [...finished] };
}

/** The reason, if there is one, why nothing at all may start, be pushed or merge. */
export function halt({ ledger, forge }: Draft): Delay | undefined {
  if (ledger.contamination) return { reason: 'contamination', detail: 'halted: an agent worked outside its worktree' };
  if (ledger.mode === 'paused') return { reason: 'paused', detail: 'paused by the owner' };
  if ('unknown' in forge)
    return { reason: 'forge', detail: 'the forge could not be read', until: ledger.forge_not_before };
  return undefined;
}

/** The forge names a tip that has not been fetched, so the roadmap in hand is an old one. */
export function behindForge({ snapshot, git }: Draft): boolean {
  return snapshot?.base.sha !== undefined && snapshot.base.sha !== git.tip;
}

export function decisionOn({ decisions }: Ledger, task: string): Decision | undefined {
  return decisions.find((decision) => decision.task === task);
}

export function note(draft: Draft, event: Omit<Event, 'at'>): void {
  draft.events.push({ at: draft.now, ...event });
}
