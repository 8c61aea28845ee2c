import { isDeepStrictEqual } from 'node:util';
import { entriesOf } from '../../config/sources.ts';
import { treeWith } from '../../git/tree-files.ts';
import { writes } from '../../model/agent.ts';
import { roadmapAt } from '../checkout/marks.ts';
import { ownCommit } from '../checkout/own-commit.ts';
import { assignmentOf, type JobContext } from '../context.ts';

/** `work`, or a commit on top of it without the tasks that its agent wrote into the roadmap. Those become follow-ups. */
export async function withoutNewTasks(context: JobContext, base: string, work: string): Promise<string> {
  const { root, spec, log, runs } = context;
  if (assignmentOf(context).adds || !runs.some(({ role }) => writes(role))) return work;
  const [before, after] = [await roadmapAt(context, base), await roadmapAt(context, work)];
  if (isDeepStrictEqual(before, after)) return work;
  const { withoutAddedTasks } = await import('../../roadmap/edits/lift-tasks.ts');
  const lifted = await withoutAddedTasks(entriesOf(spec.config.roadmap, 'path'), before, after);
  if (!lifted) return work;
  log.heading('the tasks that it added to the roadmap are taken out, and put to the owner');
  const followUps = lifted.followUps.map((followUp) => ({ ...followUp, title: log.mask(followUp.title) }));
  context.followUps = [...followUps, ...(context.followUps ?? [])];
  const gone = [...lifted.edited].flatMap(([path, { length }]) => (length === 0 && !before.has(path) ? path : []));
  const why = 'Propose new tasks to the owner';
  return ownCommit(context, await treeWith(root, work, lifted.edited, gone), [work], why, `chore: ${why}`);
}
