import { expect, test } from 'vitest';
import { agentsConfigIssues } from '../../src/config/agents/issues.ts';
import { inferLineage, lineageOf, sameModel } from '../../src/config/agents/lineage.ts';
import { configOf, HARNESSES } from '../engine/agents/support.ts';

const roles = (more: object) => ({ roles: { implementer: 'sonnet', reviewer: 'codex', ...more } });
const harnesses = (more: object) => ({ harnesses: { ...HARNESSES, ...more } });
const byModel = { review: { independence: 'model' } };
const outsider = { kind: 'external', token_env: 'OUTSIDER', lineage: 'meta' };

test.each([
  {},
  { ...roles({ reviewer: 'opus' }), ...byModel },
  roles({ implementer: ['codex', 'qwen'] }),
  harnesses({ outsider }),
])('%j is sound', (keys) => expect(agentsConfigIssues(configOf(keys))).toEqual([]));

test.each([
  [roles({ reviewer: 'opus' }), 'roles.reviewer', '"opus" and roles.implementer "sonnet" are both anthropic models.'],
  [roles({ fixer: 'codex' }), 'roles.reviewer', 'roles.fixer "codex" are both openai'],
  [{ ...roles({ reviewer: 'sonnet' }), ...byModel }, 'roles.reviewer', 'are the same model'],
  [{ ...harnesses({ codex: { kind: 'claude' } }), ...byModel }, 'roles.reviewer', 'may be the same anthropic model'],
  [roles({ reviewer: 'codxe' }), 'roles.reviewer', 'Did you mean "codex"?'],
  [roles({ critic: 'toString' }), 'roles.critic', 'is not a harness'],
  [{ ...harnesses({ outsider }), roles: { reviewer: 'codex' } }, 'roles.fixer', 'is missing'],
  [{ tiers: { high: 'big' } }, 'tiers.high', 'is not a harness'],
  [{ roles: { implementer: 'sonnet' } }, 'roles.reviewer', 'is missing'],
  [harnesses({ codex: { kind: 'codex', enabled: false } }), 'roles.reviewer', 'has no enabled harness'],
  [{ ...harnesses({ outsider }), ...roles({ planner: 'outsider' }) }, 'roles.planner', 'an external harness'],
  [harnesses({ mine: { kind: 'command', command: 'x' } }), 'harnesses.mine', 'State its lineage'],
  [
    harnesses({ m: { kind: 'minimal', endpoint_url: 'http://localhost', lineage: 'qwen' } }),
    'harnesses.m',
    'Set model',
  ],
])('%j is a fault at %s', (keys, path, message) => {
  expect(agentsConfigIssues(configOf(keys))).toEqual([
    { path: path.split('.'), message: expect.stringContaining(message) },
  ]);
});

test.each([
  { kind: 'claude', env: ['ANTHROPIC_API_KEY=sk-pasted'] },
  { kind: 'crewai', endpoint_url: 'http://localhost', auth_env_var: 'sk-pasted' },
  { kind: 'crewai', endpoint_url: 'http://me:sk-pasted@localhost' },
])('the secret in %j is refused, and not repeated', (pasted) => {
  expect(() => configOf(harnesses({ pasted }))).toThrow(/^(?!.*sk-pasted).*(secret|not its value)/s);
});

test.each([
  ['us.anthropic.claude-sonnet-4-5-v1:0', 'anthropic'],
  ['openrouter/qwen/qwen3-coder', 'qwen'],
  ['openai/gpt-oss:20b', 'openai'],
  ['o3-mini', 'openai'],
  ['deepseek-r1-distill-llama-70b', 'deepseek'],
  ['llama.cpp/mine', undefined],
  ['ollama/octopus', undefined],
])('%s is of the lineage %s', (model, lineage) => expect(inferLineage(model)).toBe(lineage));

test("a lineage that is stated as a model's name is that model's family", () => {
  expect(lineageOf({ kind: 'command', command: 'x', lineage: 'Claude' })).toBe('anthropic');
});

test.each([
  ['opus', 'claude-opus-4-5', true],
  ['sonnet[1m]', 'anthropic/claude-sonnet-4.5', true],
  ['claude-sonnet-4-5-20250929', 'claude-sonnet-4.5', true],
  ['gpt-5', 'gpt-5-mini', false],
])('%s and %s may be one model: %s', (one, other, same) => expect(sameModel(one, other)).toBe(same));
