import { expect, test } from 'vitest';
import { until } from '../../support/wait.ts';
import { githubProject } from '../support/hosted-project.ts';

test('after one scheduled tick, the watch job notices that CI has passed and wakes the tick that merges', async () => {
  const { p, github } = await githubProject();
  const { state, site } = github;
  await p.run('tick', '--wake');
  const watching = () => p.ledger().baseJobs.some(({ work, result }) => work.kind === 'watch' && !result);
  const reviewed = () => state.statuses.some(({ context }) => context === 'orchestrator/review');
  await until(() => reviewed() && watching(), 'a watch to start');
  expect(state.pulls).toMatchObject([{ state: 'OPEN' }]);

  await site.report(state.head(state.pull(1)), 'test', 'success');
  await until(() => p.ledger().finished.some(({ end, leftover }) => end === 'merged' && !leftover), 'the merge');
  expect(state.pulls).toMatchObject([{ state: 'MERGED' }]);
});
