import { expect, test } from 'vitest';
import { allowanceItems } from '../../../src/engine/agents/action-items.ts';
import { coolingDown } from '../../../src/engine/troubles.ts';
import { ledgerSchema } from '../../../src/model/ledger.ts';
import { HOUR, MINUTE } from '../../../src/model/time.ts';
import { agent, DONE, NOW, scene, unavailable } from './support.ts';

const sonnet = agent('implementer', 'sonnet');

test('a cool-down doubles from a minute to an hour, and five strikes need the owner', () => {
  const { context, start, end } = scene();
  const seen = Array.from({ length: 8 }, () => {
    end(start(sonnet), unavailable('sonnet'));
    const { until } = coolingDown(context.ledger, 'harness:sonnet', context.now)!;
    const step = [(until - context.now) / MINUTE, allowanceItems(context)[0]?.stuck];
    context.now = until;
    return step;
  });
  expect(seen.map(([minutes]) => minutes)).toEqual([1, 2, 4, 8, 16, 32, 60, 60]);
  expect(seen.map(([, stuck]) => stuck).slice(0, 5)).toEqual([undefined, undefined, false, false, true]);
});

test.each([
  [NOW + 50 * HOUR, NOW + 50 * HOUR],
  [NOW - HOUR, NOW + 1000 + MINUTE],
  [NOW * 1000, NOW + 1000 + MINUTE],
])('a stated reset of %d pauses until %d', (stated, until) => {
  const { assign, start, end } = scene();
  end(start(sonnet), unavailable('sonnet', { until: stated }));
  expect(assign()).toMatchObject({ reason: 'cooldown', until });
});

test('an expired login is one strike for its wave, blocks no task, and is one action item', () => {
  const { assign, context, start, end } = scene();
  for (const job of [start(sonnet), start(sonnet), start(sonnet)]) end(job, unavailable('sonnet', { cause: 'login' }));

  expect(context.ledger.troubles).toMatchObject([{ count: 1 }]);
  expect(assign()).not.toHaveProperty('remedy');
  expect(allowanceItems(context)).toEqual([
    {
      message: 'The harness sonnet needs a new login: Limit reached. It is tried again at 2027-01-06 12:01.',
      remedy: { verb: 'harness test', alias: 'sonnet' },
      stuck: true,
    },
  ]);
});

test('after a cool-down one job probes, and its answer lets the others go', () => {
  const { assign, context, start, end } = scene();
  end(start(sonnet), unavailable('sonnet'));
  context.now += MINUTE;
  expect(assign()).toEqual(['sonnet']);
  const probe = start(sonnet);
  expect(assign()).toMatchObject({ reason: 'cooldown' });
  end(probe, DONE);
  start(sonnet);
  expect(assign()).toEqual(['sonnet']);
});

test('a job from before the limit does not lift it', () => {
  const { assign, start, end } = scene();
  const earlier = start(sonnet);
  end(start(sonnet), unavailable('sonnet'));
  end(earlier, DONE);
  expect(assign()).toMatchObject({ reason: 'cooldown' });
});

test('a crash is tried again at once twice, and the third is a pause and an action item', () => {
  const { assign, context, start, end } = scene();
  const crash = () => end(start(sonnet), unavailable('sonnet', { cause: 'crash', detail: 'unknown option' }));
  crash();
  crash();
  expect([assign(), allowanceItems(context)]).toEqual([['sonnet'], []]);
  crash();
  expect(assign()).toMatchObject({ reason: 'cooldown', until: context.now + MINUTE });
  expect(allowanceItems(context)).toMatchObject([{ message: expect.stringContaining('(3 tries): unknown option') }]);
  expect(ledgerSchema.parse(context.ledger)).toEqual(context.ledger);
});

test('the rig is back once it measures, and a runner once a job has run on it', () => {
  const { context, start, end } = scene();
  const subjects = () => context.ledger.troubles.map(({ subject }) => subject);
  const onRack = () => Object.assign(start(), { runner: 'rack' });
  end(start(), unavailable('hardware'));
  end(onRack(), unavailable('runner:rack'));
  end(onRack(), { kind: 'lost' });
  expect(subjects()).toEqual(['hardware', 'runner:rack']);
  end(onRack(), DONE);
  expect(subjects()).toEqual(['hardware']);
  end(start(), { kind: 'measured', pass: false, numbers: '', artifacts: '' });
  expect(subjects()).toEqual([]);
});
