import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { smallContext } from '../../src/harness/endpoints/ollama.ts';
import { tempDir, writeFiles } from '../support/temp.ts';
import { ask } from './ask.ts';
import { inTurns, startModelServer } from './model-server.ts';

const DONE = { text: 'RESULT: done' };
const writing = (path: string) => ({
  id: path,
  type: 'function',
  function: { name: 'write_file', arguments: JSON.stringify({ path, content: 'x' }) },
});

async function run(script: Parameters<typeof startModelServer>[0], cwd = tempDir()) {
  const { url, requests, close } = await startModelServer(script);
  onTestFinished(close);
  const reply = await ask({ kind: 'minimal', endpoint_url: `${url}/v1`, model: 'qwen3' }, { cwd });
  return { ...reply, files: readdirSync(cwd), sent: requests.at(-1).body.messages };
}

test("Gemini's calls have no index, and their thought signature goes back", async () => {
  const signed = { ...writing('a'), extra_content: { google: { thought_signature: 'c2ln' } } };
  const deltas = [{ tool_calls: [signed, writing('b')] }, { tool_calls: [writing('c')] }];
  const { status, files, sent } = await run(inTurns([{ deltas }, DONE]));
  expect([status, files]).toEqual(['answered', ['a', 'b', 'c']]);
  expect(sent[2]).toMatchObject({ tool_calls: [signed, writing('b'), writing('c')] });
});

test("DeepSeek's reasoning goes back with its calls, and is no part of the answer", async () => {
  const deltas = [
    { reasoning_content: 'I should ' },
    { reasoning_content: 'write.' },
    { tool_calls: [{ index: 0, ...writing('a') }] },
  ];
  const reply = await run(inTurns([{ deltas }, { deltas: [{ reasoning_content: 'So.' }, { content: DONE.text }] }]));
  expect([reply.text, reply.sent[2]]).toMatchObject([DONE.text, { reasoning_content: 'I should write.' }]);
});

const FULL = { status: 400, error: { message: "This model's maximum context length is 4096 tokens" } };

test.each([25_000, 6000])('a context of %i characters is trimmed until the work is done', async (room) => {
  const cwd = tempDir();
  writeFiles(cwd, { 'a.txt': '123456789\n'.repeat(1000) });
  let reads = 0;
  const reply = await run(({ body }) => {
    if (JSON.stringify(body.messages).length > room) return FULL;
    return reads++ < 5 ? { tool: 'read_file', input: { path: 'a.txt' } } : DONE;
  }, cwd);
  expect(reply).toMatchObject({ status: 'answered', ...DONE });
  expect(reply.sent.slice(1, 4)).toMatchObject([
    { content: expect.stringContaining('no longer fit') },
    { role: 'assistant' },
    { content: expect.stringContaining('123456789') },
  ]);
});

test('a context that the prompt alone fills costs the task nothing', async () => {
  expect(await run(() => FULL)).toMatchObject({ unavailable: { detail: expect.stringContaining('a larger one') } });
});

test.each([
  [{ models: [{ name: 'qwen3:latest', context_length: 4096 }] }, expect.stringContaining('only 4,096 tokens')],
  [{ models: [{ name: 'qwen3:latest' }] }, expect.stringContaining('OLLAMA_CONTEXT_LENGTH')],
  [{ models: [{ name: 'qwen3', context_length: 65_536 }] }, undefined],
  [{ error: 'this is not Ollama' }, undefined],
])('the warning for a server that says %j', async (loaded, warning) => {
  const server = createServer(({ url }, response) => response.end(url === '/api/ps' ? JSON.stringify(loaded) : ''));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const endpoint_url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  expect(await smallContext({ kind: 'minimal', endpoint_url, model: 'qwen3' })).toEqual(warning);
});

test('a step in which DeepSeek did not think goes back with empty reasoning', async () => {
  const step = (path: string, thought = {}) => ({ deltas: [{ ...thought, tool_calls: [writing(path)] }] });
  const { sent } = await run(inTurns([step('a', { reasoning_content: '' }), step('b'), DONE]));
  expect([sent[2], sent[4]]).toMatchObject([{ reasoning_content: '' }, { reasoning_content: '' }]);
});

test('reasoning that came under another name is not sent back as reasoning_content', async () => {
  const { sent } = await run(inTurns([{ deltas: [{ reasoning: 'So.' }, { tool_calls: [writing('a')] }] }, DONE]));
  expect(Object.keys(sent[2])).toEqual(['role', 'content', 'tool_calls']);
});

/** Against a server that answers its nth request with these very chunks. */
async function runRaw(chunks: (n: number) => object[]) {
  let requests = 0;
  const server = createServer((request, response) => {
    const frames = chunks(requests++).map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`);
    request.resume().on('end', () => response.end(frames.join('')));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const endpoint_url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const reply = await ask({ kind: 'minimal', endpoint_url, model: 'qwen3' }, { cwd: tempDir() });
  return { ...reply, requests };
}

const ANSWER = { choices: [{ delta: { content: DONE.text }, finish_reason: 'stop' }] };

test("the model is known though the first chunk leaves it empty, as Azure's does", async () => {
  const reply = await runRaw(() => [
    { model: '', choices: [] },
    { model: 'gpt-5', ...ANSWER },
  ]);
  expect(reply.run).toMatchObject({ model: 'gpt-5', lineage: 'openai' });
});

test.each([
  [[4096, 4096, 4096], { reason: "the reply ran into the model's token limit", requests: 4 }],
  [[1900, 1200, 1500], { status: 'answered', requests: 7 }],
])('replies that are cut at %j tokens tell a limit on replies from a full context', async (cuts, ending) => {
  const call = { choices: [{ delta: { tool_calls: [writing('a')] }, finish_reason: 'tool_calls' }] };
  const cut = (completion_tokens: number) => ({ choices: [{ finish_reason: 'length' }], usage: { completion_tokens } });
  const replies = [...cuts.flatMap((tokens) => [call, cut(tokens)]), ANSWER];
  expect(await runRaw((n) => [replies[n]])).toMatchObject(ending);
});
