import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { tryGit } from '../../../src/git/git.ts';
import { type Options, project } from '../../support/project.ts';
import { fakeGithub } from './fake-github.ts';
import type { Hosted } from './hosted-rig.ts';

type Project = ReturnType<typeof project>;

/** A project whose remote is the fake GitHub. The test's own pushes go to the bare folder behind it. */
export async function githubProject(options: Options = {}) {
  const p = project({ ...options, config: { forge: { kind: 'github' }, ...options.config } });
  const github = await fakeGithub(join(p.home, 'origin.git'));
  github.state.jobsStart = true;
  p.git('remote', 'set-url', 'origin', github.url);
  p.env.GITHUB_TOKEN = github.tokens.owner;
  return { p, github };
}

/** Runs the built command until it is idle, while `judge` plays CI for each head that it pushes. */
export async function runWithCi(
  p: Project,
  judge: (sha: string) => unknown,
  refs = 'refs/remotes/origin/orchestrator',
) {
  const judged = new Set<string>(['']);
  let ended = false;
  const running = p.toIdle().finally(() => (ended = true));
  while (!ended) {
    const { stdout } = await tryGit(p.root, ['for-each-ref', '--format=%(objectname)', refs]);
    for (const sha of stdout.split('\n').filter((one) => !judged.has(one))) {
      judged.add(sha);
      await judge(sha);
    }
    await sleep(300);
  }
  return running;
}

const SPY = `import { appendFileSync } from 'node:fs';
appendFileSync(process.env.HOME + '/environments', JSON.stringify(process.env));`;

/** T1 is red in CI until it is fixed, and the two tasks rewrite the same line. */
export const ROUGH_ROADMAP: Options = {
  roadmap: '- [ ] T1: First\n- [ ] T2: Second\n',
  // The check keeps its environment where no masking reaches.
  files: { 'shared.txt': 'start\n', 'check.mjs': SPY },
  agents: {
    implementer: (agent) => {
      agent.write('shared.txt', `${agent.task}\n`);
      if (agent.task === 'T1') agent.write('RED');
      return 'Thanks to @everyone. Fixes #1\nRESULT: done';
    },
    fixer: ({ fs }) => fs.rmSync('RED'),
    rebaser: (agent) => agent.write('shared.txt', 'T1\nT2\n'),
  },
};

export async function isRed(p: Project, sha: string) {
  return (await tryGit(p.root, ['cat-file', '-e', `${sha}:RED`])).code === 0;
}

/** What must hold on any hosted forge once `ROUGH_ROADMAP` has run. */
export async function expectAllMerged(p: Project, { site, tokens }: Hosted) {
  expect(await p.states()).toEqual({ T1: 'done', T2: 'done' });
  expect(p.git('log', '--format=%s', 'origin/main').split('\n')).toHaveLength(3);
  expect(p.git('show', 'origin/main:shared.txt')).toBe('T1\nT2');
  expect(p.git('log', '--format=%H', 'origin/main', '--', 'RED')).toBe('');
  expect([p.calls('fixer').length, p.calls('rebaser').length]).toEqual([1, 1]);
  expect(p.git('for-each-ref', 'refs/remotes/origin/orchestrator', 'refs/heads/orchestrator')).toBe('');

  for (const { pr, head } of p.ledger().finished) {
    const shown = { 'orchestrator/verify': 'success', 'orchestrator/review': 'success' };
    expect(await site.statuses(head)).toMatchObject(shown);
    const { body } = await site.text(pr);
    expect(body).toMatch(new RegExp(`Verified locally[^]*${head.slice(0, 7)}[^]*check\\.mjs[^]*Drafted by .*drafter`));
    expect(body.replace(/^(`{3,})[^]*?^\1$/gm, '')).not.toMatch(/@everyone|Fixes #1/);
  }

  // Agents' prompts and environments are in calls.jsonl, beside the ledger, the logs and git's config.
  const secrets = [tokens.owner, ...['x-access-token', 'oauth2'].map((user) => btoa(`${user}:${tokens.owner}`))];
  const files = readdirSync(p.home, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  expect(files).toEqual(expect.arrayContaining([p.state('ledger.json'), join(p.home, 'environments')]));
  expect(files.filter((file) => secrets.some((secret) => readFileSync(file).includes(secret)))).toEqual([]);
}
