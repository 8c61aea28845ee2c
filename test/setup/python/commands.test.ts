import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fakeGithub } from '../../forge/support/fake-github.ts';
import { project } from '../../support/project.ts';
import { tempDir, writeFiles } from '../../support/temp.ts';

test('plan needs no repository and writes nothing', async () => {
  const dir = tempDir();
  const pull = {
    number: 1,
    title: 'pkg94 x',
    headRefOid: 'a'.repeat(40),
    mergeable: 'MERGEABLE',
    statusCheckRollup: [{ state: 'SUCCESS' }],
  };
  writeFiles(dir, { 'l.json': '{}', 'p.json': JSON.stringify([pull]), 'r.md': '## 2. Set\n1. pkg94\n' });
  const files = ['--ledger', 'l.json', '--next-stage-report', 'r.md', '--prs-json', 'p.json'];

  const output = await project().json(
    '-C',
    dir,
    'plan',
    ...files,
    '--eligible',
    'pkg94,pkg95',
    '--gpu-lock-free',
    '--dry-run',
  );
  expect(output).toMatchObject({
    dry_run: true,
    plan: { dispatch: ['pkg95'], hw_dispatch: 1, merges: [] },
    standup_md: expect.stringContaining('Hardware gate'),
  });
  const alone = await project().json('-C', dir, 'plan', ...files.slice(0, 4), '--eligible', 'pkg94');
  expect(alone.plan.dispatch).toEqual(['pkg94']);
  expect(readdirSync(dir).toSorted()).toEqual(['l.json', 'p.json', 'r.md']);
});

test('import adopts an open pull request with its pass, and leaves the file as it was', async () => {
  const github = await fakeGithub();
  github.state.jobsStart = true;
  const repo = project({
    roadmap: '- [ ] pkg94 Guard\n',
    remote: github.state.bare,
    env: { FORGE_TOKEN: github.tokens.owner },
    config: {
      hardware: { command: 'true' },
      forge: {
        kind: 'github',
        url: new URL(github.url).origin,
        repo: new URL(github.url).pathname.slice(1).replace(/\.git$/, ''),
        token_env: 'FORGE_TOKEN',
      },
    },
  });
  repo.git('push', 'origin', 'main:refs/heads/pkg94-guard');
  const head = repo.push({ 'guard.py': '' }, 'pkg94-guard');
  github.state.forgetRefs();
  github.state.open({ branch: 'pkg94-guard', title: 'feat(pkg94): guard' });
  const text = JSON.stringify({
    1: { head_sha: head, hw_result: 'PASS' },
    2: { head_sha: 'abc1234', hw_result: 'PASS' },
  });
  writeFiles(repo.home, { 'old.json': text });

  const { entries } = await repo.json('import', join(repo.home, 'old.json'));
  expect(entries).toMatchObject([
    { pr: 1, task: 'pkg94', adopted: true, hardware: 'pass' },
    { pr: 2, adopted: false },
  ]);
  expect(repo.ledger().changes).toMatchObject([{ task: 'pkg94', pr: 1, adopted: { lineage: 'anthropic' } }]);
  expect(readFileSync(join(repo.home, 'old.json'), 'utf8')).toBe(text);
});
