import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { membersOf, newMarker } from '../../src/os/process/tree.ts';
import { tempDir, writeFiles } from '../support/temp.ts';
import { ask, type Asking } from './ask.ts';

afterEach(() => vi.unstubAllEnvs());

function run(script: string, harness: object = {}, request: Partial<Asking> = {}) {
  const cwd = request.cwd ?? tempDir();
  writeFiles(cwd, { 'agent.cjs': script });
  return ask({ kind: 'command', command: [process.execPath, 'agent.cjs'], ...harness }, { cwd, ...request });
}

const ECHO = 'process.stdin.pipe(process.stdout)';
const NOTICE = "You've hit your weekly limit · resets 1:22pm (UTC)";

test('a 300 KB prompt with quotes, % and & arrives whole, through a shim', async () => {
  const cwd = tempDir();
  const prompt = `${'"a" \'b\' %PATH% & $(c) é\n'.repeat(13_000)}`;
  writeFiles(cwd, {
    'shim.cmd': `@"${process.execPath}" agent.cjs\r\n`,
    'shim.sh': `"${process.execPath}" agent.cjs\n`,
  });
  const command = process.platform === 'win32' ? [join(cwd, 'shim.cmd')] : 'sh shim.sh';
  expect(await run(ECHO, { command }, { cwd, prompt })).toMatchObject({ status: 'answered', text: prompt });
});

test('the environment is minimal, plus what env lists, and secrets are masked', async () => {
  vi.stubEnv('GITHUB_TOKEN', 'not-for-agents');
  vi.stubEnv('ORCHESTRATOR_ADMIN_TOKEN', 'not-for-agents');
  vi.stubEnv('PGPASSWORD', 'made-up-password');
  vi.stubEnv('MY_API_KEY', 'made-up-secret');
  vi.stubEnv('ORCHESTRATOR_LOCK_GPU', 'held');
  const reply = await run('console.log(JSON.stringify(process.env))', {
    env: ['MY_API_KEY', 'PGPASSWORD', 'MODE=a=b'],
    model: 'qwen3',
  });

  const env = JSON.parse(reply.log);
  expect(env).toMatchObject({
    MY_API_KEY: '***',
    PGPASSWORD: '***',
    MODE: 'a=b',
    ORCHESTRATOR_LOCK_GPU: 'held',
    ORCHESTRATOR_MODEL: 'qwen3',
  });
  expect(env).not.toHaveProperty('GITHUB_TOKEN');
  expect(env).not.toHaveProperty('ORCHESTRATOR_ADMIN_TOKEN');
  expect(JSON.stringify(reply)).not.toContain('made-up-secret');
});

test.each([
  [
    'exit 75',
    'console.error("resting"); process.exit(75)',
    { unavailable: { subject: 'harness:main', detail: 'resting' } },
  ],
  ['only a limit notice', `console.log("${NOTICE}")`, { unavailable: { cause: 'limit' } }],
  [
    'a notice with its reset',
    'console.log("Claude AI usage limit reached|1800000000")',
    { unavailable: { until: 18e11 } },
  ],
  ['a quoted notice', `console.log("${NOTICE}\\nRESULT: done")`, { status: 'answered' }],
  ['a verdict about limits', 'console.log("VERDICT: BLOCK rate limit exceeded")', { status: 'answered' }],
  [
    'a crash',
    'console.error("rate limit test broke"); process.exit(3)',
    { unavailable: { cause: 'crash', detail: 'exited with code 3: rate limit test broke' } },
  ],
])('%s', async (_, script, expected) => {
  expect(await run(script)).toMatchObject(expected);
});

test.each([
  [{ command: ['no-such-agent'] }],
  [{ command: 'no-such-agent' }],
  [{ kind: 'claude', command: 'no-such-agent' }],
])('the missing program of %j is unavailable, and is named', async (harness) => {
  const unavailable = { detail: expect.stringContaining('no-such-agent') };
  expect(await run('', harness)).toMatchObject({ status: 'unavailable', unavailable });
});

test.each([
  ['Rate limit exceeded: the test sends 101 requests, so reset the counter.', 'answered'],
  ['Rate limit exceeded. Try again in an hour.', 'unavailable'],
  [NOTICE, 'unavailable'],
])('the diagnosis "%s" is %s', async (prompt, status) => {
  expect(await run(ECHO, {}, { role: 'diagnoser', prompt })).toMatchObject({ status });
});

test.each([
  ['claude', '', 'unknown'],
  ['claude', 'console.log("{}");', 'crash'],
  ['command', '', 'crash'],
])('a %s harness that dies after printing %j is unavailable: %s', async (kind, start, cause) => {
  expect(await run(`${start} console.error("unknown option"); process.exit(1)`, { kind })).toMatchObject({
    unavailable: { cause },
  });
});

test('shortening an error leaves no part of a secret', async () => {
  vi.stubEnv('MY_API_KEY', `made-up-${'secret'.repeat(60)}`);
  const reply = await run('console.error("bad", process.env.MY_API_KEY); process.exit(1)', { env: ['MY_API_KEY'] });
  expect(reply).toMatchObject({ unavailable: { cause: 'crash', detail: 'exited with code 1: bad ***' } });
});

test('a wrapper gets the command as its arguments', async () => {
  const reply = await run('console.log(process.argv.slice(2).join())', {
    wrapper: [process.execPath, 'agent.cjs'],
    command: ['a', 'b c'],
  });
  expect(reply).toMatchObject({ text: 'a,b c\n' });
});

test("an agent file is read from the owner's checkout, and starts the prompt", async () => {
  const [root, cwd] = [tempDir(), tempDir()];
  writeFiles(root, { 'coder.md': '---\r\ndescription: Use: always\r\nmodel: "qwen3"\r\n---\r\nBe brief.\r\n' });
  writeFiles(cwd, { 'coder.md': "The change's own copy" });
  const reply = await run(ECHO, { agent_file: 'coder.md' }, { root, cwd });
  expect(reply).toMatchObject({ text: 'Be brief.\n\nDo the task.\n' });
});

// Windows does not show another process's environment, which is how the survivors are counted.
test.skipIf(process.platform === 'win32').each([
  ['answers while its server holds the output open', 'console.log("RESULT: done")', 'answered'],
  [
    'falls silent and ignores SIGTERM',
    'process.on("SIGTERM", () => {}); console.log("hanging"); setInterval(() => {}, 1e3)',
    'failed',
  ],
])('an agent that %s leaves nothing running', async (_, script, status) => {
  const server = `require('child_process').spawn(process.execPath, ['-e', 'setInterval(() => {}, 1e3)'], { stdio: 'inherit', detached: true }).unref();`;
  const [marker, stop] = [newMarker(), new AbortController()];
  const log = (text: string) => text.includes('hanging') && stop.abort();
  expect(await run(server + script, {}, { env: { [marker]: '1' }, signal: stop.signal, log })).toMatchObject({
    status,
  });
  expect(membersOf({ marker, seen: [] })).toEqual([]);
});

test('stop_at ends a run that is under way, at no cost to the task', async () => {
  const budget = { stop_at: new Date(Date.now() + 300).toISOString() };
  expect(await run('setInterval(() => {}, 1e3)', {}, { budget })).toMatchObject({
    unavailable: { detail: 'budget.stop_at has passed' },
  });
});
