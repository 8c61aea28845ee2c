import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { importBundled } from '../test/sim/bundle.mjs';
import { median, ratio } from './support/measure.mjs';
import { checklist, repository } from './support/repository.mjs';

const FILES = Number(process.env.BENCH_FILES ?? 50_000);
const COMMITS = FILES;
/** Git packs loose objects once there are about 6,700, so a repository in use has half that on average. */
const LOOSE = Math.round(FILES / 15);
const pathOf = (number) => `src/${number % 250}/${number}.js`;

/** Making a task's own repository, against a linked worktree of the same commit. */
export async function measure() {
  const { home, exec, git } = repository(checklist(1));
  const { openWorktree } = await importBundled(join(import.meta.dirname, '../src/git/worktree.ts'));
  const file = (number, version) => {
    const text = `// ${version} ${number}\n`.repeat(60);
    return `M 100644 inline ${pathOf(number)}\ndata ${text.length}\n${text}\n`;
  };
  const commit = (time) => `commit refs/heads/long\ncommitter Owner <owner@example.invalid> ${time} +0000\ndata 0\n`;
  const many = (count, line) => Array.from({ length: count }, (_, number) => line(number)).join('');
  const history = many(COMMITS, (number) => commit(number) + file(number, 'first'));
  exec('git', ['fast-import', '--quiet'], { input: history });
  const recent = `${commit(COMMITS)}from refs/heads/long^0\n${many(LOOSE, (number) => file(number, 'second'))}`;
  exec('git', ['-c', `fastimport.unpackLimit=${2 * FILES}`, 'fast-import', '--quiet'], { input: recent });

  const tip = git('rev-parse', 'long');
  const worktree = join(home, 'repo.worktrees', 'T1');
  const sides = [
    (branch) => openWorktree(join(home, 'repo'), { branch, worktree }, tip, { name: 'main', tip }),
    (branch) => git('worktree', 'add', '--quiet', '-b', branch, worktree, tip),
  ];
  const samples = sides.map(() => []);
  for (let round = 0; round < 6; round++) {
    for (const [side, prepare] of sides.entries()) {
      const began = performance.now();
      await prepare(`orchestrator/${round}-${side}`);
      // The first round fills the caches.
      if (round > 0) samples[side].push(performance.now() - began);
      assert.ok(existsSync(join(worktree, pathOf(FILES - 1))));
      rmSync(worktree, { recursive: true });
      git('worktree', 'prune');
    }
  }
  const size = `${FILES.toLocaleString('en')} files and ${COMMITS.toLocaleString('en')} commits`;
  return [ratio(`Preparing a task on ${size}, against \`git worktree add\``, samples.map(median), 'ms', 1.5)];
}
