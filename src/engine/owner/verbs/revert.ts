import { commandLine } from '../../../model/remedy.ts';
import type { Task } from '../../../model/task.ts';
import { short, someOf } from '../../../model/text/text.ts';
import { openChange } from '../../change/open.ts';
import { revertOf } from '../../change/revert.ts';
import { lastMerge, type Situation } from '../../situation.ts';
import type { Rule } from '../command.ts';

/** Opens a change of its own, which undoes the task's commit and takes its mark off. */
export const revert: Rule<'revert'> = {
  refusal(situation, { task, change }) {
    const line = lastMerge(situation.ledger, task);
    const { base } = situation.git;
    if (change) return `${task} has not merged. To give it up: ${commandLine({ verb: 'cancel', task })}`;
    if (!line) return `${task} was not merged by the orchestrator, so there is no commit of it to take out.`;
    if (line.reverts !== undefined)
      return `${task} is itself a revert. To have the work done again: ${commandLine({ verb: 'release', task: line.reverts })}`;
    if (line.reverted) return `${task} has already been reverted.`;
    if (situation.tasks.get(task)?.status === 'open' && !line.untold)
      return `${task} is open on ${base}, so it seems to have been taken out already.`;
    if (line.commit === undefined)
      return `${task} was merged by hand, in a commit that is not known. Use git revert, and reopen it in the roadmap.`;
    const open = revertOf(situation.ledger, task);
    return (
      open &&
      `${task} is already being reverted. See where that stands: ${commandLine({ verb: 'why', task: open.task })}`
    );
  },
  run(draft, { task }, { reason }) {
    const { title = '', commit = '' } = lastMerge(draft.ledger, task) ?? {};
    const said = reason?.trim() || undefined;
    let id = `revert-${task}`;
    for (let copy = 2; isUsed(draft, id); copy++) id = `revert-${task}-${copy}`;
    const dependents = doneDependents(draft.roadmap.tasks, task);
    const builtOn = dependents.length > 0 && `Merged tasks that depend on it, and stay: ${someOf(dependents, 50)}`;
    const brief = [
      `Take the task ${task} ("${title}") out of ${draft.git.base} again, by undoing commit ${commit}.`,
      said !== undefined && `The owner's reason: ${said}`,
      builtOn,
      'Keep all that later commits did, and do no other work. Do not edit the roadmap: the orchestrator reopens the task there.',
    ];
    openChange(draft, {
      task: id,
      title: `Revert "${task}: ${title}"`,
      brief: brief.filter(Boolean).join('\n\n'),
      reverts: { task, commit, reason: said },
    });
    const listed = draft.tasks.get(task);
    const message = [
      `${id} will take ${short(commit)} out of ${draft.git.base}, through the gates`,
      listed &&
        `${listed.file === '' && !listed.fix ? `Reopen ${task} in its tracker. It` : `${task} is then open again, and`} waits for you`,
      builtOn,
    ];
    return { message: message.filter(Boolean).join('. '), said };
  },
};

function isUsed({ tasks, ledger }: Situation, id: string): boolean {
  return tasks.has(id) || [...ledger.changes, ...ledger.finished].some(({ task }) => task === id);
}

/** The done tasks that come after this one, directly or not, in the roadmap's order. */
export function doneDependents(tasks: Task[], id: string): string[] {
  const after = new Map<string, string[]>(tasks.map((task) => [task.id, []]));
  for (const task of tasks) for (const prerequisite of task.dependsOn) after.get(prerequisite)?.push(task.id);
  const reached = new Set([id]);
  for (const one of reached) for (const next of after.get(one) ?? []) reached.add(next);
  return tasks
    .filter((task) => task.id !== id && task.status === 'done' && reached.has(task.id))
    .map((task) => task.id);
}
