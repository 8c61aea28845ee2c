import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { tempDir } from '../support/temp.ts';

test("twenty processes race for a dead holder's lock 200 times, and each time one wins", async () => {
  const dir = tempDir();
  const program = join(dir, 'racer.mjs');
  const banner = { js: "import{createRequire as r}from'node:module';const require=r(import.meta.url);" };
  const entryPoints = [join(import.meta.dirname, 'chaos-racer.ts')];
  await build({ entryPoints, outfile: program, bundle: true, platform: 'node', format: 'esm', banner });
  const start = () => fork(program, [join(dir, 'lock')], { execArgv: [] });
  const racers = Array.from({ length: 20 }, start);
  onTestFinished(() => racers.forEach((racer) => racer.kill('SIGKILL')));

  // Round 0 is for a free lock. Each winner is killed holding it, and a new process takes its place.
  for (let round = 0; round <= 200; round++) {
    await Promise.all(racers.map((racer) => ask(racer, 'ready')));
    const holds = await Promise.all(racers.map((racer) => ask(racer, 'take')));
    expect(holds.filter(Boolean), `round ${round}`).toHaveLength(1);
    const winner = holds.indexOf(true);
    racers[winner].kill('SIGKILL');
    await once(racers[winner], 'exit');
    racers[winner] = start();
  }
});

async function ask(racer: ChildProcess, order: string): Promise<boolean> {
  racer.send(order);
  return (await once(racer, 'message'))[0];
}
