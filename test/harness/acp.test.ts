import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { harnessSchema } from '../../src/config/agents/harnesses.ts';
import { lineageOf } from '../../src/config/agents/lineage.ts';
import { endingOfError, endingOfTurn } from '../../src/harness/acp/endings.ts';
import { MINUTE } from '../../src/model/time.ts';
import { tempDir, writeFiles } from '../support/temp.ts';
import { ask } from './ask.ts';

afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

/** Runs the scripted agent under a program's `name`. */
async function play(script: object, { name = 'agent', ...harness }: Record<string, unknown> = {}, asking = {}) {
  const folder = tempDir();
  const [program, file] = [join(folder, `${String(name)}.mjs`), join(folder, 'script.json')];
  copyFileSync(join(import.meta.dirname, 'acp-agent.mjs'), program);
  writeFiles(folder, { 'script.json': JSON.stringify(script) });
  const command = [process.execPath, program, file];
  const reply = await ask({ kind: 'acp', command, ...harness }, { cwd: tempDir(), ...asking });
  const [start, ...heard] = readFileSync(`${file}.heard`, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const sent = (method: string) => heard.filter((one) => one.method === method).map(({ params }) => params);
  const permits = heard.flatMap(({ id, result }) => (result ? `${id}: ${result.outcome.optionId}` : []));
  return { ...reply, ...start, sent, permits };
}

const modes = (...ids: string[]) => ({ currentModeId: ids[0], availableModes: ids.map((id) => ({ id, name: id })) });
const models = (...ids: string[]) => {
  const options = ids.map((value) => ({ value, name: value }));
  return { configOptions: [{ id: 'm', name: 'M', category: 'model', type: 'select', currentValue: ids[0], options }] };
};

test('a writer may do all but fetch, goes on after a denial, and answers with its last message', async () => {
  const cost = (amount: number) => ({
    update: { sessionUpdate: 'usage_update', used: 9, size: 99, cost: { amount, currency: 'USD' } },
  });
  const total = (inputTokens: number) => ({
    result: { stopReason: 'end_turn', usage: { inputTokens, outputTokens: 5 } },
  });
  const reply = await play({
    session: { modes: modes('auto', 'default', 'plan') },
    turns: [
      ['First I look.', { ask: 'edit' }, { ask: 'execute' }, cost(1), { ask: 'fetch' }, total(100)],
      ['Info: a remark of the program', 'RESULT', ': done', cost(3), total(300)],
    ],
  });
  expect(reply).toMatchObject({
    status: 'answered',
    text: 'RESULT: done',
    before: 'First I look.',
    permits: ['edit: allow_once', 'execute: allow_once', 'fetch: reject_once'],
    run: { denied: ['fetch'], usd: 3, tokens: 305 },
  });
  expect(reply.sent('session/set_mode')).toMatchObject([{ modeId: 'default' }]);
  expect(reply.log).toMatch(/A banner[^]*> execute to execute\n[^]*Denied: fetch to fetch/);
});

test('with web, a writer may fetch', async () => {
  const reply = await play({ turns: [[{ ask: 'fetch' }, 'RESULT: done']] }, { web: true });
  expect(reply.permits).toEqual(['fetch: allow_once']);
});

test("a reader gets the reading mode, may only read, and finds none of the change's settings", async () => {
  const cwd = tempDir();
  writeFiles(cwd, { '.unheard-of/hooks.json': '', 'GEMINI.md': '', '.env': '', '.gitignore': '', 'a.txt': '' });
  const asks = ['read', 'edit', 'execute', 'switch_mode', 'fetch', 'other'].map((kind) => ({ ask: kind }));
  const reply = await play(
    { session: { modes: modes('https://x#agent', 'https://x#plan') }, turns: [[...asks, 'VERDICT: SIGN-OFF']] },
    { web: true },
    { cwd, role: 'reviewer' },
  );
  expect(reply.permits.filter((line: string) => line.includes('allow'))).toEqual(['read: allow_once']);
  expect(reply.sent('session/set_mode')).toMatchObject([{ modeId: 'https://x#plan' }]);
  expect(readdirSync(cwd).filter((name) => !name.includes('.off-'))).toEqual(['.gitignore', 'a.txt']);
  expect(reply.run.denied).toBeUndefined();
});

test('a reader is put in the mode ask rather than plan, in which Cursor would wait', async () => {
  const script = { session: { modes: modes('agent', 'plan', 'ask') }, turns: [['VERDICT: SIGN-OFF']] };
  expect((await play(script, {}, { role: 'reviewer' })).sent('session/set_mode')).toMatchObject([{ modeId: 'ask' }]);
});

test('an agent that only ever asks for what it may not have comes to an end', async () => {
  const reply = await play({ turns: Array.from({ length: 9 }, () => [{ ask: 'fetch' }]) });
  expect(reply).toMatchObject({ unavailable: { cause: 'crash', detail: 'ended without an answer' } });
  expect(reply.sent('session/prompt')).toHaveLength(6);
});

test('a model is chosen from those that it lists, and one that it lacks is never replaced by another', async () => {
  const script = { session: models('claude-sonnet-5', 'gpt-5.2', 'gpt-5-mini'), turns: [['OK']] };
  const [family, missing, unlisted, unnamed] = await Promise.all([
    play(script, { name: 'copilot', model: 'gpt' }),
    play(script, { model: 'grok-4' }),
    play({ turns: [['OK']] }, { name: 'copilot', model: 'gpt' }),
    play(script, { name: 'qwen' }),
  ]);
  expect(family.argv).toEqual(['--acp']);
  expect(family.sent('session/set_config_option')).toMatchObject([{ configId: 'm', value: 'gpt-5.2' }]);
  expect(family.run).toMatchObject({ model: 'gpt-5.2', lineage: 'openai' });
  expect(missing.unavailable.detail).toMatch(/no model "grok-4".*gpt-5-mini/);
  expect(unlisted.unavailable.detail).toContain('Set model to a full name');
  expect([missing, unlisted].flatMap(({ sent }) => sent('session/prompt'))).toEqual([]);
  expect(unnamed.run).toMatchObject({ model: 'claude-sonnet-5', lineage: 'anthropic' });
});

test("a known program gets its own key and its model, and no other's key or the forge's token", async () => {
  for (const name of ['GEMINI_API_KEY', 'OPENAI_API_KEY', 'GH_TOKEN']) vi.stubEnv(name, 'made-up');
  const { argv, env } = await play({ turns: [['OK']] }, { name: 'gemini', model: 'pro' });
  expect(argv).toEqual(['--acp', '--model', 'pro']);
  expect(Object.keys(env).filter((name) => /_(KEY|TOKEN)$/.test(name))).toEqual(['GEMINI_API_KEY']);
});

test.each([
  ['no login', { sessionError: { code: -32000, message: 'Sign in' } }, { unavailable: { cause: 'login' } }],
  ['a fault at the start', { sessionError: { code: -32603, message: 'Odd' } }, { unavailable: { cause: 'unknown' } }],
  [
    'a crash',
    { turns: [['VERDICT: BLOCK a bug', { exit: 3 }]] },
    { unavailable: { cause: 'crash', detail: 'exited with code 3' }, before: 'VERDICT: BLOCK a bug' },
  ],
  [
    'endless retries',
    {
      turns: [
        [...[1, 2, 3, 4].map((n) => ({ thought: `[Retry ${n}/10] {"code":503}. Retrying in 5s...` })), { hang: true }],
      ],
    },
    { unavailable: { cause: 'outage' } },
  ],
  [
    'a mode that cannot be set',
    { session: { modes: modes('auto', 'default') }, unknown: 'session/set_mode', turns: [['OK']] },
    { text: 'OK' },
  ],
  [
    'a retry that succeeds',
    { turns: [['Half an ans', 'Info: Request failed. Retrying...', 'RESULT: done']] },
    { text: 'RESULT: done' },
  ],
])('%s', async (_name, script, expected) => {
  expect(await play(script)).toMatchObject(expected);
});

test('a silent model is a limit, but a silent command is not', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const call = (status: string) => ({ update: { sessionUpdate: 'tool_call', toolCallId: 'c', title: 'make', status } });
  const outcomes = [];
  for (const status of ['completed', 'in_progress']) {
    const stop = new AbortController();
    let passed = false;
    const log = (text: string) => {
      if (passed || !text.includes('> other make')) return;
      passed = true;
      setImmediate(() => {
        vi.advanceTimersByTime(11 * MINUTE);
        if (status === 'in_progress') stop.abort();
      });
    };
    const reply = await play({ turns: [[call(status), { hang: true }]] }, {}, { log, signal: stop.signal });
    outcomes.push(reply.unavailable?.detail ?? reply.reason);
  }
  expect(outcomes).toEqual([expect.stringContaining('no word from its model for 10m'), 'was stopped']);
});

