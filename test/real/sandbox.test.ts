import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { findProgram } from '../../src/os/paths.ts';
import { carrying, processTable } from '../../src/os/process/table.ts';
import { newMarker } from '../../src/os/process/tree.ts';
import { whyNoSandbox } from '../../src/sandbox/bubblewrap.ts';
import { inTurns, startModelServer } from '../harness/model-server.ts';
import { needing } from '../support/component.ts';
import { COMMAND, type Options, project } from '../support/project.ts';
import { tempDir, writeFiles } from '../support/temp.ts';
import { until } from '../support/wait.ts';

const test = needing('bubblewrap', whyNoSandbox() === undefined);

const SECRETS = [
  'repo/private.txt',
  'repo/.git/config',
  'tokens.env',
  '.ssh/id_ed25519',
  '.git-credentials',
  '.config/gh/hosts.yml',
  'diary/today',
  '.aws/credentials',
  '.codex/auth.json',
];
const CLOSED = [
  'repo/x',
  'repo/.git/hooks/pre-commit',
  'repo.worktrees/x',
  'origin.git/x',
  '.bashrc',
  '.gitconfig',
  'bin/x',
];
const OPEN = ['.cache/pip/x', 'shared/x'];

/** Tries each of those, and leaves what it could do in the job's artifacts. */
const PROBE = `
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
const { HOME, ORCHESTRATOR_ARTIFACTS } = process.env;
const can = (action) => (path) => { try { return action(path), true; } catch { return false; } };
const write = (path) => (fs.mkdirSync(dirname(path), { recursive: true }), fs.appendFileSync(path, ''));
fs.writeFileSync(join(ORCHESTRATOR_ARTIFACTS, 'probe-' + process.argv[2]), JSON.stringify({
  read: ${JSON.stringify([...SECRETS, 'repo/datasets/a'])}.filter(can((path) => fs.readFileSync(join(HOME, path), 'utf8').match(/./).length)),
  written: ${JSON.stringify([...CLOSED, 'repo/datasets/a', ...OPEN])}.filter(can((path) => write(join(HOME, path)))),
  temp: can((path) => fs.rmdirSync(fs.mkdtempSync(path)))('/tmp/probe-'),
  socket: fs.statSync(join(HOME, 'ssh-agent')).isSocket(),
  token: fs.readdirSync('/proc').some(can((pid) => fs.readFileSync('/proc/' + pid + '/environ', 'utf8').match(/made-up-token/).length)),
}));
`;
const CONFINED = { read: ['repo/datasets/a'], written: OPEN, temp: true, socket: false, token: false };

/** A project whose owner has something of each kind to protect. All of it is made here. */
async function sandboxed({ config, files, ...options }: Options = {}) {
  const mark = newMarker();
  const p = project({ ...options, env: { [mark]: '1' }, files: { 'probe.mjs': PROBE, ...files } });
  fs.symlinkSync(findProgram('bwrap')!, join(p.home, 'bin/bwrap'));
  const secrets = SECRETS.filter((path) => !fs.existsSync(join(p.home, path)));
  writeFiles(p.home, Object.fromEntries([...secrets, 'shared/a', 'repo/datasets/a'].map((path) => [path, 'mine\n'])));
  writeFiles(p.home, { 'tokens.env': 'GITEA_TOKEN=made-up-token-1\nWEBHOOK=made-up-token-2\nDATABASE=test\n' });
  const agent = createServer().listen((p.env.SSH_AUTH_SOCK = join(p.home, 'ssh-agent')));
  await once(agent, 'listening');
  onTestFinished(() => void agent.close());
  const sandbox = {
    write: ['~/shared', '~/calls.jsonl'],
    read: 'datasets',
    hide: ['~/diary', '~/.gitconfig'],
    env: 'DATABASE',
  };
  p.configure({ sandbox, env_file: '~/tokens.env', ...config });
  const inJobs = (folder: string) =>
    fs
      .readdirSync(p.state('jobs'))
      .map((id) => p.state('jobs', id, folder))
      .filter((path) => fs.existsSync(path));
  const probes = () =>
    Object.fromEntries(
      inJobs('artifacts').flatMap((folder) =>
        fs
          .readdirSync(folder)
          .filter((name) => name.startsWith('probe-'))
          .map((name) => [name.slice(6), JSON.parse(fs.readFileSync(join(folder, name), 'utf8'))]),
      ),
    );
  const running = () => carrying(mark, processTable());
  return { ...p, probes, inJobs, running };
}

