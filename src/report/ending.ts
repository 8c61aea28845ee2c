import { describeSpend } from '../engine/agents/spend.ts';
import { fixState } from '../engine/done/fixes.ts';
import type { View } from '../engine/ports.ts';
import { openProposals } from '../engine/proposals/collect.ts';
import { digest } from '../model/digest.ts';
import { short } from '../model/text/text.ts';
import { formatDuration } from '../model/time.ts';
import { readIfPresent, writeAtomic } from '../os/files.ts';
import { statePath } from '../os/state-folder.ts';
import { render } from './render.ts';
import { resultJson, resultLines } from './result.ts';

export function endingPath(root: string): string {
  return statePath(root, 'finished.md');
}

/** Writes the page for the whole run, once nothing is left of it. `key` is the same for as long as that is no news. */
export async function writeEnding(root: string, view: View): Promise<{ key: string; text: string } | undefined> {
  const { ledger, tasks, finished } = view.plan;
  if (!finished) return undefined;
  // The run begins with the first task of this roadmap. What came before was another plan's.
  const ids = new Set(view.world.roadmap.tasks.filter(({ fix }) => !fix).map(({ id }) => id));
  const from = ledger.finished.findIndex(({ task }) => ids.has(task));
  const lines = ledger.finished.slice(Math.max(0, from));
  const shipped = lines.filter(({ end }) => end === 'merged');
  const times = [...shipped, ...(ledger.done?.acceptances ?? [])].map(({ at }) => at);
  if (times.length === 0) return undefined;

  const [whole] = resultJson(view).acceptance;
  const ended = Math.max(...times);
  const began = shipped.reduce(
    (least, { at, took = [] }) =>
      Math.min(
        least,
        took.reduce((time, ms) => time - ms, at),
      ),
    ended,
  );
  const disputed = ledger.done?.fixes?.filter((fix) => fix.disputed && fixState(ledger, fix) === 'cancelled') ?? [];
  const text = await render('finished.md', {
    goals: whole?.goals ?? [],
    result: resultLines(view),
    time: formatDuration(ended - began),
    cost: describeSpend([
      ...lines.flatMap(({ runs }) => runs),
      ...(ledger.done?.runs ?? []),
      ...(ledger.plan_review?.runs ?? []),
    ]),
    shipped: shipped.map(({ task, title, commit = '', reverted }) => ({
      task,
      title,
      commit: short(commit),
      reverted: !!reverted,
    })),
    leftOut: tasks
      .filter(({ id, state }) => state === 'skipped' && !disputed.some(({ task }) => task === id))
      .map(({ id, title, detail = 'skipped' }) => ({ id, title, detail })),
    disputed,
    proposals: openProposals(ledger),
  });
  if (text !== (await readIfPresent(endingPath(root)))) await writeAtomic(endingPath(root), text);
  return { key: digest([shipped.at(-1)?.at, whole?.state]), text };
}
