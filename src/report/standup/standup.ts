import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { format } from 'date-fns/format';
import { formatDuration, HOUR } from '../../model/time.ts';
import { readIfPresent, writeAtomic } from '../../os/files.ts';
import { configuredPath } from '../../os/paths.ts';
import { makeIgnoredFolder } from '../../os/state-folder.ts';
import { tickItems } from '../health.ts';
import { type LastTick, type Settings, writeLastTick } from '../last-tick.ts';
import { render } from '../render.ts';
import { dayOf, type Listed } from './data.ts';

const OWN_FOLDER = join('.orchestrator', 'standup');
const NONE: Listed<never> = { entries: [], more: 0, others: '' };
const BLANK = {
  progress: '',
  result: [],
  actionItems: NONE,
  stacks: NONE,
  inFlight: NONE,
  blocked: NONE,
  hardware: NONE,
  repairs: NONE,
  flaky: [],
  proposals: NONE,
};

export function standupFolder(root: string, { standup_dir }: Pick<Settings, 'standup_dir'> = {}): string {
  return configuredPath(root, standup_dir ?? OWN_FOLDER);
}

/** `standup_dir` may be a folder of daily notes, whose files have the same names. Those are never replaced. */
export async function standupPath(folder: string, day: string): Promise<string> {
  const usual = join(folder, `${day}.md`);
  const text = folder.endsWith(OWN_FOLDER) ? undefined : await readIfPresent(usual);
  // The heading alone is what a person would write too.
  const ours = !text || (text.startsWith(`# Standup ${day}`) && /Last tick: [\d :+-]+\.$/.test(text.trimEnd()));
  return ours ? usual : join(folder, `${day}-standup.md`);
}

/** Writes today's standup. On a day's first tick, the last day's is finalised first. */
export async function writeStandup(
  root: string,
  tick: LastTick,
  last: LastTick | undefined,
  interval = 0,
): Promise<{ text: string; saved: LastTick }> {
  const folder = standupFolder(root, tick.settings);
  const newDay = last !== undefined && dayOf(last.at) < dayOf(tick.at);
  const kept = newDay ? undefined : last?.gap;
  const longest = Math.max(2 * HOUR, 3 * interval, kept ? kept.to - kept.from : 0);
  const saved: LastTick = {
    ...tick,
    standup: tick.standup ?? last?.standup,
    gap: last && tick.at - last.at > longest ? { from: last.at, to: tick.at } : kept,
    finalised: newDay ? dayOf(last.at) : last?.finalised,
  };
  const text = await renderStandup(saved, false);
  // A folder that was there already is the owner's, and is not hidden from git.
  if (tick.settings?.standup_dir === undefined || !existsSync(folder)) await makeIgnoredFolder(folder);
  if (newDay) await writeAtomic(await standupPath(folder, dayOf(last.at)), await renderStandup(last, true));
  await writeAtomic(await standupPath(folder, dayOf(tick.at)), text, { mayBeLost: true });
  await writeLastTick(root, saved);
  return { text, saved };
}

/** A draft is no tick, so it gives the time of the real last one, or null for never. */
export async function renderStandup(
  { at, aborted, standup, gap }: LastTick,
  final: boolean,
  lastTick: number | null = at,
): Promise<string> {
  const data = { ...BLANK, ...standup };
  const today = standup?.day === dayOf(at) ? standup : undefined;
  const items = [...tickItems({ aborted }), ...data.actionItems.entries];
  return render('standup.md', {
    ...data,
    day: dayOf(at),
    final,
    actionItems: {
      ...data.actionItems,
      entries: items.map((item) => ({ ...item, task: item.task ?? '', holds_up: item.holds_up ?? 0 })),
    },
    readFirst: today?.readFirst ?? NONE,
    shipped: today?.shipped ?? NONE,
    forecast: today?.forecast ?? false,
    spend: today?.spend ?? '',
    agents: today?.agents ?? '',
    gap: gap ? `${formatDuration(gap.to - gap.from)}, from ${clock(gap.from)} to ${clock(gap.to)}` : '',
    lastTick: lastTick === null ? 'never' : format(lastTick, 'yyyy-MM-dd HH:mm xxx'),
  });
}

function clock(time: number): string {
  return format(time, 'yyyy-MM-dd HH:mm');
}
