// Random kills seldom land between two writes that are a millisecond apart, so here each such gap is tried in turn.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { tempDir, writeFiles } from '../support/temp.ts';
import { until } from '../support/wait.ts';

test.for<[string, string[]]>([
  ['as its agent left it', []],
  ['packed, and switched to the base', ['pack-refs --all', 'switch main']],
])(
  'a folder %s leaves its stack with no model run and no leftover, whichever write a kill precedes',
  async ([, commands]) => {
    const p = project({
      roadmap: '- [ ] T1: First\n- [ ] T2: Second (after: T1)\n',
      config: { merge: { auto: false } },
      env: {
        NODE_OPTIONS: `--import ${resolve(import.meta.dirname, '../support/die-at.mjs')}`,
        DIE_AMONG: String.raw`^supervisor\.js (\w+ \S+/T2/\.git/(?!borrowed)|linkSync .*result\.json|spawn git .*(read-tree|update-ref))`,
      },
    });
    await p.toIdle();
    for (const command of commands) p.gitIn(p.worktree('T2'), ...command.split(' '));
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
      utimesSync(join(p.root, '.orchestrator/config.yaml'), new Date(), new Date());
      await idle;
      const left = [readdirSync(`${p.root}.worktrees`), p.git('branch', '--list', 'orchestrator/*')];
      expect([p.merged(), p.calls().length, ...left], `killed before ${steps()[killedAt - 1]}`).toEqual([
        ['T1: First', 'T2: Second'],
        4,
        ['_clean'],
        '',
      ]);
    }
  },
);
