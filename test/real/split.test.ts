import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';

test("a task's parts take its place, and inherit work that was never committed", async () => {
  const p = project({
    roadmap: '- [ ] T1: Big\n- [ ] T2: Last (after: T1)\n',
    agents: {
      planner: () =>
        ['a', 'b']
          .map(
            (part) => `- [ ] T1${part}: Part ${part}\n  - Files: T1${part}.txt\n  - Done when: so\n  - Proof: a look`,
          )
          .join('\n'),
      implementer: (a) => {
        const patch = /It is in (.*): `git apply/.exec(a.prompt)?.[1];
        if (patch) return void a.git('apply', '--3way', `--include=${a.task}.txt`, patch);
        if (a.task === 'T2') return a.write('T2.txt', a.read('T1a.txt') + a.read('T1b.txt'));
        for (const part of ['a', 'b']) a.write(`T1${part}.txt`, `half ${part};`);
        return 'RESULT: blocked It is too big';
      },
    },
  });
  await p.toIdle();
  const { file, faults } = await p.json('draft', '--split', 't1');
  expect(faults).toEqual([]);
  expect(p.calls('planner').map(({ prompt }) => prompt)).toEqual([expect.stringMatching(/It is too big[^]*\+half a;/)]);

  p.push({ 'ROADMAP.md': `${readFileSync(join(p.root, file), 'utf8')}- [ ] T2: Last (after: T1)\n` });
  await p.toIdle();
  expect(await p.states()).toEqual({ T1a: 'done', T1b: 'done', T2: 'done' });
  expect(p.onBase('T2.txt')).toBe('half a;half b;');
  expect((await p.json('status')).action_items).toMatchObject([
    { task: 'T1', message: expect.stringContaining('is kept') },
  ]);
});
