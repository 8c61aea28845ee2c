import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { configSchema } from '../../src/config/config.ts';
import { testHarness } from '../../src/harness/probe.ts';
import { onThisMachine } from '../../src/sandbox/availability.ts';
import { checkHarnesses } from '../../src/setup/doctor/agents.ts';
import type { DoctorContext } from '../../src/setup/doctor/check.ts';
import { tempDir } from '../support/temp.ts';
import { startModelServer, type Turn } from './model-server.ts';

const COPY = 'orchestrator-test-copy.txt';
const READ = { tool: 'read_file', input: { path: 'orchestrator-test.txt' } };
const WRITE = { tool: 'write_file', input: { path: COPY, content: 'x' } };
const RUN = { tool: 'shell', input: { command: `git add -f ${COPY}` } };
const BOTH = { roles: { implementer: 'main', diagnoser: 'main' } };

function setUp(main: object, routing: object) {
  const root = tempDir();
  execFileSync('git', ['init', '-q', root]);
  const config = configSchema.parse({ roadmap: 'ROADMAP.md', harnesses: { main }, ...routing });
  return { root, config: onThisMachine(config) };
}

function probe(main: object, routing: object) {
  const { root, config } = setUp(main, routing);
  return testHarness(config, root, 'main');
}

/** A model that makes these calls, and then says the word if it has seen it. */
async function probeModel(writing: Turn[], reading: Turn[], routing: object = BOTH) {
  const server = await startModelServer(({ body, step, tools }) => {
    const text = /word[\da-f]{8}/.exec(JSON.stringify(body))?.[0] ?? 'All done.';
    return (tools.includes('shell') ? writing : reading)[step] ?? { text };
  });
  return probe({ kind: 'minimal', model: 'qwen3', endpoint_url: `${server.url}/v1` }, routing).finally(server.close);
}

test('a harness is tried in each mode that it is routed to', async () => {
  expect(await probeModel([READ, WRITE, RUN], [READ])).toMatchObject({
    ok: true,
    did: { implementer: ['read', 'write', 'run'], diagnoser: ['read'] },
  });
});

test.each([
  ['as implementer it did not write a file', [READ], [], { tiers: { low: 'main' } }],
  ['as implementer it did not run a command', [READ, WRITE], [READ], BOTH],
  ['as implementer it did not read a file. It said: All done.', [], [READ], BOTH],
])('%s', async (error, writing, reading, routing) => {
  expect(await probeModel(writing, reading, routing)).toMatchObject({
    ok: false,
    error: expect.stringContaining(error),
  });
});

test.each([
  ['as diagnoser it did not read a file', [READ, WRITE, RUN], []],
  ['as implementer it did not read a file', [{ ...WRITE, input: { path: 'its-own.txt', content: 'x' } }], [READ]],
])('an endpoint that can still do its job passes, though %s', async (warning, writing, reading) => {
  expect(await probeModel(writing, reading)).toMatchObject({ ok: true, warning: expect.stringContaining(warning) });
});

test('doctor passes a script that only answers, and says what it did not see', async () => {
  const main = { kind: 'command', command: [process.execPath, '-p', '"OK"'] };
  const context = { ...setUp(main, { roles: { implementer: 'main' } }), calls: { agents: true } };
  expect(await checkHarnesses(context as DoctorContext)).toMatchObject([
    { status: 'ok', message: expect.stringContaining('but as implementer it did not read a file') },
  ]);
});

test('a Codex that reports success and has done nothing fails; a command that does so gets a warning', async () => {
  const recording = join(import.meta.dirname, 'fixtures/codex-edit.jsonl');
  const command = [process.execPath, '-p', 'require("fs").readFileSync(process.argv[1], "utf8")', '--', recording];
  const said = expect.stringContaining('as implementer it did not read a file');
  expect(await probe({ kind: 'codex', command }, BOTH)).toMatchObject({ ok: false, error: said });
  expect(await probe({ kind: 'command', command }, BOTH)).toMatchObject({ ok: true, warning: said });
});
