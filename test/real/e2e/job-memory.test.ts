import { expect, test } from 'vitest';
import { project } from '../../support/project.ts';

const HOG = "globalThis.kept = Buffer.alloc(400e6, 1); process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)";

test('an agent and a check that pass limits.job_memory are ended, and the next agent is told', async () => {
  const p = project({
    files: { 'hog.cjs': HOG },
    config: { checks: ['test ! -e BROKEN || node hog.cjs'], limits: { job_memory: '300MB', check_reruns: 0 } },
    agents: {
      implementer: async (a) => {
        a.write(a.turn === 1 ? 'early.txt' : 'BROKEN');
        if (a.turn > 1) return;
        a.spawn('node', ['hog.cjs'], { detached: true, stdio: 'ignore' });
        await a.gate();
      },
    },
  });
  expect(await p.toIdle()).toMatchObject({ code: 0 });
  const told = /used \d+ MB of memory, and limits.job_memory allows 300 MB/;
  expect(p.calls('implementer')[1].prompt).toMatch(told);
  expect(p.calls('fixer')[0].prompt).toMatch(told);
  expect(p.filesOnBase()).toContain('early.txt');
});
