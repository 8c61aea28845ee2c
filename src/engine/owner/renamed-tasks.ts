// A hold, stop or cancel is meant for a piece of work, but names an id, which an edit of the roadmap can change or reuse.
import type { Decision, Ledger } from '../../model/ledger.ts';
import type { Delay, Need, Wait } from '../../model/plan.ts';
import type { Task } from '../../model/task.ts';
import { oneLine, someOf } from '../../model/text/text.ts';
import { type Draft, note } from '../draft.ts';
import { decisionOn, type LedgerView, type Situation } from '../situation.ts';
import { sizeOf, successors } from './likeness.ts';

type Tracing = Draft<'decisions' | 'titles'>;

/** After an edit of the roadmap, holds any task that may be a held, stopped or cancelled one under a new title or id. */
export function holdRenamedTasks(draft: Tracing): void {
  const { ledger, config, git, roadmap } = draft;
  for (const decision of ledger.decisions) {
    if (!decision.held || decision.cancelled) decision.heirOf = undefined;
    if (restraintVerb(decision) === undefined) decision.seen = undefined;
  }
  const before = ledger.titles?.find(({ plan }) => plan === config.plan);
  const edited = before !== undefined && before.tip !== git.tip;
  if (edited) holdSuccessors(draft, before.hashes.split(' '));

  for (const decision of ledger.decisions) {
    const task = draft.tasks.get(decision.task);
    const outdated = decision.seen === undefined || (edited && decision.seen.plan === config.plan);
    // A tracker's ids never change.
    if (!outdated || task?.status !== 'open' || task.tracker !== undefined || restraintVerb(decision) === undefined)
      continue;
    decision.seen = { title: task.title, size: sizeOf(task), plan: config.plan };
  }
  const inUse = (plan?: string): boolean => ledger.decisions.some(({ seen }) => seen && seen.plan === plan);
  const titles: NonNullable<Ledger['titles']> = ledger.titles?.filter((one) => one !== before && inUse(one.plan)) ?? [];
  if (inUse(config.plan)) {
    const hashes = before && !edited ? before.hashes : roadmap.tasks.map(hashOfTitle).join(' ');
    titles.push({ plan: config.plan, tip: git.tip, hashes });
  }
  ledger.titles = titles.length > 0 ? titles : undefined;
}

/** A task that may be a renamed one neither starts nor goes on: its work may already be there, under the other id. */
export function renamedTaskDelay(ledger: LedgerView, task: string): Delay | undefined {
  const { heirOf } = decisionOn(ledger, task) ?? {};
  if (!heirOf) return undefined;
  const detail = `it may be ${heirOf.task}, "${oneLine(heirOf.title, 70)}", which the owner ${heirOf.word}`;
  return { reason: 'renamed', detail, remedy: { verb: 'release', task } };
}

/** One action item for all that a task may have become. `covered` are the tasks that then need no item of their own. */
export function renamedTaskItems({ ledger }: Situation, waits: Wait[]): { items: Need[]; covered: Set<string> } {
  const waiting = new Set(waits.filter(({ reason }) => reason === 'renamed').map(({ task }) => task));
  const renamed = ledger.decisions.flatMap(({ task, heirOf }) =>
    heirOf && waiting.has(task) ? [{ successor: task, ...heirOf }] : [],
  );
  const firsts = renamed.filter((one, index) => renamed.findIndex(({ task }) => task === one.task) === index);
  const items = firsts.map(({ successor, task, title, word }): Need => {
    const ids = renamed.filter((one) => one.task === task).map((one) => one.successor);
    const message =
      `you ${word} ${task}, "${oneLine(title, 70)}", which has since been retitled, split or renumbered. ` +
      `${someOf(ids, 8)} may be it, and will wait. Release what may go on, and hold or cancel the rest`;
    return { task: successor, message, remedy: { verb: 'release', task: successor } };
  });
  return { items, covered: new Set(renamed.flatMap(({ successor, task }) => [successor, task])) };
}

function holdSuccessors(draft: Tracing, hashesBefore: string[]): void {
  const { ledger, config, roadmap } = draft;
  const tasks = roadmap.tasks.filter(({ tracker, fix }) => tracker === undefined && !fix);
  // Titles are counted, since several tasks may have the same one.
  const gained = new Map<string, number>();
  for (const hash of roadmap.tasks.map(hashOfTitle)) gained.set(hash, (gained.get(hash) ?? 0) + 1);
  for (const hash of hashesBefore) gained.set(hash, (gained.get(hash) ?? 0) - 1);
  const gainOf = (named: Pick<Task, 'title'>): number => gained.get(hashOfTitle(named)) ?? 0;
  const fresh = tasks.filter((task) => gainOf(task) > 0);
  const traced = ledger.decisions.flatMap((decision) => {
    const { task, seen, heirOf, notes } = decision;
    const word = restraintVerb(decision);
    if (!seen || seen.plan !== config.plan || word === undefined) return [];
    const edit = { tasks, fresh, lostTitle: gainOf(seen) < 0 };
    const renamed = successors(task, seen, edit).filter(({ id, status }) => id !== task && status === 'open');
    if (!draft.tasks.has(task)) decision.seen = renamed.length > 0 ? undefined : { ...seen, gone: true };
    return [{ renamed, notes, heirOf: heirOf ?? { task, title: seen.title, word } }];
  });
  for (const { renamed, notes, heirOf } of traced) {
    for (const id of new Set(renamed.map((successor) => successor.id))) {
      const decision: Decision = decisionOn(ledger, id) ?? { task: id, notes };
      if (!ledger.decisions.includes(decision)) ledger.decisions.push(decision);
      if (decision.cancelled || decision.heirOf) continue;
      Object.assign(decision, { held: true, heirOf });
      note(draft, { kind: 'renamed', task: id, message: `it may be ${heirOf.task}, which the owner ${heirOf.word}` });
    }
  }
}

/** What the owner did that keeps the task from merging, if anything. */
export function restraintVerb({ cancelled, taken, stopped, held }: Decision): string | undefined {
  return cancelled ? 'cancelled' : taken ? 'took' : stopped ? 'stopped' : held ? 'held' : undefined;
}

/** FNV-1a. It is short in the ledger, and far cheaper than a digest for 10,000 titles. */
function hashOfTitle({ title }: Pick<Task, 'title'>): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < title.length; index++) hash = Math.imul(hash ^ title.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(36);
}
