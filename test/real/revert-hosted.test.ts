import { expect, test } from 'vitest';
import { githubProject, runWithCi } from '../forge/support/hosted-project.ts';

test('on a hosted forge a revert is a pull request of its own, which waits for CI', async () => {
  const { p, github } = await githubProject({ roadmap: '- [ ] T1: First\n- [ ] T2: Second\n' });
  const run = () => runWithCi(p, (sha) => github.site.report(sha, 'test', 'success'));
  await run();
  expect((await p.run('revert', 'T1', '--reason', 'It breaks logins')).code).toBe(0);
  expect((await run()).code).toBe(3);
  expect(github.state.pulls.at(-1)).toMatchObject({ state: 'MERGED', title: 'Revert "T1: First"' });
  expect(p.ledger().finished.at(-1).evidence).toContain('CI passed');
  expect(p.filesOnBase().filter((path) => path.endsWith('.txt'))).toEqual(['T2.txt']);
  expect(p.onBase('ROADMAP.md')).toBe('- [ ] T1: First\n- [x] T2: Second');
  expect(await p.states()).toEqual({ T1: 'blocked', T2: 'done' });
});
