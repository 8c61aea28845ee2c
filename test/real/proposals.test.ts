import { expect, test } from 'vitest';
import { project } from '../support/project.ts';

test('follow-ups that are noted or written into the roadmap cost no fix round, and run only once accepted', async () => {
  const p = project({
    agents: {
      implementer: (a) => {
        a.write(`${a.task}.txt`);
        if (a.task !== 'T1') return 'RESULT: done';
        a.replace('ROADMAP.md', /$/, '- [ ] T2: Cache it\n  - Done when: it is fast\n');
        return 'FOLLOW-UP: Log it\nFOLLOW-UP: Rewrite it all\nRESULT: done';
      },
    },
  });
  await p.toIdle();
  expect([p.onBase('ROADMAP.md'), p.calls().length]).toEqual(['- [x] T1: First', 2]);
  expect((await p.json('proposals')).proposals).toMatchObject([
    { n: 1, title: 'Cache it', detail: '- Done when: it is fast', task: 'T1' },
    { n: 2, title: 'Log it' },
    { n: 3, title: 'Rewrite it all' },
  ]);
  expect((await p.run('standup')).stdout).toContain('Log it (from **T1**) → `orchestrator accept 2`');

  for (const words of ['accept 1', 'accept 2', 'dismiss 3'])
    expect(await p.run(...words.split(' '))).toMatchObject({ code: 0 });
  expect(await p.toIdle()).toMatchObject({ code: 0 });
  expect(await p.states()).toEqual({ T1: 'done', F1: 'done', F2: 'done' });
  expect(p.onBase('ROADMAP.md')).toContain('- [x] F1: Cache it\n  - Done when: it is fast');
  const writers = p.calls().filter(({ role }) => role !== 'reviewer');
  expect(writers.map(({ task }) => task).toSorted()).toEqual(['F1', 'F2', 'T1']);
});

test('where the roadmap is JSON, an implementer writes the accepted task, and may do nothing else', async () => {
  const p = project({
    files: { 'prd.json': JSON.stringify({ userStories: [{ id: 'A', title: 'First', passes: false }] }) },
    config: { roadmap: ['prd.json'] },
    agents: {
      implementer: (a) => {
        a.write(`${a.task}.txt`);
        if (a.task === 'add-F1') a.replace('prd.json', ']', ',{"id":"B","title":"Log it","passes":false}]');
        return 'FOLLOW-UP: Log it\nRESULT: done';
      },
      fixer: (a) => a.fs.rmSync('add-F1.txt'),
    },
  });
  await p.toIdle();
  await p.run('accept', '1');
  await p.run('drain');
  await p.toIdle();
  expect(await p.states()).toEqual({ A: 'done', B: 'ready' });
  expect(p.calls('fixer')[0].prompt).toContain('only to add a task, but it edits add-F1.txt');
});
