import { stallItem, stillSince, tasksLeft } from '../engine/explain/outlook.ts';
import type { View } from '../engine/ports.ts';
import type { Ledger } from '../model/ledger.ts';
import type { ActionItem } from '../model/plan.ts';
import { oneLine } from '../model/text/text.ts';
import { formatDuration } from '../model/time.ts';
import { type LastTick, readLastTick } from './last-tick.ts';
import { notifierItems } from './notices/notify.ts';
import { readScheduleRecord } from './schedule-record.ts';

/** How the ticks themselves are doing, which no plan can know. */
export interface Health {
  last?: LastTick;
  overdue: boolean;
  /** They go before the plan's own. */
  items: ActionItem[];
}

/** One firing may be lost to a tick that ran long, and the next may be just starting. */
const INTERVALS_OVERDUE = 3;

/** Reads only. */
export async function readHealth(root: string, view: View): Promise<Health> {
  const { now, config } = view.world;
  const [last, schedule] = await Promise.all([readLastTick(root), readScheduleRecord(root)]);
  const expected = schedule !== undefined || (last !== undefined && tasksLeft(view.plan).length > 0);
  const interval = Math.max(config.interval, schedule?.interval ?? 0);
  const silence = now - Math.max(last?.at ?? 0, schedule?.at ?? 0);
  const overdue = expected && silence > INTERVALS_OVERDUE * interval;
  const since = last ? `the last tick was ${formatDuration(now - last.at)} ago` : 'no tick has ever run';
  const late = {
    message: `Ticks are overdue: ${since}, and one is due every ${formatDuration(interval)}`,
    command: `orchestrator schedule ${schedule ? 'status' : 'install'}`,
  };
  const stalled = overdue ? undefined : stallItem(view, stillSince(view, last?.still_since));
  const items = [
    overdue ? late : [],
    tickItems(last, view.plan.ledger),
    stalled ?? [],
    await notifierItems(root, config.notify),
  ];
  return { last, overdue, items: items.flat() };
}

/** The view with further action items ahead of the plan's. */
export function withItems({ world, plan }: View, items: ActionItem[]): View {
  return { world, plan: { ...plan, actionItems: [...items, ...plan.actionItems] } };
}

export function tickItems(
  { aborted, failures = [] }: Pick<LastTick, 'aborted' | 'failures'> = {},
  ledger?: Ledger,
): ActionItem[] {
  // The plan has one item for all of these.
  const refused = (ledger?.troubles ?? [])
    .filter((one) => one.cause === 'push-denied')
    .map(({ subject, detail }) => `${subject}: ${detail}`);
  const messages = failures
    .filter((failure) => !refused.includes(failure))
    .map((failure) => `In the last tick, ${failure}`);
  if (aborted !== undefined) messages.unshift(`The last tick was aborted: ${oneLine(aborted, 500)}`);
  return messages.map((message) => ({ message, command: 'orchestrator doctor' }));
}
