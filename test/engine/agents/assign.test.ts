import { expect, test } from 'vitest';
import { agentsConfigIssues } from '../../../src/config/agents/issues.ts';
import { signOffCounts } from '../../../src/engine/agents/independence.ts';
import type { Outcome } from '../../../src/model/job.ts';
import { agent, DONE, HARNESSES, scene, unavailable } from './support.ts';

const SIGNED: Outcome = { kind: 'reviewed', signedOff: true, reason: '' };

test('fixer and rebaser default to the implementer, and the diagnoser to the reviewer', () => {
  const { assign } = scene();
  expect([assign('implement'), assign('review'), assign('rebase'), assign('fix')]).toEqual([
    ['sonnet'],
    ['codex'],
    ['sonnet'],
    ['codex', 'sonnet'],
  ]);
});

test('a planner goes before the implementer, and critics before the reviewer', () => {
  const critic = ['qwen', { harness: 'sonnet', focus: 'scalability' }];
  const { assign } = scene({ roles: { planner: 'opus', implementer: 'sonnet', reviewer: 'codex', critic } });
  expect(assign('implement')).toEqual(['opus', 'sonnet']);
  expect(assign('review')).toEqual(['qwen:general', 'sonnet:scalability', 'codex']);
});

test('an unmapped role goes to the harness named minimal, which does not plan unasked', () => {
  const minimal = { kind: 'minimal', endpoint_url: 'http://localhost:11434/v1', model: 'qwen3' };
  expect(scene({ harnesses: { ...HARNESSES, minimal }, roles: { reviewer: 'codex' } }).assign()).toEqual(['minimal']);
});

test('a disabled harness is passed over', () => {
  const harnesses = { ...HARNESSES, sonnet: { ...HARNESSES.sonnet, enabled: false } };
  expect(scene({ harnesses, roles: { implementer: ['sonnet', 'qwen'], reviewer: 'codex' } }).assign()).toEqual([
    'qwen',
  ]);
});

test.each([
  [{ modelTier: 'High' }, 'opus'],
  [{ role: 'qwen' }, 'qwen'],
  [{ recommendedModel: 'claude-opus-4-5' }, 'opus'],
  [{ recommendedModel: 'qwen', modelTier: 'high' }, 'qwen'],
  [{ recommendedModel: 'unheard-of', modelTier: 'high' }, 'opus'],
  [{ modelTier: 'constructor' }, 'sonnet'],
  // It would leave no reviewer.
  [{ recommendedModel: 'codex' }, 'sonnet'],
  [{ recommendedModel: 'outsider' }, 'sonnet'],
])('a task with %j goes to %s', (task, alias) => {
  const harnesses = { ...HARNESSES, outsider: { kind: 'external', token_env: 'OUTSIDER', lineage: 'meta' } };
  expect(scene({ harnesses, tiers: { high: 'opus' } }).assign('implement', task)).toEqual([alias]);
});

test('a limit moves work to a fallback only if a reviewer remains', () => {
  for (const [fallback, expected] of [
    ['qwen', ['qwen']],
    ['codex', expect.objectContaining({ reason: 'cooldown' })],
  ]) {
    const { assign, start, end } = scene({ roles: { implementer: ['sonnet', fallback], reviewer: 'codex' } });
    end(start(agent('implementer', 'sonnet')), unavailable('sonnet'));
    expect(assign()).toEqual(expected);
  }
});

test.each([
  [true, 'codex'],
  [false, 'opus'],
])('when an agent that was cut off had edited: %s, the reviewer is %s', (edited, reviewer) => {
  const { assign, start, end } = scene({ roles: { implementer: ['sonnet', 'qwen'], reviewer: ['opus', 'codex'] } });
  end(start(agent('implementer', 'sonnet')), unavailable('sonnet', {}, edited));
  end(start(agent('implementer', 'qwen')), DONE);
  expect(assign('review')).toEqual([reviewer]);
});