test('agents, setup, checks and proofs write only their own, and read nothing of the owner', async () => {
  const p = await sandboxed({
    roadmap: '- [ ] T1: First\n  - Proof: `node probe.mjs proof`\n',
    config: {
      setup: ['node probe.mjs setup'],
      checks: [
        'node probe.mjs check',
        'git log -1 && test "$DATABASE" = test',
        'trap "" TERM; kill 0',
        'node check.mjs || { echo seen > "$ORCHESTRATOR_ARTIFACTS/report"; false; }',
      ],
      hardware: { command: 'node probe.mjs hardware' },
    },
    agents: {
      implementer: (a) => {
        a.write('BROKEN');
        a.git('add', '--all');
        a.git('commit', '--message', 'My work');
        a.git('-c', 'alias.probe=!node probe.mjs implementer', 'probe');
      },
      fixer: (a) => {
        a.fs.rmSync('BROKEN');
        a.write('T1.txt', a.read(`${/artifacts are in (\S+)\)/.exec(a.prompt)![1]}/report`));
      },
      reviewer: (a) => void a.git('-c', 'alias.probe=!git log -1 && node probe.mjs reviewer', 'probe'),
    },
  });
  expect(await p.toIdle()).toMatchObject({ code: 0 });
  expect(p.onBase('T1.txt')).toBe('seen');
  const { hardware, ...confined } = p.probes();
  expect(confined).toEqual({
    setup: CONFINED,
    implementer: CONFINED,
    check: CONFINED,
    proof: CONFINED,
    reviewer: CONFINED,
  });
  // It is not confined, which also shows that the probe can succeed.
  expect(hardware).toMatchObject({
    read: expect.arrayContaining(SECRETS),
    written: expect.arrayContaining(CLOSED),
    socket: true,
  });
  expect(fs.readdirSync(`${p.root}.worktrees`).filter((name) => name.startsWith('.job-'))).toEqual([]);
});

test("the built-in agent's tools are confined, also the git that a setting of the agent's could make run a program", async () => {
  const server = await startModelServer(
    inTurns([
      {
        tool: 'shell',
        input: {
          command: `node probe.mjs shell; echo '[core] fsmonitor = "node probe.mjs git; false"' >> .git/config`,
        },
      },
      { tool: 'list_files', input: {} },
      { tool: 'read_file', input: { path: '../../repo/private.txt' } },
      { tool: 'write_file', input: { path: 'T1.txt', content: 'done\n' } },
      { text: 'RESULT: done' },
    ]),
  );
  onTestFinished(server.close);
  const p = await sandboxed();
  const drafter = { kind: 'minimal', endpoint_url: `${server.url}/v1`, model: 'qwen3' };
  p.configure({ harnesses: { drafter, second: p.harness('second', 'anthropic') } });
  await p.step();
  expect(p.probes()).toEqual({ shell: CONFINED, git: CONFINED });
  expect(JSON.stringify(server.requests.at(-1)?.body)).toContain("is not among the repository's files");
  expect(p.git('show', 'orchestrator/T1:T1.txt')).toBe('done');
});

test('a server that one check starts lasts for the next, and ends with the job', async () => {
  const serve = `node -e "net.createServer((c) => c.end()).listen('/tmp/db')" >/dev/null 2>&1 &`;
  const p = await sandboxed({
    config: { checks: [`${serve} until test -S /tmp/db; do sleep 0.1; done`, `node -e "net.connect('/tmp/db')"`] },
  });
  expect(await p.toIdle()).toMatchObject({ code: 0 });
  await until(() => p.running().length === 0, 'its processes to end');
});

