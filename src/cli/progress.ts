import type { Event } from '../model/plan.ts';
import { oneLine } from '../model/text/text.ts';
import { resultLines } from '../report/result.ts';
import type { LoopEnd } from '../tick/run-loop.ts';
import { progress } from '../report/standup/data.ts';
import { paint, print, printActionItems } from './output.ts';
import { taskTable } from './task-table.ts';

export function printEvents(events: Event[]): void {
  for (const { at, kind, task = '', message } of events) {
    const text = oneLine(message, 240);
    const bad = /^(BLOCK|conflict|failed|hardware FAIL|the agent needs)|failed$/.test(text) || kind === 'action-failed';
    const shown = kind === 'merged' ? paint('green', text) : bad ? paint('yellow', text) : text;
    print(
      `${paint('dim', new Date(at).toTimeString().slice(0, 8))}  ${paint('bold', oneLine(task, 32).padEnd(6))}  ${shown}`,
    );
  }
}

/** The closing table: the tasks that this run merged, and those that are left. */
export function printClosing({ last }: LoopEnd, since: number): void {
  if (!last) return;
  const { plan } = last;
  const merged = new Map(
    plan.ledger.finished.filter(({ end, at }) => end === 'merged' && at >= since).map((line) => [line.task, line]),
  );
  const tasks = plan.tasks.filter(({ id, state }) => state !== 'done' || merged.has(id));
  if (tasks.length > 0)
    print(`\n${taskTable(tasks, { DETAIL: ({ id, detail }) => merged.get(id)?.evidence.join('; ') ?? detail ?? '' })}`);
  printActionItems(plan.actionItems);
  const result = resultLines(last, since);
  if (result.length > 0) print(`\n${result.join('\n')}`);
  print(`\n${progress(last)}.`);
}
