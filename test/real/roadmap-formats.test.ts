import { expect, test } from 'vitest';
import { markDone } from '../../src/roadmap/index.ts';
import { project } from '../support/project.ts';
import { SAMPLES } from '../roadmap/samples.ts';
import { filesOf } from '../roadmap/support.ts';

// Every other end-to-end test runs on a checklist. Each task costs seconds, so the first of each sample starts done.
const others = Object.entries(SAMPLES).filter(([format]) => format !== 'checklist');

test.each(others)('%s goes to all-merged', async (_, { source, files, ids: [first, second] }) => {
  const marked = Object.fromEntries(await markDone([source], filesOf(files), [first]));
  const agents = { implementer: ({ write }) => write('print.txt') };
  const repo = project({ files: { ...files, ...marked }, config: { roadmap: [source] }, agents });

  expect(await repo.toIdle()).toMatchObject({ code: 0 });
  expect(repo.merged()).toEqual([expect.stringContaining(second)]);
  for (const [path, bytes] of await markDone([source], filesOf(files), [first, second]))
    expect(repo.onBase(path)).toBe(Buffer.from(bytes).toString().trim());
});
