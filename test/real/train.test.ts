// The merge train, through the built command. With TRAIN_CHECK_SECONDS set, the checks take that long, and each trial is
// also run with the serial queue and timed against it: see docs/development/performance.md.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { git } from '../../src/git/git.ts';
import { githubProject, runWithCi } from '../forge/support/hosted-project.ts';
import { needing } from '../support/component.ts';
import { type Options, project } from '../support/project.ts';
import { passedCandidates } from '../support/train.ts';
import { until } from '../support/wait.ts';
import { served } from '../web/served.ts';
import { giteaInstalled, startGitea } from './gitea-server.ts';
import { giteaRepository } from './gitea-site.ts';

type Project = ReturnType<typeof project>;

const { TRAIN_CHECK_SECONDS } = process.env;
const SLOW = Number(TRAIN_CHECK_SECONDS ?? 4) * 1000;
const TIMEOUT = 600_000 + 25 * SLOW;
const tasks = (count: number) => Array.from({ length: count }, (_, index) => `T${index + 1}`);
const checklist = (count: number) =>
  tasks(count)
    .map((id) => `- [ ] ${id}: Task ${id}\n`)
    .join('');

const SLOW_CHECK = `import { readdirSync } from 'node:fs';
await new Promise((resolve) => setTimeout(resolve, ${SLOW}));
if (readdirSync('.').filter((name) => name.endsWith('.rival')).length > 1) { console.log('two rivals'); process.exit(1); }`;

/** Eight lines of one checklist. T3 and T6 are green apart and red together. */
function eightChanges(train: number, config: object = {}): Options {
  return {
    roadmap: checklist(8),
    config: { caps: { implementers: 8, reviewers: 8 }, merge: { train }, ...config },
    agents: {
      implementer: (agent) => agent.write(`${agent.task}.${['T3', 'T6'].includes(agent.task) ? 'rival' : 'txt'}`),
      fixer: ({ fs, task }) => fs.renameSync(`${task}.rival`, `${task}.txt`),
    },
  };
}

async function isRed(p: Project, sha: string) {
  return ((await git(p.root, ['ls-tree', '--name-only', sha])).match(/\.rival$/gm)?.length ?? 0) > 1;
}

async function expectCleanMerges(p: Project, count: number) {
  const commits = p.git('rev-list', 'origin/main').split('\n');
  expect(commits).toHaveLength(count + 1);
  for (const commit of commits) expect(await isRed(p, commit), `main was red at ${commit}`).toBe(false);
  for (const commit of commits.slice(0, -1)) {
    const [task] = p.git('log', '-1', '--format=%s', commit).split(':');
    expect(p.git('diff', '--name-only', `${commit}^`, commit)).toMatch(new RegExp(`^ROADMAP.md\n${task}\\.\\w+$`));
  }
  expect(p.git('show', 'origin/main:ROADMAP.md')).toBe(checklist(count).replaceAll('[ ]', '[x]').trim());
  expect(p.git('for-each-ref', 'refs/remotes/origin/orchestrator', 'refs/heads/orchestrator')).toBe('');
}

const evidenceOf = (p: Project) => p.ledger().finished.map(({ evidence }) => evidence.join('; '));

/** Runs a trial, which returns how long its run took. */
async function againstSerial(name: string, trial: (train: number) => Promise<number>) {
  const [train, serial] = await Promise.all((TRAIN_CHECK_SECONDS === undefined ? [8] : [8, 1]).map(trial));
  if (serial === undefined) return;
  console.log(
    `${name}: ${Math.round(train / 1000)} s against ${Math.round(serial / 1000)} s, ${(train / serial).toFixed(2)}x`,
  );
  expect(train / serial).toBeLessThanOrEqual(0.6);
}

async function timed(run: Promise<{ code?: number; stdout: string; stderr: string }>) {
  const began = Date.now();
  const ran = await run;
  expect(ran, ran.stdout + ran.stderr).toMatchObject({ code: 0 });
  return Date.now() - began;
}

