import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { median, ratio } from './support/measure.mjs';
import { checklist, repository } from './support/repository.mjs';

const FILES = Number(process.env.BENCH_FILES ?? 50_000);
const pathOf = (number) => `src/${number % 500}/${number}.js`;

/** A warm room goes back and forth between two commits, against filling an empty one. */
export async function measure() {
  const { home, exec, git } = repository(checklist(1));
  const outfile = join(home, 'clean-checkout.cjs');
  const entryPoints = [join(import.meta.dirname, '../src/git/clean-checkout.ts')];
  buildSync({ entryPoints, outfile, bundle: true, platform: 'node', logLevel: 'error' });
  const { moveCheckout } = createRequire(import.meta.url)(outfile);

  const commit = (branch, from, count) => {
    const files = Array.from({ length: count }, (_, number) => {
      const text = `// ${branch} ${number}\n`.repeat(60);
      return `M 100644 inline ${pathOf(number)}\ndata ${text.length}\n${text}\n`;
    });
    const header = `commit refs/heads/${branch}\ncommitter Owner <owner@example.invalid> 0 +0000\ndata 0\nfrom ${from}\n`;
    exec('git', ['fast-import', '--quiet'], { input: header + files.join('') });
    return git('rev-parse', branch);
  };
  const whole = commit('whole', git('rev-parse', 'HEAD'), FILES);
  const room = { path: join(home, 'room'), records: join(home, 'records') };
  const move = async (sha) => {
    const began = performance.now();
    await moveCheckout(room, { gitDir: join(home, 'repo', '.git'), sha });
    return performance.now() - began;
  };

  const fills = [];
  for (let round = 0; round < 3; round++) {
    for (const folder of Object.values(room)) rmSync(folder, { recursive: true, force: true });
    fills.push(await move(whole));
  }
  const rows = [];
  for (const [count, limit] of [[10, 0.25], [FILES / 10]]) {
    const next = commit(`edit-${count}`, whole, count);
    const moves = [];
    for (let round = 0; round < 7; round++) moves.push(await move(round % 2 === 0 ? next : whole));
    assert.match(readFileSync(join(room.path, pathOf(count - 1)), 'utf8'), /edit/);
    await move(whole);
    const figure = `A warm clean room of ${FILES.toLocaleString('en')} files moves by ${count.toLocaleString('en')}, against filling an empty one`;
    rows.push(ratio(figure, [median(moves), median(fills)], 'ms', limit));
  }
  return rows;
}
