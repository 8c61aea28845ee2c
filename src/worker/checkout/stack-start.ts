import { commitTree } from '../../git/commits.ts';
import { git } from '../../git/git.ts';
import { commitStart } from '../../git/stack-start.ts';
import type { Layer } from '../../model/job.ts';
import { ownMessage } from '../../model/message/branch.ts';
import { assignmentOf, type JobContext, Stopped } from '../context.ts';
import { mergeAroundBusyFiles, withLocksRegenerated } from './busy-files.ts';

/** Makes the commit that a stacked change is to build on: the base's tip, with the own patch of each change under it. */
export async function makeStart(context: JobContext, on: Layer[]): Promise<string> {
  const { root, spec } = context;
  const { task, beneath } = assignmentOf(context);
  const tip = beneath?.tip ?? spec.job.base;
  const commits = [tip, ...on.flatMap(({ from, head }) => [from, head])];
  const trees = (await git(root, ['rev-parse', ...commits.map((commit) => `${commit}^{tree}`)])).split('\n');
  const treeOf = (commit: string): string => trees[commits.indexOf(commit)] ?? '';
  let tree = treeOf(tip);
  for (const layer of on)
    tree = tree === treeOf(layer.from) ? treeOf(layer.head) : await withLayer(context, tree, layer);
  const tasks = on.map((layer) => layer.task).join(', ');
  const subject = on.length === 0 ? `${spec.base} as it is now` : `${spec.base} with the unmerged work of ${tasks}`;
  const made = { base: tip, job: spec.job.id, before: spec.job.start };
  return commitStart(root, tree, made, ownMessage({ task, conventional: false }, subject));
}

/** Merges a change as its own update would, with the marks, changelogs and lock files settled in the same way. */
async function withLayer(context: JobContext, tree: string, { task: id, from, head }: Layer): Promise<string> {
  const assignment = assignmentOf(context);
  const task = assignment.beneath?.tasks.find((one) => one.id === id) ?? { ...assignment.task, id, file: '' };
  const asThatTask = { ...context, spec: { ...context.spec, assignment: { ...assignment, task } } };
  const onto = await commitTree(context.root, tree, [from], 'What is under it');
  const both = await mergeAroundBusyFiles(asThatTask, head, onto);
  const merged = await withLocksRegenerated(asThatTask, both, [head, onto]);
  if (merged !== undefined) return merged;
  throw new Stopped({
    kind: 'unstackable',
    task: id,
    files: [...both.conflicts, ...both.locks.map(({ path }) => path)],
  });
}
