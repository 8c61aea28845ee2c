import { expect, test } from 'vitest';
import { githubProject } from '../../forge/support/hosted-project.ts';

test("on the fake GitHub, the owner's title and ticks outlast a push, and a refused reviewer holds nothing up", async () => {
  const { p, github } = await githubProject({
    roadmap: '- [ ] T1: Stop the crash (fixes #7)\n',
    files: { '.github/PULL_REQUEST_TEMPLATE.md': '\uFEFF## Summary\r\n\r\n## Checklist\r\n- [ ] Read\r\n' },
    config: {
      ci: 'none',
      merge: { auto: false },
      commit: { style: 'conventional' },
      pull_request: { labels: 'bot', reviewers: ['@writer', 'owner', 'org/core', 'nobody'] },
    },
    agents: {
      implementer: (agent) => {
        agent.write('T1.txt');
        return 'Guarded it. Closes #8\n\n```commit\nfeat: guard it\n```\nRESULT: done';
      },
      reviewer: ({ prompt }) =>
        prompt.includes('message:\n\n```\nfeat:')
          ? '- T1.txt: no feature\nVERDICT: BLOCK It is a fix'
          : 'Sound.\nVERDICT: SIGN-OFF',
      fixer: () => '```commit\nfix: guard it\n\nIt was null.\n```\nRESULT: done',
    },
  });
  await p.toIdle();
  const [pull] = github.state.pulls;
  expect(pull).toMatchObject({ title: 'fix: guard it', labels: ['bot'], requested: ['writer', 'team core'] });
  expect(pull.body).toMatch(/^## Summary\n\nIt was null\.[^]*\nCloses #7\n[^]*It is a fix[^]*Sound\./);
  expect(pull.body).not.toMatch(/Closes #8|```/);
  expect((await p.json('status')).action_items.map(({ message }) => message).join()).toContain('the reviewer nobody');

  Object.assign(pull, {
    title: 'fix(core): guard the index',
    body: pull.body.replace('[ ] Read', '[x] Read'),
    labels: [],
  });
  p.push({ 'other.txt': 'other' });
  github.state.forgetRefs();
  p.configure({ merge: { auto: true } });
  const ran = await p.toIdle();
  expect(ran.code, ran.stdout).toBe(0);
  expect(pull).toMatchObject({ state: 'MERGED', labels: [], body: expect.stringContaining('[x] Read') });
  expect(github.state.git('log', '-1', '--format=%B', 'main')).toMatch(
    /^fix\(core\): guard the index \(#1\)\n\nIt was null\.\n\nDrafted by [^]*\n\nCloses #7\n\nTask: T1$/,
  );
});
