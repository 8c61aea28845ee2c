import type { FixTask } from '../../model/done.ts';
import type { Job } from '../../model/job.ts';
import type { Roadmap, Task } from '../../model/task.ts';
import { withReverts } from '../change/revert.ts';
import { unlistedTask } from '../change/state.ts';
import { type Draft, note } from '../draft.ts';
import { decisionOn, lastMerge, type LedgerView } from '../situation.ts';

/** The roadmap with the `fix-<n>` tasks as the ledger has them now. From here on they are tasks like any other. */
export function withFixes(roadmap: Roadmap, ledger: LedgerView): Roadmap {
  const fixes = ledger.done?.fixes ?? [];
  if (fixes.length === 0) return roadmap;
  const listed = roadmap.tasks.filter(({ fix }) => fix === undefined);
  const ids = new Set(listed.map(({ id }) => id));
  const own = fixes.filter(({ task }) => !ids.has(task)).map((fix) => taskOfFix(fix, listed, ledger));
  return { ...roadmap, tasks: [...listed, ...own] };
}

/** For a draft in which a fix may just have been raised or merged, or a revert has merged. */
export function withCurrentTasks<Current extends Pick<Draft, 'ledger' | 'roadmap' | 'tasks'>>(draft: Current): Current {
  const roadmap = withFixes(withReverts(draft.roadmap, draft.ledger), draft.ledger);
  if (roadmap === draft.roadmap) return draft;
  return { ...draft, roadmap, tasks: new Map(roadmap.tasks.map((task) => [task.id, task])) };
}

export function raiseFix(draft: Draft<'done'>, fix: Omit<FixTask, 'task' | 'at'>): void {
  const done = (draft.ledger.done ??= {});
  const fixes = (done.fixes ??= []);
  const taken = new Set([...draft.tasks.keys(), ...[...fixes, ...draft.ledger.finished].map(({ task }) => task)]);
  let n = fixes.length + 1;
  while (taken.has(`fix-${n}`)) n++;
  fixes.push({ ...fix, task: `fix-${n}`, at: draft.now });
  note(draft, { kind: 'fix-raised', task: `fix-${n}`, message: `new task: ${fix.title}` });
}

/** A dispute cancels the task, so the owner can overrule it with `retry`. */
export function noteDispute(draft: Draft<'done' | 'decisions'>, { id, result }: Job, task: string): void {
  const fix = draft.ledger.done?.fixes?.find((one) => one.task === task);
  if (!fix || result?.outcome.kind !== 'blocked' || !result.outcome.disputed) return;
  fix.disputed = result.outcome.reason;
  const others = draft.ledger.decisions.filter((decision) => decision.task !== task);
  const decision = { task, notes: [], ...decisionOn(draft.ledger, task), cancelled: true, title: fix.title };
  draft.ledger.decisions = [...others, decision];
  note(draft, { kind: 'disputed', task, job: id, message: `its implementer disputes the finding: ${fix.disputed}` });
}

export function fixState(ledger: LedgerView, { task }: FixTask): 'merged' | 'cancelled' | 'open' {
  const merged = lastMerge(ledger, task);
  if (merged && !merged.reverted) return 'merged';
  return decisionOn(ledger, task)?.cancelled ? 'cancelled' : 'open';
}

function taskOfFix(fix: FixTask, listed: Task[], ledger: LedgerView): Task {
  const inPhase = fix.phase === undefined ? undefined : listed.find(({ phaseGoal }) => phaseGoal?.title === fix.phase);
  const context = inPhase ?? listed.find(({ file }) => file !== '');
  return {
    ...unlistedTask(fix),
    fix: fix.found === undefined ? 'proof' : 'finding',
    status: fixState(ledger, fix) === 'merged' ? 'done' : 'open',
    priority: -1,
    proofs: fix.commands.map((command) => ({ text: command, command })),
    groundRules: context?.groundRules ?? '',
    goal: context?.goal,
    phaseGoal: inPhase?.phaseGoal,
  };
}
