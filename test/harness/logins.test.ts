import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { configSchema } from '../../src/config/config.ts';
import type { RunnableHarness } from '../../src/config/agents/harnesses.ts';
import { environmentFor } from '../../src/harness/environment.ts';
import { secretsOf } from '../../src/harness/secrets.ts';
import { checkHarnesses } from '../../src/setup/doctor/agents.ts';
import type { DoctorContext } from '../../src/setup/doctor/check.ts';
import { tempDir, writeFiles } from '../support/temp.ts';
import { ask } from './ask.ts';

let home: string;
beforeEach(() => {
  for (const name of Object.keys(process.env))
    if (/^(ANTHROPIC|CLAUDE|CODEX|AWS|GOOGLE|CLOUD)/.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv('HOME', (home = tempDir()));
});
afterEach(() => vi.unstubAllEnvs());

function setUp(variables: Record<string, string>, files: Record<string, object> = {}) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  // As an editor on Windows may save them.
  for (const [path, data] of Object.entries(files)) writeFiles(home, { [path]: `\uFEFF${JSON.stringify(data)}` });
}

const configOf = (main: object) =>
  configSchema.parse({ roadmap: 'ROADMAP.md', harnesses: { main }, roles: { implementer: 'main' } });

/** The arguments that the program would get. */
async function argumentsOf(harness: object, role: 'reviewer' | 'implementer') {
  const command = [process.execPath, '-e', 'console.log(process.argv.join(" "))', '--'];
  return (await ask({ ...harness, command }, { cwd: tempDir(), role })).log;
}

const AWS = ['AWS_PROFILE', 'AWS_SECRET_ACCESS_KEY'];
const VERTEX = ['CLOUD_ML_REGION', 'GOOGLE_APPLICATION_CREDENTIALS'];

test.each([
  ['neither', {}, {}, [], []],
  ['Bedrock', { CLAUDE_CODE_USE_BEDROCK: '1' }, {}, [], ['CLAUDE_CODE_USE_BEDROCK', ...AWS]],
  ['Bedrock turned off', { CLAUDE_CODE_USE_BEDROCK: '0' }, {}, [], ['CLAUDE_CODE_USE_BEDROCK']],
  ['Bedrock in settings.json', {}, { '.claude/settings.json': { env: { CLAUDE_CODE_USE_BEDROCK: 1 } } }, [], AWS],
  ['Vertex in the config', {}, {}, ['CLAUDE_CODE_USE_VERTEX=true'], ['CLAUDE_CODE_USE_VERTEX', ...VERTEX]],
])("with %s, claude gets only that cloud's variables", (_name, variables, files, env, passed) => {
  setUp({ ...Object.fromEntries([...AWS, ...VERTEX].map((name) => [name, 'made-up'])), ...variables }, files);
  const names = Object.keys(environmentFor(configOf({ kind: 'claude', env }).harnesses.main as RunnableHarness, {}));
  expect(names.filter((name) => /^(CLAUDE|AWS|GOOGLE|CLOUD)/.test(name)).toSorted()).toEqual(passed.toSorted());
});

test("Bedrock's bearer token is masked", () => {
  setUp({ AWS_BEARER_TOKEN_BEDROCK: 'made-up-bearer' });
  expect(secretsOf(configOf({ kind: 'claude' }))).toContain('made-up-bearer');
});

test('a reading claude is given the settings that hold a login, wherever they are', async () => {
  setUp({ CLAUDE_CONFIG_DIR: join(home, 'work') }, { 'work/settings.json': { apiKeyHelper: 'key.sh' } });
  expect(await argumentsOf({ kind: 'claude' }, 'reviewer')).toContain(
    `--settings ${join(home, 'work/settings.json')} --safe-mode`,
  );
});

test.each([
  [{ kind: 'claude' }, '--allowedTools Bash,PowerShell\n'],
  [{ kind: 'claude', web: true, mcp: 'linear' }, '--allowedTools Bash,PowerShell,WebFetch,WebSearch,mcp__linear\n'],
  [{ kind: 'codex', web: true }, 'network_access=true'],
])('a writing %j gets %j', async (harness, flags) => {
  expect(await argumentsOf(harness, 'implementer')).toContain(flags);
});

const PLAN = { '.claude/.credentials.json': { claudeAiOauth: {} } };
const KEY = { ANTHROPIC_API_KEY: 'made-up' };

test.each([
  [{ kind: 'claude' }, KEY, PLAN, 'env: [ANTHROPIC_API_KEY=]'],
  [{ kind: 'claude' }, KEY, { '.claude.json': { oauthAccount: {} } }, 'ANTHROPIC_API_KEY will be billed'],
  [{ kind: 'claude' }, {}, { ...PLAN, '.claude/settings.json': { apiKeyHelper: 'x' } }, 'apiKeyHelper will be billed'],
  [{ kind: 'claude', env: 'ANTHROPIC_API_KEY=' }, KEY, PLAN, undefined],
  [{ kind: 'claude' }, KEY, {}, undefined],
  [{ kind: 'claude' }, {}, PLAN, undefined],
  [{ kind: 'codex' }, { CODEX_API_KEY: 'made-up' }, { '.codex/auth.json': { tokens: {} } }, 'not your ChatGPT plan'],
])('doctor on %j with %j and %j: %s', async (harness, variables, files, warning) => {
  setUp(variables, files);
  const findings = await checkHarnesses({ config: configOf(harness), calls: { agents: false } } as DoctorContext);
  const billing = findings.filter(({ check }) => check === 'billing main').map(({ message }) => message);
  expect(billing).toEqual(warning ? [expect.stringContaining(warning)] : []);
});