test('the model that really wrote counts, and with no reviewer left the owner is needed', () => {
  const { assign, start, end } = scene();
  end(start(agent('implementer', 'sonnet')), DONE, { model: 'gpt-5', lineage: 'openai' });
  expect(assign('review')).toMatchObject({ reason: 'no-harness', remedy: { verb: 'retry', task: 'T1' } });
});

test('whoever drafted an adopted pull request, and an outside agent, count as editors', () => {
  const { assign, change, start, end } = scene({
    roles: { implementer: 'sonnet', reviewer: ['codex', 'qwen', 'opus'] },
  });
  change.adopted = { branch: 'theirs', lineage: 'OpenAI' };
  end(start({ role: 'implementer', alias: 'outsider', lineage: 'qwen' }), DONE);
  expect(assign('review')).toEqual(['opus']);
});

test("a sign-off from the author's own model does not count, and the next reviewer is asked", () => {
  const roles = { implementer: 'sonnet', reviewer: ['opus', 'codex'] };
  const { assign, change, context, start, end } = scene({ roles, review: { independence: 'model' } });
  end(start(agent('implementer', 'sonnet')), DONE);
  const honest = end(start(agent('reviewer', 'opus')), SIGNED, { model: 'claude-opus-4-5' });
  expect(assign('review')).toEqual(['opus']);
  const rerouted = end(start(agent('reviewer', 'opus')), SIGNED, { model: 'claude-sonnet-4-5-20250929' });

  expect([honest, rerouted].map((job) => signOffCounts(job, change, context.config))).toEqual([true, false]);
  expect(assign('review')).toEqual(['codex']);
});

test('a critic that was unavailable is left out of the next review', () => {
  const { assign, start, end } = scene({ roles: { implementer: 'sonnet', reviewer: 'codex', critic: 'qwen' } });
  end(start(agent('critic', 'qwen')), SIGNED, {
    unavailable: { subject: 'harness:qwen', cause: 'outage', detail: 'down' },
  });
  expect(assign('review')).toEqual(['codex']);
});

test('with no implementer, tasks wait for an outside harness, and the fixer also rebases', () => {
  const harnesses = { ...HARNESSES, outsider: { kind: 'external', token_env: 'OUTSIDER', lineage: 'meta' } };
  const { assign, context } = scene({ harnesses, roles: { reviewer: 'codex', fixer: 'qwen' } });
  expect(agentsConfigIssues(context.config)).toEqual([]);
  expect(assign()).toEqual({ reason: 'no-harness', detail: 'waiting for an outside harness to claim it' });
  expect(assign('rebase')).toEqual(['qwen']);
});

test('a harness whose runner is unavailable is passed over', () => {
  const { assign, context, start, end } = scene({ roles: { implementer: ['qwen', 'sonnet'], reviewer: 'codex' } });
  context.config.harnesses.qwen!.runner = 'rack';
  end(start(agent('implementer', 'qwen')), unavailable('runner:rack'), { failed: true, ms: 1 });
  expect([assign(), context.ledger.troubles.map(({ subject }) => subject)]).toEqual([['sonnet'], ['runner:rack']]);
});

test("a subagent's model counts as an editor", () => {
  const roles = { implementer: 'sonnet', reviewer: ['opus', 'codex'] };
  const { assign, start, end } = scene({ roles, review: { independence: 'model' } });
  end(start(agent('implementer', 'sonnet')), DONE, { other_models: ['claude-opus-4-5'] });
  expect(assign('review')).toEqual(['codex']);
});

test('one model under two lineages does not review itself', () => {
  const harnesses = { ...HARNESSES, twin: { ...HARNESSES.qwen, lineage: 'alibaba' } };
  const { context } = scene({ harnesses, roles: { implementer: 'qwen', reviewer: 'twin' } });
  expect(agentsConfigIssues(context.config)).toMatchObject([{ message: expect.stringContaining('the same model') }]);
});
