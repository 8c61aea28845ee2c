import type { Pull } from '../../model/forge.ts';
import type { Change } from '../../model/ledger.ts';
import { type Draft, note } from '../draft.ts';
import { halt } from '../situation.ts';
import { foreignPulls, taskFinder } from './foreign-pulls.ts';
import { openChange } from './open.ts';

const LABEL = 'orchestrator';

export function adoptLabelled(draft: Draft<'changes' | 'decisions'>): void {
  if (halt(draft) || draft.ledger.mode === 'draining') return;
  for (const pull of foreignPulls(draft)) {
    const labelled = pull.labels.some((label) => label.toLowerCase() === LABEL);
    // One that the owner has cancelled keeps its label.
    if (labelled && !draft.ledger.finished.some(({ pr }) => pr === pull.number)) adopt(draft, pull, {});
  }
}

/** Brings a pull request under the gates: as the one open task that it names, or else as a task of its own. */
export function adopt(
  draft: Draft<'changes' | 'decisions'>,
  pull: Pull,
  given: { task?: string; lineage?: string },
): Change {
  const free = (id: string): boolean =>
    draft.tasks.get(id)?.status === 'open' && !draft.ledger.changes.some((change) => change.task === id);
  const named = given.task === undefined ? taskFinder(draft)(pull).filter(free) : [given.task];
  const task = named.length === 1 ? draft.tasks.get(named[0] ?? '') : undefined;
  const change = openChange(draft, {
    task: task?.id ?? `pr-${pull.number}`,
    title: task?.title ?? pull.title,
    brief: task ? undefined : `Pull request #${pull.number}, written outside the orchestrator: ${pull.title}`,
    adopted: { branch: pull.branch, lineage: given.lineage },
    pr: pull.number,
    url: pull.url,
  });
  draft.ledger.decisions = draft.ledger.decisions.filter(
    (decision) => decision.task !== change.task || !decision.cancelled,
  );
  note(draft, { kind: 'adopted', task: change.task, message: `adopted pull request #${pull.number}` });
  return change;
}
