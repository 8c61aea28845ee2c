import { type Dropped, droppedLines, type Resolution, revivedLines } from '../../git/merge/dropped-lines.ts';
import type { JobContext } from '../context.ts';
import { withoutBusyFiles } from './busy-files.ts';
import { lockFileAt } from './lock-files.ts';

/** What a rebaser's resolution has undone of the incoming side: lines that had merged cleanly, and lines that a stack has lost. */
export async function undoneLines(
  context: JobContext,
  resolution: Resolution,
): Promise<Record<'dropped' | 'revived', Dropped[]>> {
  const { root, spec } = context;
  const [dropped, revived] = await Promise.all([droppedLines(root, resolution), revivedLines(root, resolution)]);
  const files = await withoutBusyFiles(
    context,
    dropped.map(({ path }) => path),
    resolution.base ?? resolution.theirs,
  );
  return {
    dropped: dropped.filter(({ path }) => files.includes(path)),
    revived: revived.filter(({ path }) => !lockFileAt(path, spec.config)),
  };
}
