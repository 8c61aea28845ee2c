import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { tempDir, writeFiles } from '../support/temp.ts';
import { until } from '../support/wait.ts';
import { ask, type Asking } from './ask.ts';
import { inTurns, startModelServer, type Turn } from './model-server.ts';

afterEach(() => vi.unstubAllEnvs());

const call = (tool: string, input: object) => ({ tool, input });
const DONE = { text: 'RESULT: done' };

async function serve(turns: Turn[]) {
  const server = await startModelServer(inTurns(turns));
  onTestFinished(server.close);
  return { ...server, harness: { kind: 'minimal', endpoint_url: `${server.url}/v1`, model: 'qwen3' } };
}

async function run(turns: Turn[], request: Partial<Asking> = {}, keys: object = {}) {
  const { harness, requests } = await serve(turns);
  const reply = await ask({ ...harness, ...keys }, { cwd: tempDir(), ...request });
  const results = requests.at(-1)?.body.messages.filter(({ role }: { role: string }) => role === 'tool');
  return { ...reply, requests, results: results?.map(({ content }: { content: string }) => content) };
}

test('it lists, searches, reads, edits, writes and runs', async () => {
  const cwd = tempDir();
  execFileSync('git', ['init', '-q', cwd]);
  writeFiles(cwd, { 'a.js': 'const n = 1;\r\nconsole.log(n);\r\n' });
  const turns = [
    call('list_files', {}),
    call('search', { pattern: 'log\\(' }),
    call('read_file', { path: 'a.js', from_line: 2 }),
    call('edit_file', { path: 'a.js', old_text: '1;\nconsole', new_text: '42; // $&\nconsole' }),
    call('write_file', { path: 'new/b.txt', content: 'b' }),
    call('shell', { command: `"${process.execPath}" a.js` }),
    DONE,
  ];
  const reply = await run(turns, { cwd });

  expect(reply).toMatchObject({ status: 'answered', text: 'RESULT: done', run: { tokens: 770, model: 'qwen3' } });
  expect(reply.results).toEqual([
    'a.js\n',
    expect.stringContaining('a.js:2:console.log(n);'),
    'console.log(n);\r\n',
    'Wrote a.js.',
    'Wrote new/b.txt.',
    '42\n\n[exit code 0]',
  ]);
  expect(readFileSync(join(cwd, 'a.js'), 'utf8')).toBe('const n = 42; // $&\r\nconsole.log(n);\r\n');
  expect(reply.toolCalls).toHaveLength(3);
});

test('file tools stay in the worktree', async () => {
  const dir = tempDir();
  writeFiles(dir, { 'task/.git': 'gitdir: elsewhere', 'outside/private.txt': 'private' });
  symlinkSync(join(dir, 'outside'), join(dir, 'task/link'), 'junction');
  symlinkSync(join(dir, 'outside/missing'), join(dir, 'task/dangling'), 'junction');
  const paths = [
    '../outside/private.txt',
    join(dir, 'outside/private.txt'),
    'link/private.txt',
    'link/new/x',
    'dangling',
    '.git',
  ];
  const turns = paths.flatMap((path) => [call('read_file', { path }), call('write_file', { path, content: 'x' })]);
  const { results } = await run([...turns, DONE], { cwd: join(dir, 'task') });

  expect(results).toEqual(turns.map(() => expect.stringMatching(/^Error: /)));
  expect(readdirSync(join(dir, 'outside'))).toEqual(['private.txt']);
  expect(readFileSync(join(dir, 'outside/private.txt'), 'utf8')).toBe('private');
});

test('a reading role is offered no edit or shell, and cannot call them', async () => {
  const cwd = tempDir();
  const turns = [call('write_file', { path: 'x', content: 'x' }), call('shell', { command: 'echo x > x' }), DONE];
  const { requests } = await run(turns, { cwd, role: 'reviewer' });
  expect(requests[0]!.tools).toEqual(['read_file', 'list_files', 'search']);
  expect(readdirSync(cwd)).toEqual([]);
});

