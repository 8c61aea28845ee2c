import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { tempDir } from '../support/temp.ts';
import { AG_UI_TOKEN, startAgUiServer } from './ag-ui-server.ts';
import { ask, type Asking } from './ask.ts';

afterEach(() => vi.unstubAllEnvs());

const say = (delta: string) => ({ type: 'TEXT_MESSAGE_CHUNK', messageId: `m-${delta}`, role: 'assistant', delta });
const call = (toolCallName: string, input: object) => ({
  type: 'TOOL_CALL_CHUNK',
  toolCallId: `c-${toolCallName}`,
  toolCallName,
  delta: JSON.stringify(input),
});
const FINISHED = { type: 'RUN_FINISHED' };
const HANG = {};

/** `runs[n]` is what the server sends in the nth run, after RUN_STARTED. */
async function run(runs: object[][], request: Partial<Asking> = {}, token = AG_UI_TOKEN) {
  const server = await startAgUiServer(async ({ threadId, runId }, send) => {
    for (const event of [{ type: 'RUN_STARTED' }, ...runs[server.inputs.length - 1]!]) {
      if (event === HANG) await new Promise(() => {});
      send('type' in event && /^RUN_(ST|FI)/.test(String(event.type)) ? { threadId, runId, ...event } : event);
    }
  });
  onTestFinished(server.close);
  vi.stubEnv('CREW_AUTH', token);
  const harness = { kind: 'crewai', endpoint_url: server.url, auth_env_var: 'CREW_AUTH' };
  return { ...(await ask(harness, { cwd: tempDir(), ...request })), inputs: server.inputs };
}

test('a BLOCK in an earlier message comes with the final text', async () => {
  const reply = await run([[say('VERDICT: BLOCK no'), say('1. It leaks.'), FINISHED]], { role: 'reviewer' });
  expect(reply).toMatchObject({ text: '1. It leaks.', before: 'VERDICT: BLOCK no' });
});

test('a remote agent does a task through tools that run here, beside its own', async () => {
  const cwd = tempDir();
  const ownTool = [
    call('web', {}),
    { type: 'TOOL_CALL_RESULT', messageId: 'r', toolCallId: 'c-web', content: 'found' },
  ];
  const usage = [{ model: 'gemini-3-pro', inputTokens: 100, outputTokens: 10 }];
  const reply = await run(
    [
      [...ownTool, call('write_file', { path: 'out.txt', content: 'hi' }), { ...FINISHED, usage }],
      [say('RESULT: done'), { ...FINISHED, usage }],
    ],
    { cwd },
  );

  expect(reply).toMatchObject({ text: 'RESULT: done', run: { tokens: 220, model: 'gemini-3-pro', lineage: 'google' } });
  expect(readFileSync(join(cwd, 'out.txt'), 'utf8')).toBe('hi');
  const [first, second] = reply.inputs;
  expect(second).toMatchObject({
    threadId: first!.threadId,
    forwardedProps: { orchestrator: { role: 'implementer', task: 'T1' } },
  });
  expect(second!.messages.filter(({ role }) => role === 'tool').map(({ content }) => content)).toEqual([
    'found',
    'Wrote out.txt.',
  ]);
});

test('a reviewer is offered only reading tools', async () => {
  const { inputs } = await run([[say('VERDICT: SIGN-OFF'), FINISHED]], { role: 'reviewer' });
  expect(inputs[0]!.tools.map(({ name }) => name)).toEqual(['read_file', 'list_files', 'search']);
});

test.each([
  [
    'ends without RUN_FINISHED',
    [say('RESULT: done')],
    { unavailable: { cause: 'outage', detail: 'the stream ended without RUN_FINISHED' } },
  ],
  [
    'ends in an error',
    [say('RESULT: done'), { type: 'RUN_ERROR', message: 'the crew broke' }],
    { unavailable: { cause: 'outage', detail: 'the crew broke' } },
  ],
  [
    'meets a limit',
    [{ type: 'RUN_ERROR', message: 'Slow down', code: 'rate_limit' }],
    { unavailable: { cause: 'limit' } },
  ],
  ['is cancelled', [say('RESULT: done'), { ...FINISHED, outcome: { type: 'cancelled' } }], { status: 'failed' }],
  ['says nothing', [FINISHED], { unavailable: { cause: 'crash', detail: 'ended without an answer' } }],
])('a run that %s is no answer', async (_, events, expected) => {
  expect(await run([events])).toMatchObject(expected);
});

test('a wrong token is an expired login', async () => {
  expect(await run([], {}, 'another-token')).toMatchObject({ unavailable: { cause: 'login' } });
});

test('a stream that hangs is given up when the job ends', async () => {
  const stop = new AbortController();
  expect(await run([[HANG]], { signal: stop.signal, log: () => stop.abort() })).toMatchObject({ status: 'failed' });
});
