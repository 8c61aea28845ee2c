import type { ActionItem, Need, Wait } from '../../model/plan.ts';
import { commandLine, type Remedy } from '../../model/remedy.ts';
import { short, someOf } from '../../model/text/text.ts';
import { allowanceItems } from '../agents/action-items.ts';
import type { Output } from '../draft.ts';
import { lastOwnRun } from '../gates/hardware.ts';
import { renamedTaskItems } from '../owner/renamed-tasks.ts';
import { resumeOf } from '../owner/verbs/mode.ts';
import type { Situation } from '../situation.ts';
import { outageName } from '../troubles.ts';
import { describeOutcome } from './job-words.ts';

/** Fewer may be the network's hiccup. */
const REFUSALS_TO_TELL = 3;
const ERRORS_TO_TELL = 5;

const OUTAGES: Record<string, string> = {
  tracker: 'A tracker takes no writes',
  'clean-up': 'Merged work cannot be removed',
};

/** What the owner must do, each with the command that resolves it: what stops every task, then by the work held up. */
export function actionItems(
  situation: Situation,
  output: Pick<Output, 'waits' | 'items'>,
): { items: ActionItem[]; stuck: boolean } {
  const { ledger, forge, git, snapshot } = situation;
  const items: Need[] = [];
  if (ledger.contamination) {
    const { task, detail } = ledger.contamination;
    const message = `CONTAMINATION: its agent ${detail}. Nothing starts or merges until you have put that right`;
    items.push({ task, message, remedy: resumeOf(situation, 'contamination') });
  }
  if (ledger.recovered !== undefined) {
    const message = `${ledger.recovered}. Work goes on. Check the disk, then clear this notice`;
    items.push({ message, remedy: resumeOf(situation, 'notice') });
  }
  if ('unknown' in forge)
    items.push({ message: `Nothing is being decided: ${forge.unknown}`, remedy: { verb: 'doctor' } });
  if (ledger.mode !== 'running')
    items.push({ message: `The orchestrator is ${ledger.mode}`, remedy: resumeOf(situation, 'pause') });
  const allowance = allowanceItems(situation);
  items.push(...allowance.map(({ task, message, remedy }) => ({ task, message, remedy })));
  items.push(...outageItems(situation));
  const general = items.splice(0);

  const renamed = renamedTaskItems(situation, output.waits);
  items.push(...renamed.items);
  const outOfRounds = new Map<string, Remedy>();
  for (const { task, reason, detail, remedy } of output.waits) {
    if (remedy === undefined || (renamed.covered.has(task) && ['renamed', 'left-roadmap'].includes(reason))) continue;
    if (reason === 'fix-rounds') outOfRounds.set(task, remedy);
    items.push({ task, message: detail, remedy });
  }
  for (const change of ledger.changes) {
    const run = lastOwnRun(change);
    if (!run || run.pass || run.job.work.kind !== 'hardware') continue;
    const message = `At ${short(run.job.work.sha)}, ${describeOutcome(run)}. Artifacts: ${run.artifacts}`;
    items.push({
      task: change.task,
      message,
      remedy: outOfRounds.get(change.task) ?? { verb: 'logs', task: change.task },
    });
  }
  for (const { task, uninvited } of ledger.changes) {
    if (uninvited === undefined) continue;
    const message = `${uninvited}. Work goes on. Correct pull_request in the config, or the token's rights`;
    items.push({ task, message, remedy: { verb: 'doctor' } });
  }
  for (const { task, cancelled, title } of ledger.decisions) {
    const listed = situation.tasks.get(task);
    if (!cancelled || title === undefined || listed?.status !== 'open' || listed.title === title) continue;
    if (renamed.covered.has(task)) continue;
    items.push({
      task,
      message: `it was cancelled under another title, "${title}", and is skipped`,
      remedy: { verb: 'retry', task },
    });
  }
  // A problem in an open task blocks that task, and is listed above. These belong to no task.
  const places = new Set(
    situation.roadmap.tasks.flatMap(({ file, line, problem }) => (problem ? [`${file}:${line}`] : [])),
  );
  for (const { file, line, message } of situation.roadmap.problems) {
    if (!places.has(`${file}:${line}`))
      items.push({ message: `${file}:${line}: ${message}`, remedy: { verb: 'tasks' } });
  }
  const advisory = snapshot?.base.ci.advisory ?? [];
  if (advisory.length > 0) {
    const message = `${someOf(advisory)} failed on ${git.base}. It is not required, so merging goes on`;
    items.push({ message, remedy: { verb: 'shell', line: `git show --stat ${short(git.tip)}` } });
  }

  const stuck = allowance.some((item) => item.stuck) || ('unknown' in forge && forge.needsOwner);
  const needs = [...general, ...byWorkHeldUp(situation, output.waits, [...items, ...output.items])];
  return { items: needs.map((need) => ({ ...need, command: commandLine(need.remedy) })), stuck };
}

/** One item for all the tasks that an outage keeps waiting. It goes by itself once the action succeeds. */
function outageItems(situation: Situation): Need[] {
  const lasting = situation.ledger.troubles.filter(
    ({ cause, count }) => count >= (cause === 'outage' ? ERRORS_TO_TELL : REFUSALS_TO_TELL),
  );
  return [...new Map(lasting.map((trouble) => [outageName(trouble), trouble]))].flatMap(([name, trouble]) => {
    if (name === undefined) return [];
    const what = trouble.cause === 'push-denied' ? 'The remote takes no push' : (OUTAGES[name] ?? 'The forge fails');
    const message = `${what}: ${trouble.detail.replace(/\.$/, '')}. The work is kept, and it is tried again`;
    return { message, remedy: resumeOf(situation, name) };
  });
}

/** How many tasks may be counted for all items together, so that thousands of items on one chain stay cheap. */
const COUNTED_IN_ALL = 200_000;

/** The items, those that hold up the most tasks first. Each that holds up others than its own says how many. */
function byWorkHeldUp(situation: Situation, waits: Wait[], items: Need[]): Array<Need & { holds_up?: number }> {
  if (items.length === 0) return items;
  const waiting = new Map<string, string[]>();
  const link = (task: string, on: string[]): void => {
    for (const other of on) {
      if (!waiting.has(other)) waiting.set(other, []);
      waiting.get(other)?.push(task);
    }
  };
  for (const { id, status, dependsOn } of situation.roadmap.tasks) if (status === 'open') link(id, dependsOn);
  for (const { task, reason, on = [] } of waits) if (reason !== 'dependency') link(task, on);

  const stuck = new Set(waits.map(({ task }) => task));
  const weighed = items.map((item) => {
    const held = new Set(item.task !== undefined && stuck.has(item.task) ? [item.task] : []);
    for (const task of held) {
      if (held.size > COUNTED_IN_ALL / items.length) break;
      for (const other of waiting.get(task) ?? []) held.add(other);
    }
    return { item: held.size > 1 ? { ...item, holds_up: held.size - 1 } : item, weight: held.size };
  });
  return weighed.sort((a, b) => b.weight - a.weight).map(({ item }) => item);
}