test('a wrong call is explained to the model, and a long file comes in parts', async () => {
  const cwd = tempDir();
  writeFiles(cwd, { 'a.txt': '123456789\n'.repeat(4000) });
  const turns = [
    call('read_file', {}),
    call('edit_file', { path: 'a.txt', old_text: '1', new_text: '' }),
    call('read_file', { path: 'a.txt' }),
  ];
  const { results } = await run([...turns, DONE], { cwd });
  expect(results).toEqual(
    ['at path', 'occurs 4000 times', 'from_line 3001'].map((text) => expect.stringContaining(text)),
  );
});

test('only the named key is sent, and what the tools find of it is masked', async () => {
  const cwd = tempDir();
  vi.stubEnv('OPENAI_API_KEY', 'for-someone-else');
  vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'X-Gateway: for-someone-else\nAuthorization: for-someone-else');
  vi.stubEnv('LOCAL_AUTH', 'made-up-secret');
  writeFiles(cwd, { '.env': 'KEY=made-up-secret' });
  const named = await run([call('read_file', { path: '.env' }), DONE], { cwd }, { auth_env_var: 'LOCAL_AUTH' });
  expect([named.requests[0]!.headers.authorization, named.results]).toEqual(['Bearer made-up-secret', ['KEY=***']]);
  expect(JSON.stringify((await run([DONE])).requests)).not.toContain('for-someone-else');
});

test.each([
  ['a 401', { status: 401 }, {}, { unavailable: { cause: 'login' } }, 1],
  [
    'a long limit',
    { status: 429, headers: { 'retry-after': '3600' } },
    {},
    { unavailable: { cause: 'limit', until: expect.any(Number) } },
    1,
  ],
  ['an outage', { status: 503, headers: { 'retry-after-ms': '1' } }, {}, { unavailable: { cause: 'outage' } }, 3],
  [
    'a request that is wrong',
    { status: 400, error: { message: 'bad tool: connect' } },
    {},
    { unavailable: { cause: 'outage' } },
    1,
  ],
  [
    'a model that no task could use',
    { status: 400, error: { message: 'a does not support tools' } },
    {},
    { unavailable: { cause: 'unknown' } },
    1,
  ],
  ['a refusal', { refuse: true }, {}, { reason: expect.stringContaining('refused twice') }, 2],
  ['a loop', call('read_file', { path: 'x' }), { max_steps: 4 }, { reason: 'no answer after 4 steps (max_steps)' }, 4],
  [
    'an unset key',
    DONE,
    { auth_env_var: 'UNSET_KEY' },
    { unavailable: { detail: 'the variable UNSET_KEY is not set' } },
    0,
  ],
])('%s', async (_, turn, keys, expected, requests) => {
  const reply = await run([turn], {}, keys);
  expect(reply).toMatchObject(expected);
  expect(reply.requests).toHaveLength(requests);
});

test('a server that is down is an outage', async () => {
  const { harness, close } = await serve([]);
  close();
  const unavailable = { cause: 'outage', detail: expect.stringContaining('ECONNREFUSED') };
  expect(await ask(harness, { cwd: tempDir() })).toMatchObject({ unavailable });
});

test('a server that goes away in mid-reply is an outage', async () => {
  const server = createServer((request, response) =>
    request.resume().on('end', () => response.write(': thinking\n\n', () => response.socket!.end())),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const endpoint_url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  expect(await run([], {}, { endpoint_url })).toMatchObject({ unavailable: { cause: 'outage' } });
});

test('a model that edited before the provider switched to another is named too', async () => {
  const { run: record } = await run([{ ...call('write_file', { path: 'x', content: 'x' }), model: 'gpt-5' }, DONE]);
  expect(record).toMatchObject({ model: 'qwen3', other_models: ['gpt-5'] });
});

test('a request that hangs is given up when the job ends', async () => {
  const { harness, requests } = await serve([{ hang: true }]);
  const stop = new AbortController();
  const reply = ask(harness, { cwd: tempDir(), signal: stop.signal });
  await until(() => requests.length > 0);
  stop.abort();
  expect(await reply).toMatchObject({ status: 'failed' });
});
