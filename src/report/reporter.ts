import type { Config } from '../config/config.ts';
import { allowanceItems } from '../engine/agents/action-items.ts';
import { stallItem, stillSince } from '../engine/explain/outlook.ts';
import type { Reporter } from '../engine/ports.ts';
import { commandLine } from '../model/remedy.ts';
import { readIfPresent } from '../os/files.ts';
import { describeChange } from './describe-change.ts';
import { readHealth, tickItems } from './health.ts';
import { type LastTick, readLastTick, type Settings } from './last-tick.ts';
import { keyOf } from './notices/item-key.ts';
import { dashboardOf, linkedItem } from './notices/links.ts';
import { type News, notifierItems, notify } from './notices/notify.ts';
import { standupData } from './standup/data.ts';
import { renderStandup, standupFolder, standupPath, writeStandup } from './standup/standup.ts';

/** The reporter port, on the shipped templates, the standup folder and the notifiers. */
export function fileReporter(root: string, config: Config, hosted: boolean): Reporter {
  const settings = settingsOf(config);
  return {
    async draft(view) {
      const { items, last } = await readHealth(root, view);
      const standup = standupData(view, items, true);
      return renderStandup({ at: view.world.now, standup }, false, last?.at ?? null);
    },
    async publish(view, failures) {
      const { world, plan } = view;
      const last = await readLastTick(root);
      const since = stillSince(view, last?.still_since);
      const stalled = stallItem(view, since);
      const items = [
        tickItems({ failures }, plan.ledger),
        stalled ?? [],
        await notifierItems(root, config.notify),
      ].flat();
      const standup = standupData(view, items);
      const tick = {
        at: world.now,
        failures,
        items: plan.actionItems.map(keyOf),
        standup,
        still_since: since,
        settings,
      };
      const { text, saved } = await writeStandup(root, tick, last, config.interval);
      const dashboard = config.notify.length > 0 ? await dashboardOf(root) : undefined;
      // A failed action is tried again, and is the plan's own item once that has not helped.
      await notify(root, config.notify, {
        items: plan.actionItems.map((item) => linkedItem(view, item, dashboard)),
        // A harness's item goes each time that it is tried again. At time zero, no cool-down has lapsed.
        dormant: allowanceItems({ ...world, ledger: plan.ledger, now: 0 }).map(({ message, remedy }) => ({
          message,
          command: commandLine(remedy),
        })),
        partial: 'unknown' in world.forge,
        stall: stalled && since !== undefined ? { since, item: linkedItem(view, stalled, dashboard) } : undefined,
        finished: plan.finished ? await (await import('./ending.ts')).writeEnding(root, view) : undefined,
        standup: finalStandup(root, saved),
      });
      return text;
    },
    aborted: (reason, now) => reportAbort(root, settings, reason, now, config.interval),
    describe: (change, task, sha) => describeChange(change, task, sha, { root, config, hosted }),
  };
}

export function settingsOf({ notify, standup_dir, env_file }: Settings): Settings {
  return { notify, standup_dir, env_file };
}

/** The notifiers hear of it even when the standup cannot be written, as on a full disk. */
export async function reportAbort(
  root: string,
  settings: Settings,
  aborted: string,
  at: number,
  interval?: number,
): Promise<void> {
  const last = await readLastTick(root);
  let standup: News['standup'];
  try {
    const { saved } = await writeStandup(
      root,
      { at, aborted, still_since: last?.still_since, settings },
      last,
      interval,
    );
    standup = finalStandup(root, saved);
  } finally {
    await notify(root, settings.notify, { items: tickItems({ aborted }), partial: true, standup });
  }
}

function finalStandup(root: string, { finalised: day, settings }: LastTick): News['standup'] {
  if (day === undefined) return undefined;
  return { day, read: async () => readIfPresent(await standupPath(standupFolder(root, settings), day)) };
}
