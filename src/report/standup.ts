import { join } from 'node:path';
import { format } from 'date-fns/format';
import { oneLine } from '../model/text.ts';
import { readJsonIfWhole, writeAtomic } from '../os/files.ts';
import { makeIgnoredFolder, statePath } from '../os/state-folder.ts';
import { render } from './render.ts';
import { dayOf, type Listed, type StandupData } from './standup-data.ts';

/** What the last tick left, for `status` and for the next standup. */
export interface LastTick {
  at: number;
  /** Why it did not get as far as planning. */
  aborted?: string;
  /** From the last tick that did. */
  standup?: StandupData;
}

export function standupFolder(root: string): string {
  return join(root, '.orchestrator', 'standup');
}

export async function readLastTick(root: string): Promise<LastTick | undefined> {
  return readJsonIfWhole<LastTick>(statePath(root, 'last-tick.json'));
}

/** Writes today's standup. On a day's first tick, the last day's is finalised first. */
export async function writeStandup(root: string, tick: LastTick): Promise<string> {
  const folder = standupFolder(root);
  await makeIgnoredFolder(folder);
  const last = await readLastTick(root);
  if (last && dayOf(last.at) < dayOf(tick.at))
    await writeAtomic(join(folder, `${dayOf(last.at)}.md`), await renderStandup(last, true));

  const now = { ...tick, standup: tick.standup ?? last?.standup };
  const text = await renderStandup(now, false);
  await writeAtomic(join(folder, `${dayOf(tick.at)}.md`), text);
  await writeAtomic(statePath(root, 'last-tick.json'), JSON.stringify(now));
  return text;
}

export async function renderStandup({ at, aborted, standup }: LastTick, final: boolean): Promise<string> {
  const none: Listed<never> = { entries: [], more: 0 };
  const blank = {
    progress: '',
    spend: '',
    actionItems: none,
    shipped: none,
    inFlight: none,
    blocked: none,
    hardware: none,
    repairs: none,
  };
  const data = { ...blank, ...standup };
  const items = data.actionItems.entries.map(({ task = '', message, command }) => ({ task, message, command }));
  if (aborted !== undefined)
    items.unshift({
      task: '',
      message: `The last tick was aborted: ${oneLine(aborted, 500)}`,
      command: 'orchestrator tick',
    });
  return render('standup.md', {
    ...data,
    day: dayOf(at),
    final,
    actionItems: { ...data.actionItems, entries: items },
    shipped: standup?.day === dayOf(at) ? data.shipped : none,
    spend: standup?.day === dayOf(at) ? data.spend : '',
    lastTick: format(at, 'yyyy-MM-dd HH:mm xxx'),
  });
}
