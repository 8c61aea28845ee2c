import { execFileSync } from 'node:child_process';
import { existsSync, rmSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HttpAgent } from '@ag-ui/client';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { project } from '../../support/project.ts';
import { writeFiles } from '../../support/temp.ts';
import { served } from '../../web/served.ts';

const SECRET = 'made-up-4f9a0c7e2b81';
const PLACES = ['file', 'binary', 'name', 'message', 'earlier commit', 'side branch', 'summary'] as const;

/** Every object that the remote has, whether or not a ref still leads to it. */
function everythingIn({ remote, env }: ReturnType<typeof project>) {
  return execFileSync('git', ['cat-file', '--batch-all-objects', '--batch'], { cwd: remote as string, env }).toString(
    'latin1',
  );
}

// SCREEN_SEED tries another.
test('a secret that is hidden in files, names, messages and earlier commits is in no object of the remote', async () => {
  const hiding = fc.record({
    places: fc.shuffledSubarray([...PLACES], { minLength: 1, maxLength: 4 }),
    commits: fc.boolean(),
    fixer: fc.constantFrom('edits', 'commits', 'squashes', 'does nothing'),
  });
  const plans = fc.sample(hiding, { seed: Number(process.env.SCREEN_SEED ?? 24), numRuns: 7, unbiased: true });
  for (const [index, { places }] of plans.entries()) if (!places.includes(PLACES[index])) places.push(PLACES[index]);
  const p = project({
    roadmap: plans.map((_, index) => `- [ ] T${index}: Part ${index}\n`).join(''),
    files: { '.gitignore': '.env\n', 'plans.json': JSON.stringify(plans) },
    config: { copy: ['.env'] },
    agents: {
      implementer: (a) => {
        const { places, commits } = JSON.parse(a.read('plans.json'))[a.task.slice(1)];
        const secret = a.read('.env').split('=')[1];
        const commit = (message: string) => [a.git('add', '--all'), a.git('commit', '--allow-empty', '-m', message)];
        for (const place of places) {
          if (place === 'file') a.write('leak/.env.example', a.read('.env'));
          if (place === 'binary') a.write('leak/db.sqlite', `\0\0\u00ff${secret}\0`);
          if (place === 'name') a.write(`leak/${secret}.json`, '{}');
          if (place === 'message') commit(`Try it\n\nIt works with ${secret}.`);
          if (place === 'side branch') a.git('switch', '--create', 'side');
          if (place === 'earlier commit' || place === 'side branch') {
            a.write('tried.txt', secret);
            commit('Try');
            a.fs.rmSync('tried.txt');
            commit('Tidy up');
          }
          if (place !== 'side branch') continue;
          a.git('switch', '-');
          a.git('merge', '--no-ff', '--no-edit', 'side');
        }
        a.write(`${a.task}.txt`);
        if (commits) commit('Do the work');
        if (places.includes('summary')) return `\`\`\`commit\nUse the key\n\nIt is ${secret}.\n\`\`\`\nRESULT: done`;
      },
      fixer: (a) => {
        const { fixer } = JSON.parse(a.read('plans.json'))[a.task.slice(1)];
        if (fixer === 'does nothing') return;
        a.fs.rmSync('leak', { recursive: true });
        if (fixer === 'squashes') a.git('reset', '--soft', a.git('merge-base', 'HEAD', 'origin/main'));
        if (fixer !== 'edits') a.git('commit', '--all', '-m', 'Take the key out');
      },
    },
  });
  writeFiles(p.root, { '.env': `STRIPE_KEY=${SECRET}` });
  await p.toIdle();

  const inFiles = plans.map(({ places }) => places.some((place) => ['file', 'binary', 'name'].includes(place)));
  const held = plans.map(({ fixer }, index) => inFiles[index] && fixer === 'does nothing');
  expect(Object.values(await p.states())).toEqual(held.map((is) => (is ? 'blocked' : 'done')));
  expect(everythingIn(p)).not.toContain(SECRET);
  // History alone is mended with no model.
  expect(p.calls('fixer')).toHaveLength(inFiles.filter(Boolean).length);
  expect(p.calls('reviewer')).toHaveLength(held.filter((is) => !is).length);
  expect(p.calls().filter(({ prompt }) => prompt.includes(SECRET))).toEqual([]);
  expect(JSON.stringify(await p.json('status'))).not.toContain(SECRET);
});