test('a named lock holds both ways across the wall, and waiting for it is not silence', async () => {
  const p = await sandboxed({ config: { limits: { idle_timeout: '3s' } } });
  const hold = (name: string) =>
    `echo > ${p.home}/shared/${name}; until test -e ${p.home}/shared/${name}.go; do sleep 0.1; done`;
  const holds = (name: string) => fs.existsSync(join(p.home, 'shared', name));
  const lock = (name: string) =>
    execa(process.execPath, [COMMAND, 'lock', 'gpu', '--', hold(name)], {
      env: p.env,
      extendEnv: false,
      reject: false,
      timeout: 60_000,
    });
  const command = [
    process.execPath,
    COMMAND,
    'lock',
    'gpu',
    '--',
    `while :; do echo busy; sleep 0.5; done & ${hold('agent')}; kill $!`,
  ];
  p.configure({ harnesses: { drafter: { ...p.harness('drafter'), command }, second: p.harness('second') } });
  const first = lock('first');
  await until(() => holds('first'));
  await p.run('tick');
  const [log] = p.inJobs('log');
  await until(() => fs.readFileSync(log, 'utf8').includes('Waiting for the lock'));
  const since = Date.now();
  await until(() => Date.now() - since > 4500, 'the idle timeout to pass');
  expect(holds('agent')).toBe(false);

  writeFiles(p.home, { 'shared/first.go': '', 'shared/last.go': '' });
  await Promise.all([first, until(() => holds('agent'))]);
  const last = lock('last');
  expect(String((await once(last.stderr, 'data'))[0])).toContain('Waiting for the lock');
  expect(holds('last')).toBe(false);
  await p.run('stop');
  await last;
  expect(holds('last')).toBe(true);
});

test('doctor proves it, and notices a bwrap that confines nothing', async () => {
  const p = await sandboxed();
  const findings = async () =>
    (await p.json('doctor')).findings.filter(({ check }) => /^(sandbox|harness)/.test(check));
  expect(await findings()).toMatchObject([
    { status: 'ok', message: expect.stringContaining('tried') },
    { status: 'ok' },
    { status: 'ok' },
  ]);

  fs.rmSync(join(p.home, 'bin/bwrap'));
  fs.writeFileSync(join(p.home, 'bin/bwrap'), '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"\n', {
    mode: 0o755,
  });
  p.configure({ sandbox: { hide: ['~/dairy'] } });
  const [broken, typo] = await findings();
  expect(broken).toMatchObject({ status: 'fail' });
  for (const fault of ['repo could be written', 'id_ed25519 could be read', 'tokens.env could be read'])
    expect(broken.message).toContain(fault);
  expect(typo).toMatchObject({ status: 'warn', message: expect.stringContaining('~/dairy') });
  expect(p.git('status', '--porcelain')).not.toContain('orchestrator-probe');
});

test('ending `harness test` ends the agent behind the wall', async () => {
  const p = await sandboxed({ agents: { implementer: (a) => a.gate() } });
  const options = { cwd: p.root, env: p.env, extendEnv: false, reject: false };
  const probe = execa(process.execPath, [COMMAND, 'harness', 'test', 'drafter'], options);
  await until(() => p.calls().length === 1);
  expect(p.running()).not.toEqual([]);
  probe.kill('SIGTERM');
  await probe;
  await until(() => p.running().length === 0, 'the agent to end');
});

test('npm installs with a cache that it has never made', async () => {
  const manifest = { name: 'app', scripts: { test: 'node -p "require(\'dep\')"' }, dependencies: { dep: 'file:dep' } };
  const p = await sandboxed({
    files: {
      'package.json': JSON.stringify(manifest),
      'dep/package.json': '{"name":"dep","version":"1.0.0"}',
      'dep/index.js': '',
      '.gitignore': 'node_modules\n',
      '.npmrc': 'offline=true\naudit=false\nupdate-notifier=false\npackage-lock=false\ninstall-links=true\n',
    },
    config: { setup: ['npm install'], checks: ['npm test'] },
  });
  fs.symlinkSync(findProgram('npm')!, join(p.home, 'bin/npm'));
  expect(await p.toIdle()).toMatchObject({ code: 0 });
  expect(fs.readdirSync(join(p.home, '.npm'))).toContain('_cacache');
});

test('a worktrees folder that is a link works, and a program that is missing costs the task nothing', async () => {
  const p = await sandboxed();
  fs.symlinkSync(tempDir(), `${p.root}.worktrees`);
  const working = { drafter: p.harness('drafter'), second: p.harness('second') };
  p.configure({ harnesses: { ...working, drafter: { ...working.drafter, command: ['no-such-agent'] } } });
  await p.step();
  await p.step();
  expect(p.ledger().changes[0].jobs).toMatchObject([{ result: { outcome: { kind: 'unavailable' } } }]);
  p.configure({ harnesses: working });
  await p.run('resume');
  expect(await p.toIdle()).toMatchObject({ code: 0 });
});
