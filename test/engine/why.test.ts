import { expect, test } from 'vitest';
import { plan } from '../../src/engine/plan.ts';
import { why } from '../../src/engine/explain/why.ts';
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
    command: expect.stringContaining('retry T1'),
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
