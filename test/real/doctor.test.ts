import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { githubProject } from '../forge/support/hosted-project.ts';
import { project } from '../support/project.ts';

async function doctor(p: ReturnType<typeof project>, ...flags: string[]) {
  const { findings } = await p.json('doctor', '--no-agents', ...flags);
  return findings.map(({ status, check, message }) => `${status} ${check}: ${message}`).join('\n');
}

test('setup and the checks run on what is pushed, leave nothing running, and a failure shows its cause', async () => {
  const install = `if (!fs.existsSync('deps.lock')) throw new Error('there is no deps.lock');`;
  const server = 'sleep 300 >/dev/null 2>&1 & echo $! > "$HOME/server"';
  const p = project({ files: { BROKEN: '' }, config: { setup: [['node', '-e', install], server] } });
  expect(await doctor(p, '--no-checks')).not.toMatch(/^fail/m);
  expect(existsSync(`${p.root}.worktrees`)).toBe(false);

  const { code, stdout } = await p.run('doctor', '--no-agents');
  expect([code, stdout]).toEqual([1, expect.stringMatching(/fail {2}setup[^]*Error:\s+there\s+is\s+no\s+deps\.lock/)]);
  p.push({ 'deps.lock': '' });
  expect(await doctor(p)).toMatch(/^fail checks: .*check\.mjs failed .*: it is BROKEN/m);
  expect(readFileSync(p.state('doctor', 'log'), 'utf8')).toContain('it is BROKEN');
  p.push((clone) => p.gitIn(clone, 'rm', 'BROKEN'));
  expect(await doctor(p)).toMatch(/^ok checks: passed in a clean checkout of main/m);

  const status = `/proc/${readFileSync(join(p.home, 'server'), 'utf8').trim()}/status`;
  expect(existsSync(status) ? readFileSync(status, 'utf8') : 'gone').toMatch(/gone|zombie/);
  expect((await p.json('tick', '--dry-run')).plan.dispatch).toEqual(['T1']);
  expect([p.git('status', '--porcelain'), p.calls()]).toEqual(['', []]);
});

test("each filter is tried, and a base that is not the remote's default is pointed out", async () => {
  const names = ['works', 'broken', 'absent'];
  const files = Object.fromEntries(names.map((name) => [`a.${name}`, 'text']));
  const attributes = names.map((name) => `*.${name} filter=${name}\n`).join('');
  const p = project({ files: { ...files, '.gitattributes': attributes }, config: { base: 'main' } });
  p.git('config', 'filter.works.clean', 'cat');
  p.git('config', 'filter.broken.clean', 'no-such-program');
  p.git('push', 'origin', 'main:develop');
  p.gitIn(p.home, '-C', 'origin.git', 'symbolic-ref', 'HEAD', 'refs/heads/develop');
  const text = await doctor(p, '--no-checks');
  expect(text).toMatch(/^ok filter works/m);
  expect(text).toMatch(/^fail filter broken: it fails on a\.broken: .*no-such-program/m);
  expect(text).toMatch(/^warn filter absent/m);
  expect(text).toMatch(/^warn base: work merges into main, but the remote's default branch is develop/m);
});

test("the forge's rules are listed, those that cannot be met fail, and an unknown host with CI is asked about", async () => {
  const { p, github } = await githubProject({ files: { '.github/workflows/ci.yml': '' } });
  const { state } = github;
  Object.assign(state.settings, { strict: true, mergeQueue: true });
  state.protection.checks = ['test', 'orchestrator/hardware'];
  state.plainRules = { main: ['required_signatures'], all: ['required_linear_history'] };
  expect((await doctor(p, '--no-checks')).match(/^\w+ rules: .*/gm)).toEqual([
    expect.stringMatching(/^ok .*test.*signed commits; linear history.*up-to-date branches; its merge queue/),
    expect.stringMatching(/^fail .*git does not sign here/),
    expect.stringMatching(/^fail .*linear history is required of orchestrator\/\*/),
    expect.stringMatching(/^fail .*orchestrator\/hardware is required, but that gate is off/),
  ]);

  p.configure({ forge: {} });
  expect(await doctor(p, '--no-checks')).toMatch(/^fail forge: this repository has CI, but what runs on 127/m);
});