test('a taken folder is prepared, and what its owner writes beside the work is kept and is not pushed', async () => {
  const p = project({
    files: { '.gitignore': 'deps/\n*.local\n' },
    config: { copy: ['.env', '.env.later'], setup: ['mkdir deps && echo made > deps/lib'] },
  });
  writeFiles(p.root, { '.env': `KEY=${SECRET}\n` });
  const { folder, message } = await p.json('take', 'T1');
  const kept = join(folder, '..', '_kept', 'T1');
  expect(message).toContain(kept);
  expect(['.env', 'deps/lib'].map((path) => existsSync(join(folder, path)))).toEqual([true, true]);

  const own = { '.env': 'KEY=edited', '.env.later': 'A=b', 'deps/patch': 'mine', 'notes/a.local': 'mine' };
  writeFiles(folder, { ...own, 'work.txt': '', 'tried.txt': SECRET });
  p.gitIn(folder, 'add', '--force', 'tried.txt', '.env', 'deps/lib');
  p.gitIn(folder, 'commit', '-m', 'Try');
  p.gitIn(folder, 'rm', 'tried.txt');
  await p.run('hand-back', 'T1');
  await p.step();
  // As a later agent's `git clean` would.
  rmSync(join(folder, 'notes'), { recursive: true });
  expect((await p.toIdle()).code).toBe(0);

  expect(p.filesOnBase().filter((path) => /env|deps|local|txt/.test(path))).toEqual(['work.txt']);
  expect(everythingIn(p)).not.toMatch(/made-up|KEY=/);
  expect(existsSync(folder)).toBe(false);
  for (const [path, text] of Object.entries(own)) expect(readFileSync(join(kept, path), 'utf8')).toBe(text);
  expect(existsSync(join(kept, 'deps/lib'))).toBe(false);
  expect((await p.run('logs', 'T1')).stdout).toContain(`kept in ${kept}`);
});

test('a file that push protection refuses goes to a fixer, and is in no commit that is pushed afterwards', async () => {
  const p = project({
    agents: {
      implementer: (a) => a.write('notify.js', 'only the forge knows this'),
      fixer: (a) => a.write(/Hook URL in (\S+):1 /.exec(a.prompt)[1], 'from the environment'),
    },
  });
  const words = ['GH013', '- Push cannot contain secrets', '—— Hook URL ————', '  path: notify.js:1'];
  const hook = `#!/bin/sh\nread old new ref\ngit log -p $new 2>&1 | grep -q 'forge knows' || exit 0\necho '${words.join('\n')}\nhttps://example.invalid/unblock-secret/1'\nexit 1\n`;
  writeFileSync(join(p.remote as string, 'hooks/pre-receive'), hook, { mode: 0o755 });
  await p.toIdle();
  expect(await p.states()).toEqual({ T1: 'done' });
  expect(p.onBase('notify.js')).toBe('from the environment');
});

test('a secret that an outside harness has pushed is to be rotated, and then reaches no branch of ours', async () => {
  const p = project({ env: { OUTSIDE: SECRET }, agents: { fixer: (a) => a.fs.rmSync('client.json') } });
  const outside = { kind: 'external', token_env: 'OUTSIDE', lineage: 'openai' };
  p.configure({
    harnesses: { drafter: p.harness('drafter', 'qwen'), second: p.harness('second', 'anthropic'), outside },
  });
  const { origin } = await served(p);
  const harness = new HttpAgent({ url: `${origin}/api/ag-ui/repo`, headers: { Authorization: `Bearer ${SECRET}` } });
  const { lease, branch } = (await harness.runAgent({ forwardedProps: { action: 'claim_task' } })).result;
  p.git('push', '--quiet', 'origin', `main:refs/heads/${branch}`);
  const sha = p.push({ 'client.json': `{"token": "${SECRET}"}`, 'work.txt': '' }, branch);
  await harness.runAgent({ forwardedProps: { action: 'complete_task', lease, sha } });
  await p.toIdle();
  expect((await p.json('status')).action_items).toMatchObject([
    { message: expect.stringMatching(/OUTSIDE is in client\.json:1\. Rotate it/) },
  ]);
  await p.run('approve', 'T1');
  await p.step();
  await p.step();
  expect(p.git('log', '--patch', 'orchestrator/T1')).not.toContain(SECRET);
  expect((await p.toIdle()).code).toBe(0);
  expect(p.filesOnBase().filter((path) => /client|work/.test(path))).toEqual(['work.txt']);
});