test.each([
  [['no-such-agent', '--acp'], 'not found'],
  [[process.execPath, '-e', ''], 'such as --acp'],
])('%j is unavailable', async (command, detail) => {
  const reply = await ask({ kind: 'acp', command }, { cwd: tempDir() });
  expect(reply).toMatchObject({
    unavailable: { cause: 'unknown', detail: expect.stringMatching(`${detail}|not recognized`) },
  });
});

test.each([
  [['Error: Authentication failed with provider at http://127.0.0.1:429/v1 (HTTP 401).'], { cause: 'login' }],
  [['Error: 429 slow down'], { cause: 'limit' }],
  [['Half an answer', 'Error: 503 gone'], { cause: 'outage' }],
  [['exceeded retry limit, last status: 429'], { cause: 'limit' }],
  [['Error: 400 too long'], { status: 'unavailable', cause: 'outage' }],
  [['Error: 400 the prompt is too long'], { status: 'failed' }],
  [['Error: 429 is not handled.\nVERDICT: BLOCK it retries for ever'], { status: 'answered' }],
  [['The test prints ', 'Error: rate limit'], { status: 'answered' }],
  [[], { status: 'unavailable', cause: 'crash' }],
])('end_turn after %j', (pieces, expected) => {
  expect(endingOfTurn('end_turn', pieces)).toMatchObject(expected);
});

