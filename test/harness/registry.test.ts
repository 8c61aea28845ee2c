import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listHarnesses } from '../../src/harness/listing.ts';
import { emptyLedger } from '../../src/model/ledger.ts';
import { checkIndependence } from '../../src/setup/doctor/agents.ts';
import type { DoctorContext } from '../../src/setup/doctor/check.ts';
import { loadConfig } from '../../src/store/config/config-file.ts';
import { editHarnesses, type HarnessEdit } from '../../src/store/config/harness-edit.ts';
import { project } from '../support/project.ts';
import { tempDir, writeFiles } from '../support/temp.ts';
import { world } from '../support/world.ts';

const CONFIG = `# My config
roadmap: [ROADMAP.md]     # the plan
checks: [npm test]

harnesses:
  # The workhorse
  main:
    kind: claude
    model: sonnet # cheap enough
  second: {kind: codex}
  spare: { kind: opencode, model: ollama/qwen3 }
roles:
  implementer: [main, spare]   # in this order
  reviewer: second
tiers: { low: spare }
`;

function checkout(config = CONFIG) {
  const root = tempDir();
  writeFiles(root, { '.orchestrator/config.yaml': config });
  return { root, text: () => readFileSync(join(root, '.orchestrator/config.yaml'), 'utf8') };
}

test.each(['\n', '\r\n'])('edits change only their own lines, with the line end %j', async (end) => {
  const { root, text } = checkout(CONFIG.replaceAll('\n', end));
  await editHarnesses(root, [
    { verb: 'set', alias: 'main', keys: { model: 'opus' } },
    { verb: 'add', alias: 'third', keys: { kind: 'omp', model: 'a: #b', lineage: 'google' } },
    { verb: 'prefer', role: 'reviewer', alias: 'third' },
    { verb: 'remove', alias: 'spare' },
  ]);
  const expected = CONFIG.replace('sonnet', 'opus')
    .replace(/spare: .*/, 'third: { kind: omp, model: "a: #b", lineage: google }')
    .replace('[main, spare]  ', 'main')
    .replace('reviewer: second', 'reviewer: [ third, second ]')
    .replace('{ low: spare }', '{}');
  expect(text()).toBe(expected.replaceAll('\n', end));
});

test("a list's entries keep their comments, and the comment above a removed key stays", async () => {
  const { root, text } = checkout(`roadmap: ROADMAP.md
harnesses:
  main: { kind: claude }
  # old: { kind: omp }
  spare: { kind: claude, model: haiku }
  second: { kind: codex }
  third: { kind: claude, model: opus }
roles:
  implementer:
    - main # by day
    - spare
    # when all else fails
    - third # dear
  reviewer: second
`);
  await editHarnesses(root, [
    { verb: 'remove', alias: 'spare' },
    { verb: 'prefer', role: 'implementer', alias: 'third' },
  ]);
  expect(text()).toContain('  # old: { kind: omp }\n  second:');
  expect(text()).toContain('implementer:\n    # when all else fails\n    - third # dear\n    - main # by day\n');
});

const COMMENTED = `roadmap: ROADMAP.md
harnesses:
  main:
    kind: claude
    price: # 1
      # 2
      input: 3 # 3
      output: 15 # 4
    args: # 5
      - --one # 6
    # 7
  second: { kind: codex } # 8
  spare: # 9
    kind: omp # 10
    lineage: google
    enabled: false # 11
roles:
  implementer: main
  reviewer: second
  planner: # 12
    - main # 13
  critic: # 14
    - harness: spare # 15
      focus: security # 16
    - second # 17
`;

