// Random kills seldom land between two writes that are a millisecond apart, so here each such gap is tried in turn.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { tempDir, writeFiles } from '../support/temp.ts';
import { until } from '../support/wait.ts';

test("a kill before any write to a task's folder, as it leaves its stack, costs no model run and leaves nothing", async () => {
  const p = project({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second (after: T1)\n',
    config: { merge: { auto: false } },
    env: {
      NODE_OPTIONS: `--import ${resolve(import.meta.dirname, '../support/die-at.mjs')}`,
      DIE_AMONG: String.raw`^supervisor\.js (\w+Sync \S+/T2/\.git/(?!borrowed)|spawn git .*(read-tree|update-ref))`,
    },
  });
  await p.toIdle();
  await p.run('approve', 'T1', 'T2');
  const copy = tempDir();
  execFileSync('cp', ['-a', `${p.home}/.`, copy]);

  const steps = () => readFileSync(join(p.home, 'steps'), 'utf8').split('\n').slice(0, -1);
  writeFiles(p.home, { 'die-at': '0' });
  await p.toIdle();
  const writes = steps().length;
  expect(writes).toBeGreaterThan(20);

  for (let killedAt = 1; killedAt <= writes; killedAt++) {
    rmSync(p.home, { recursive: true });
    execFileSync('cp', ['-a', copy, p.home]);
    writeFiles(p.home, { 'die-at': String(killedAt), steps: '' });
    const idle = p.toIdle();
    await until(() => steps().length >= killedAt, 'the kill');
    // `run` looks for a dead supervisor only every few seconds, but ticks sooner for a saved config.
    p.configure({});
    await idle;
    const left = [readdirSync(`${p.root}.worktrees`), p.git('branch', '--list', 'orchestrator/*')];
    expect([p.merged(), p.calls().length, ...left], `killed before ${steps()[killedAt - 1]}`).toEqual([
      ['T1: First', 'T2: Second'],
      4,
      ['_clean'],
      '',
    ]);
  }
});