describe('eight changes, two of them red together, all merge, and main is never red', () => {
  test(
    'on real git',
    () =>
      againstSerial('git', async (train) => {
        const p = project({ ...eightChanges(train), files: { 'check.mjs': SLOW_CHECK }, timeout: TIMEOUT });
        const took = await timed(p.toIdle());
        await expectCleanMerges(p, 8);
        expect(p.calls('fixer')).toHaveLength(1);
        expect(evidenceOf(p).some((words) => words.includes('tested in the merge train'))).toBe(train > 1);
        return took;
      }),
    TIMEOUT,
  );

  needing('Gitea', giteaInstalled)(
    'on Gitea, where only a required check of its CI finds that out',
    async () => {
      const server = await startGitea();
      onTestFinished(server.stop);
      await againstSerial('Gitea', async (train) => {
        const hosted = await giteaRepository(server);
        const env = { GITEA_TOKEN: hosted.tokens.owner };
        const p = project({ ...eightChanges(train, { forge: { kind: 'gitea' } }), env, timeout: TIMEOUT });
        p.git('remote', 'set-url', 'origin', hosted.url);
        p.git('-c', `http.extraHeader=Authorization: token ${env.GITEA_TOKEN}`, 'push', '--quiet', 'origin', 'main');
        await hosted.site.protect({ checks: ['test'] });

        const [runs, passed]: [Array<Promise<unknown>>, string[]] = [[], []];
        const runCi = async (sha: string) => {
          const [red, tree] = [await isRed(p, sha), await git(p.root, ['rev-parse', `${sha}^{tree}`])];
          await hosted.site.report(sha, 'test', 'pending');
          await sleep(SLOW);
          if (!red) passed.push(tree);
          await hosted.site.report(sha, 'test', red ? 'failure' : 'success');
        };
        const took = await timed(runWithCi(p, (sha) => void runs.push(runCi(sha))));
        await Promise.all(runs);

        await expectCleanMerges(p, 8);
        expect(passed).toEqual(expect.arrayContaining(p.git('log', '-8', '--format=%T', 'origin/main').split('\n')));
        expect(p.calls('fixer')).toHaveLength(1);
        const pulls: Array<{ title: string; state: string; merged: boolean }> = await hosted.as(
          'owner',
          'GET',
          '/pulls?state=all&limit=50',
        );
        const candidates = pulls.filter(({ title }) => title.includes('merge train'));
        expect(candidates.length > 0).toBe(train > 1);
        expect(candidates.filter(({ state, merged }) => merged || state === 'open')).toEqual([]);
        expect(pulls.filter(({ merged }) => merged)).toHaveLength(8);
        return took;
      });
    },
    TIMEOUT,
  );
});

async function expectTrainShown(p: Project) {
  const isPosted = async () => (await p.json('status')).train[2]?.pr !== undefined;
  await until(isPosted, "the last candidate's pull request");
  const [first, second, last] = (await p.json('status')).train;
  expect(last).toMatchObject({ on_top_of: [first.task, second.task], state: 'testing' });
  expect((await p.run('status')).stdout).toContain(
    `Train: ${first.task} (testing), then ${second.task} (testing), then`,
  );
  expect((await p.json('why', last.task)).chain[0].detail).toContain(`on top of ${first.task}, ${second.task}`);
  expect((await p.run('doctor', '--no-agents', '--no-checks')).stdout).toContain('up to 3 changes are tested at once');
  const { text } = await (await served(p)).send('/');
  expect(text).toMatch(new RegExp(`Merge train[^]*on main \\+ ${first.task} \\+ ${second.task}[^]*#${last.pr}`));
}

test(
  'on GitHub, one hardware run covers a batch, and each pull request shows that it has passed',
  async () => {
    const { p, github } = await githubProject({
      roadmap: checklist(3),
      config: {
        caps: { implementers: 3, reviewers: 3 },
        hardware: { command: [process.execPath, 'measure.mjs'], batch: 3 },
      },
      files: {
        'measure.mjs':
          "import { readdirSync } from 'node:fs';\nconsole.log(readdirSync('.').filter((name) => name.endsWith('.txt')).join());",
      },
      timeout: TIMEOUT,
    });
    // CI says nothing of the first change until the others are behind it, so that all three are ready together.
    const held: string[] = [];
    const report = (sha: string) => github.site.report(sha, 'test', 'success');
    let full = false;
    await timed(
      runWithCi(p, async (sha) => {
        held.push(sha);
        await github.site.report(sha, 'test', 'pending');
        if (!full && (await git(p.root, ['ls-tree', '--name-only', sha])).match(/\.txt$/gm)?.length === 3) {
          full = true;
          await expectTrainShown(p);
          await until(() => passedCandidates(p.ledger()).length === 2, "both candidates' checks");
        }
        if (full) for (const one of held.splice(0).toReversed()) await report(one);
      }),
    );
    await expectCleanMerges(p, 3);
    for (const words of evidenceOf(p))
      expect(words).toMatch(/hardware PASS: T1.txt,T2.txt,T3.txt, in a batch with T\d, T\d/);
    for (const { head } of p.ledger().finished)
      expect(await github.site.statuses(head)).toMatchObject({ 'orchestrator/hardware': 'success' });
  },
  TIMEOUT,
);
