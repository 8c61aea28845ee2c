import { digest } from '../../model/digest.ts';
import { messageOf } from '../../model/errors.ts';
import type { Notifier } from '../../config/operations.ts';
import type { ActionItem } from '../../model/plan.ts';
import { oneLine } from '../../model/text/text.ts';
import { readJsonIfWhole, writeAtomic } from '../../os/files.ts';
import { statePath } from '../../os/state-folder.ts';
import type { Notice } from './deliver.ts';
import { keyOf } from './item-key.ts';

/** How things stand after a tick. Each notifier is told the part that it has not heard. */
export interface News {
  items: ActionItem[];
  /** Off the list for now, but not resolved. Their return is no news. */
  dormant?: ActionItem[];
  /** The tick could not see everything, so an item that is missing may not be resolved. */
  partial: boolean;
  stall?: { since: number; item: ActionItem };
  standup?: { day: string; read: () => Promise<string | undefined> };
  /** The page for the whole run, once nothing is left. */
  finished?: { key: string; text: string };
}

/** What one notifier has been told. */
interface Heard {
  items: string[];
  stall?: number;
  standup?: string;
  finished?: string;
  error?: string;
}

/** Never throws for a notifier. What it could not be told is tried again by the next tick. */
export async function notify(root: string, notifiers: Notifier[], news: News): Promise<void> {
  if (notifiers.length === 0) return;
  const before = await readHeard(root);
  const after = await Promise.all(
    notifiers.map(async (one) => [nameOf(one), await tell(root, one, news, before[nameOf(one)] ?? { items: [] })]),
  );
  const text = JSON.stringify(Object.fromEntries(after));
  if (text !== JSON.stringify(before)) await writeAtomic(statePath(root, 'notified.json'), text);
}

export async function notifierItems(root: string, notifiers: Notifier[]): Promise<ActionItem[]> {
  const heard = await readHeard(root);
  return notifiers.flatMap((notifier, index) => {
    const error = heard[nameOf(notifier)]?.error;
    if (error === undefined) return [];
    return [{ message: `Notifier ${index + 1} is failing: ${error}`, command: 'orchestrator doctor --notify' }];
  });
}

async function tell(root: string, notifier: Notifier, news: News, before: Heard): Promise<Heard> {
  const { stall, standup, finished } = news;
  const current = new Map(news.items.map((item) => [keyOf(item), item]));
  const unresolved = new Set([...current.keys(), ...(news.dormant ?? []).map(keyOf)]);
  const heard: Heard = { ...before, items: before.items.filter((key) => news.partial || unresolved.has(key)) };
  const fresh = [...current].filter(([key]) => !before.items.includes(key));
  const send = async (notice: Notice): Promise<void> => {
    if (notifier.on.includes(notice.event)) await (await import('./deliver.ts')).deliver(root, notifier, notice);
  };
  try {
    if (fresh.length > 0) await send({ event: 'action_item', items: fresh.map(([, item]) => item) });
    heard.items.push(...fresh.map(([key]) => key));
    if (stall && stall.since !== heard.stall) await send({ event: 'stall', items: [stall.item] });
    heard.stall = stall?.since ?? heard.stall;
    if (finished && finished.key !== heard.finished) await send({ event: 'finished', text: finished.text });
    heard.finished = finished?.key ?? heard.finished;
    const text = standup && standup.day !== heard.standup && (await standup.read());
    if (text) await send({ event: 'standup', date: standup.day, text });
    return { ...heard, standup: standup?.day ?? heard.standup, error: undefined };
  } catch (error) {
    return { ...heard, error: oneLine(messageOf(error)) };
  }
}

function nameOf({ url, url_env, command, format }: Notifier): string {
  return digest(JSON.stringify([url, url_env, command, format]));
}

async function readHeard(root: string): Promise<Record<string, Heard | undefined>> {
  return (await readJsonIfWhole<Record<string, Heard>>(statePath(root, 'notified.json'))) ?? {};
}