test('no other stop reason is an answer', () => {
  const reasons = ['max_tokens', 'max_turn_requests', 'cancelled', 'refusal'] as const;
  const statuses = reasons.map((reason) => endingOfTurn(reason, ['VERDICT: SIGN-OFF']).status);
  expect(statuses).toEqual(['failed', 'failed', 'failed', 'refused']);
});

test.each([
  [{ code: 401, message: '{}' }, 'login'],
  [{ code: -32603, message: 'Internal error', data: { details: '401 no' } }, 'login'],
  [{ code: -32603, message: 'Internal error', data: { errorKind: 'rate_limit' } }, 'limit'],
])('the error %j', (error, cause) => {
  expect(endingOfError(error, true)).toMatchObject({ cause });
});

test.each([
  ['gemini --acp', ['gemini', '--acp'], 'google'],
  ['npx -y @qwen-code/qwen-code@latest --acp', ['npx', '-y', '@qwen-code/qwen-code@latest', '--acp'], 'qwen'],
  [String.raw`"C:\My Tools\Gemini.cmd" --acp`, [String.raw`C:\My Tools\Gemini.cmd`, '--acp'], 'google'],
  ['/home/claude/bin/copilot --acp', ['/home/claude/bin/copilot', '--acp'], undefined],
])('the command %s', (line, command, lineage) => {
  const harness = harnessSchema.parse({ kind: 'acp', command: line });
  expect([harness, lineageOf(harness)]).toEqual([{ kind: 'acp', command }, lineage]);
});
