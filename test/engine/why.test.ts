import { expect, test } from 'vitest';
import { plan } from '../../src/engine/plan.ts';
import { causesIn, why } from '../../src/engine/explain/why.ts';
import { drafted, task, world } from '../support/world.ts';

test('the chain goes down to the cause, with its command, and names no task twice', () => {
  const w = world([
    task('T4', { dependsOn: ['T2', 'T3'] }),
    task('T2', { dependsOn: ['T1'] }),
    task('T3', { dependsOn: ['T1'] }),
  ]);
  drafted(w, 'T1').job({ kind: 'implement' }, { kind: 'blocked', reason: 'which port?' });
  const chain = why({ world: w, plan: plan(w) }, 'T4');
  expect(chain.map(({ depth, task }) => `${depth} ${task}`)).toEqual(['0 T4', '1 T2', '2 T1', '1 T3']);
  expect(chain[2]).toMatchObject({
    detail: 'the agent asks: which port?',
    command: expect.stringContaining('answer T1'),
  });
});

test('a pause is the cause at the end of a long chain', () => {
  const w = world(Array.from({ length: 2000 }, (_, n) => task(`T${n}`, { dependsOn: n > 0 ? [`T${n - 1}`] : [] })));
  w.ledger.mode = 'paused';
  expect(why({ world: w, plan: plan(w) }, 'T1999').at(-1)).toMatchObject({
    task: 'T0',
    command: 'orchestrator resume',
  });
});

test('direct prerequisites and root causes are told apart from the chain between them', () => {
  const chain = Array.from({ length: 200 }, (_, n) => task(`C${n}`, { dependsOn: n > 0 ? [`C${n - 1}`] : [] }));
  const w = world([task('END', { dependsOn: ['C199', 'C100', 'ASKS'] }), ...chain, task('ASKS')]);
  drafted(w, 'ASKS').job({ kind: 'implement' }, { kind: 'blocked', reason: 'which port?' });
  const view = { world: w, plan: plan(w) };
  expect(causesIn(view, why(view, 'END'))).toMatchObject({
    direct: [{ task: 'ASKS' }, { task: 'C199' }, { task: 'C100' }],
    roots: [{ task: 'C0' }],
    between: 197,
  });
});

test('a task is labelled as held long before the hold is what it waits for', () => {
  const w = world([task('T1'), task('T2', { dependsOn: ['T1'] })]);
  w.ledger.decisions.push({ task: 'T2', held: true, notes: [] });
  const view = { world: w, plan: plan(w) };
  expect(why(view, 'T2').map(({ state, held }) => [state, held])).toEqual([
    ['waiting', true],
    ['ready', undefined],
  ]);
});

test("a command that is taken from an action item comes with that item's words", () => {
  const w = world([task('T1', { status: 'done' })]);
  const item = { task: 'T1', message: 'Save what you want, then remove it', command: 'git branch -D orchestrator/T1' };
  const [reason] = why({ world: w, plan: { ...plan(w), actionItems: [item] } }, 'T1');
  expect(reason).toMatchObject({ advice: item.message, command: item.command });
});