test.each<HarnessEdit[]>([
  [{ verb: 'set', alias: 'main', keys: { price: { input: 4, output: 15 } } }],
  [{ verb: 'set', alias: 'main', keys: { price: null, args: ['--two'] } }],
  [{ verb: 'set', alias: 'spare', keys: { enabled: null } }],
  [
    { verb: 'set', alias: 'second', keys: { model: 'gpt-5' } },
    { verb: 'route', role: 'planner', route: [] },
  ],
  [{ verb: 'route', role: 'critic', route: ['main', 'spare', 'second'] }],
  [{ verb: 'route', role: 'critic', route: ['main'] }],
  [{ verb: 'remove', alias: 'spare' }],
])('no comment is lost to %j', async (...edits) => {
  const { root, text } = checkout(COMMENTED);
  expect(await editHarnesses(root, edits)).toEqual({});
  expect(text()).not.toBe(COMMENTED);
  expect(text().match(/#.*/g).toSorted()).toEqual(COMMENTED.match(/#.*/g).toSorted());
});

test('one number of a price changes in place, and a critic that stays keeps its focus', async () => {
  const { root, text } = checkout(COMMENTED);
  await editHarnesses(root, [
    { verb: 'set', alias: 'main', keys: { price: { input: 4, output: 15 } } },
    { verb: 'route', role: 'critic', route: ['spare', 'second', 'main'] },
  ]);
  expect(text()).toContain('      input: 4 # 3\n      output: 15 # 4\n');
  expect(text()).toContain('      focus: security # 16\n    - second # 17\n    - main\n');
});

test('an escalation is routed like a role', async () => {
  const { root, text } = checkout(COMMENTED);
  expect(await editHarnesses(root, [{ verb: 'route', role: 'escalation', route: ['second'] }])).toEqual({});
  expect(text()).toContain('  escalation: second\n');
});

test('a harness is only ready if it will get its work', () => {
  vi.stubEnv('LONG', 'a-token-that-is-long');
  vi.stubEnv('SHORT', 'short');
  const bin = tempDir();
  for (const name of ['claude', 'codex', 'claude.cmd', 'codex.cmd'])
    writeFileSync(join(bin, name), '', { mode: 0o755 });
  vi.stubEnv('PATH', bin);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { config, ledger } = world([], {
    harnesses: {
      first: { kind: 'claude' },
      drafter: { kind: 'codex' },
      second: { kind: 'claude' },
      kin: { kind: 'external', token_env: 'LONG', lineage: 'anthropic' },
      curt: { kind: 'external', token_env: 'SHORT', lineage: 'xai' },
    },
    roles: { implementer: ['first', 'drafter'], reviewer: 'second' },
  });
  const states = listHarnesses(config, ledger, 0).map(({ state }) => state);
  expect(states).toEqual(['passed-over', 'ready', 'ready', 'passed-over', 'no-key']);
  expect(checkIndependence({ config } as DoctorContext).map(({ message }) => message)).toEqual([
    'second (anthropic) reviews drafter (openai)',
    expect.stringContaining('first: it is never the implementer'),
    expect.stringContaining('kin: it is never the implementer'),
  ]);

  const other = world([], {
    harnesses: {
      drafter: { kind: 'codex' },
      second: { kind: 'claude' },
      third: { kind: 'codex' },
      mender: { kind: 'claude' },
      absent: { kind: 'opencode', model: 'ollama/qwen3' },
      line: { kind: 'command', command: 'my-agent --quiet', lineage: 'meta' },
      script: { kind: 'command', command: 'cd tools && my-agent', lineage: 'meta' },
      keyless: { kind: 'claude', env: ['UNSET_API_KEY', 'UNSET_LEVEL'] },
    },
    roles: { implementer: 'drafter', reviewer: ['second', 'third'], fixer: 'mender' },
  });
  expect(listHarnesses(other.config, ledger, 0).slice(3)).toMatchObject([
    { state: 'passed-over', detail: expect.stringContaining('never the fixer') },
    { state: 'no-program', detail: expect.stringContaining('opencode') },
    { state: 'no-program', detail: expect.stringContaining('my-agent') },
    { state: 'ready' },
    { state: 'no-key', detail: 'UNSET_API_KEY is not set' },
  ]);
});

const FUSSY = `roadmap: [ROADMAP.md]
checks: [
  npm test,   # quick
  npm run lint
]


harnesses:   # all of them
  main: &usual  # the workhorse
    kind: claude
    model: sonnet     # cheap enough
# model: haiku
    args: [--verbose]
  spare:
    <<: *usual
  second:
    kind: command
    lineage: openai
    command: >
      node agent.mjs
      --quiet
roles: {implementer: main,   reviewer: second}  # for now
`;

test.each<[string, HarnessEdit, string, string]>([
  ['a new value', { verb: 'set', alias: 'main', keys: { model: 'opus' } }, 'sonnet    ', 'opus'],
  ['a new key', { verb: 'set', alias: 'second', keys: { model: 'x' } }, '--quiet\n', '--quiet\n    model: x\n'],
  ['a removal', { verb: 'set', alias: 'main', keys: { args: null } }, '    args: [--verbose]\n', ''],
  [
    'a value in braces',
    { verb: 'route', role: 'implementer', route: ['spare'] },
    'implementer: main',
    'implementer: spare',
  ],
  ['a merged key', { verb: 'set', alias: 'spare', keys: { model: null } }, '*usual\n', '*usual\n    model: null\n'],
])('%s leaves every other byte where it was', async (_, edit, from, to) => {
  const { root, text } = checkout(FUSSY);
  await editHarnesses(root, [edit]);
  expect(text()).toBe(FUSSY.replace(from, to));
});

test('a key that a merge key gives can be removed, and a harness that one gives is left to the owner', async () => {
  const { root } = checkout(FUSSY.replace('  second:\n', '  <<: { merged: { kind: codex } }\n  second:\n'));
  await editHarnesses(root, [{ verb: 'set', alias: 'spare', keys: { model: null } }]);
  expect((await loadConfig(root)).harnesses.spare.model).toBeUndefined();
  await expect(editHarnesses(root, [{ verb: 'set', alias: 'merged', keys: { model: 'x' } }])).rejects.toThrow(
    'merge key',
  );
});

test.each(['error', 'log'])('a failed test has the line that says why, from console.%s', async (stream) => {
  const script = `console.${stream}('Error: the account is suspended' + '\\n    at step (agent.js:1:1)'.repeat(9)); process.exit(1)`;
  const p = project();
  const broken = { kind: 'command', lineage: 'qwen', command: [process.execPath, '-e', script] };
  p.configure({ harnesses: { drafter: broken, second: p.harness('second', 'anthropic') } });
  const { stdout, stderr } = await p.run('harness', 'test', 'drafter');
  expect(stdout + stderr).toContain('the account is suspended');
});

test("a test has the env_file's variables, and a pass ends the cool-down", async () => {
  const p = project({
    config: { env_file: '.env' },
    files: { '.env': 'LOGIN=expired\n' },
    agents: { implementer: (a) => (a.env.LOGIN === 'renewed' ? 'OK' : process.exit(1)) },
  });
  const harnesses = { drafter: { ...p.harness('drafter', 'qwen'), env: ['LOGIN'] }, second: p.harness('second') };
  p.configure({ harnesses });
  const cooldown = {
    action: 'job',
    subject: 'harness:drafter',
    cause: 'login',
    detail: '401',
    at: 0,
    until: 2e12,
    count: 1,
  };
  writeFiles(p.state(), { 'ledger.json': JSON.stringify({ ...emptyLedger(), troubles: [cooldown] }) });
  expect((await p.run('harness', 'test', 'drafter')).code).toBe(1);
  expect(p.ledger().troubles).toHaveLength(1);
  writeFiles(p.root, { '.env': 'LOGIN=renewed\n' });
  expect((await p.run('harness', 'test', 'drafter')).code).toBe(0);
  expect(p.ledger().troubles).toEqual([]);
});

test('the comments of an empty section stay when it is filled', async () => {
  const { root, text } = checkout('roadmap: ROADMAP.md\nharnesses: # none yet\n  # a: { kind: omp }\nroles: # later\n');
  await editHarnesses(root, [
    { verb: 'add', alias: 'b', keys: { kind: 'codex' } },
    { verb: 'prefer', role: 'reviewer', alias: 'b' },
  ]);
  expect(text().match(/#.*/g)).toEqual(['# none yet', '# a: { kind: omp }', '# later']);
});

test.each<[HarnessEdit, string]>([
  [{ verb: 'remove', alias: 'second' }, 'roles.reviewer is missing'],
  [{ verb: 'remove', alias: 'secnd' }, 'Did you mean "second"?'],
  [{ verb: 'add', alias: 'main', keys: { kind: 'codex' } }, 'already a harness'],
  [{ verb: 'add', alias: 'x', keys: { kind: 'codx' } }, 'Did you mean "codex"?'],
  [{ verb: 'add', alias: '__proto__', keys: { kind: 'codex' } }, 'cannot name a harness'],
  [{ verb: 'set', alias: 'second', keys: { enabled: false } }, 'no enabled harness'],
  [{ verb: 'set', alias: 'main', keys: { agent_file: 'missing.md' } }, 'missing.md does not exist'],
  [{ verb: 'set', alias: 'main', keys: { modle: null } }, 'Did you mean "model"?'],
  [{ verb: 'route', role: 'fixer', route: ['second'] }, 'are both openai models'],
])('%j is refused, and changes nothing', async (edit, message) => {
  const { root, text } = checkout();
  await expect(editHarnesses(root, [edit])).rejects.toThrow(message);
  expect(text()).toBe(CONFIG);
});

test('a config with no harness is mended a step at a time, but never takes a secret', async () => {
  const { root, text } = checkout('roadmap: ROADMAP.md\nharnesses:\n');
  const add = (alias: string, keys: Record<string, unknown>, role: 'implementer' | 'reviewer') =>
    editHarnesses(root, [
      { verb: 'add', alias, keys },
      { verb: 'prefer', role, alias },
    ]);
  await expect(add('a', { kind: 'claude', env: ['MY_KEY=pasted'] }, 'implementer')).rejects.toThrow('secret');
  expect(await add('a', { kind: 'claude' }, 'implementer')).toEqual({
    problem: expect.stringContaining('roles.reviewer'),
  });
  expect(await add('b', { kind: 'codex' }, 'reviewer')).toEqual({});
  expect(text()).not.toContain('pasted');
});

test('edits made at once are all kept', async () => {
  const { root } = checkout();
  await Promise.all(
    ['a', 'b', 'c'].map((alias) => editHarnesses(root, [{ verb: 'add', alias, keys: { kind: 'codex' } }])),
  );
  expect(Object.keys((await loadConfig(root)).harnesses)).toHaveLength(6);
});

test("an agent file's model decides independence", async () => {
  const { root } = checkout(CONFIG.replace('{kind: codex}', '{ kind: opencode, agent_file: rev.md }'));
  writeFiles(root, { 'rev.md': '---\nmodel: google/gemini-3-pro\n---\nReview.' });
  expect((await loadConfig(root)).harnesses.second).toMatchObject({ model: 'google/gemini-3-pro' });
});

test('the command adds, routes, lists, tests and removes a harness, and shows no secret', async () => {
  const { run, json, git } = project({ env: { MY_API_KEY: 'made-up-secret' } });
  const broken = 'console.error("bad key " + process.env.MY_API_KEY); process.exit(1)';
  const flags = ['--kind', 'command', '--lineage', 'meta', '--env', 'MY_API_KEY', '--role', 'reviewer'];
  expect(await run('harness', 'add', 'third', ...flags, '--', process.execPath, '-e', broken)).toMatchObject({
    code: 0,
  });
  expect(await run('harness', 'set', 'second', '--disable')).toMatchObject({ code: 0 });
  expect((await json('harness', 'list')).harnesses).toMatchObject([
    { alias: 'drafter', state: 'ready' },
    { alias: 'second', state: 'disabled' },
    { alias: 'third', lineage: 'meta', roles: ['reviewer', 'diagnoser'] },
  ]);

  const tested = await run('harness', 'test');
  expect(tested.code).toBe(1);
  expect(tested.stdout).toMatch(
    /^drafter: answered in \d+ ms: as implementer it read a file, wrote one and ran a command\nthird: failed: exited with code 1: bad key \*\*\*$/,
  );
  expect(git('status', '--porcelain')).toBe('M .orchestrator/config.yaml');
  expect(await run('harness', 'remove', 'third')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Nothing was changed'),
  });
});
