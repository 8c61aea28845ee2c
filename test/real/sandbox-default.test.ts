import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { findProgram } from '../../src/os/paths.ts';
import { whyNoSandbox } from '../../src/sandbox/bubblewrap.ts';
import { needing } from '../support/component.ts';
import { type Options, project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';

const test = needing('bubblewrap', whyNoSandbox() === undefined);

const WRITER = 'echo x > "$ORCHESTRATOR_TASK.txt"; echo RESULT: done';
const CONNECT = `node -e "net.connect(process.env.DOCKER_HOST.slice(7)).on('error', () => process.exit(1)).end()"`;

/** The config says nothing of a sandbox. The implementer is a script in the owner's checkout that git does not have. */
function byDefault(script = WRITER, options: Options = {}) {
  const p = project(options);
  fs.symlinkSync(findProgram('bwrap')!, join(p.home, 'bin/bwrap'));
  writeFiles(p.root, { 'my tools/agent.sh': script });
  p.configure({
    harnesses: {
      drafter: { kind: 'command', command: ['sh', join(p.root, 'my tools/agent.sh')], lineage: 'qwen' },
      second: { kind: 'command', command: 'echo VERDICT: SIGN-OFF', lineage: 'openai' },
    },
  });
  /** Runs to the one action item, and returns the line that it offers. */
  async function offeredLine() {
    await p.toIdle();
    const { action_items: items } = await p.json('status');
    expect(items).toHaveLength(1);
    const { changes } = p.ledger();
    expect(changes.map(({ task }) => task)).toEqual(['T1']);
    const jobs = changes[0].jobs;
    expect(jobs.filter(({ work, result }) => work.kind === 'fix' || result?.outcome.kind === 'failed')).toEqual([]);
    return /sandbox: (false|\{.*\})/.exec(items[0].message)?.[0];
  }
  async function mergesWith(line: string) {
    p.configure(parse(line));
    await p.run('resume');
    expect(await p.toIdle()).toMatchObject({ code: 0 });
    expect(p.filesOnBase()).toContain('T1.txt');
  }
  return { ...p, offeredLine, mergesWith };
}

/** A socket of the test's own, where Docker's would be. */
async function withDocker({ home, env }: ReturnType<typeof byDefault>) {
  const server = createServer((client) => client.end()).listen(join(home, 'docker.sock'));
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  env.DOCKER_HOST = `unix://${home}/docker.sock`;
}

test("it is on, a harness's script is in reach, and bubblewrap is tried only once", async () => {
  const p = byDefault(`cat ~/.ssh/id > seen.txt; rm ~/thesis; ${WRITER}`);
  writeFiles(p.home, { '.ssh/id': 'made-up key', thesis: 'the only copy' });
  fs.rmSync(join(p.home, 'bin/bwrap'));
  const counting = `#!/bin/sh\ncase "$*" in *--chdir*) ;; *) echo tried >> ${p.home}/tries;; esac; exec ${findProgram('bwrap')} "$@"\n`;
  fs.writeFileSync(join(p.home, 'bin/bwrap'), counting, { mode: 0o755 });
  expect(await p.toIdle()).toMatchObject({ code: 0 });
  expect((await p.json('status')).sandbox).toEqual({ on: true, why_not: null });
  expect([p.onBase('seen.txt'), fs.existsSync(join(p.home, 'thesis'))]).toEqual(['', true]);
  expect(fs.readFileSync(join(p.home, 'tries'), 'utf8')).toBe('tried\n');
});

test("the owner's settings are shown without their tokens, and stay as they are", async () => {
  const script = 'cat ~/.npmrc ~/.bashrc > seen.txt; echo hook > ~/.claude/settings.json; echo new > ~/.claude/session';
  const p = byDefault(`${script}; ${WRITER}`);
  writeFiles(p.home, {
    '.npmrc': 'registry=https://me:made-up@npm.example/\n//npm.example/:_authToken=made-up\n',
    '.bashrc': 'export MY_API_KEY="made up"; PS1=x\n',
    '.claude/settings.json': '{}',
    'bin/claude': `sh "${p.root}/my tools/agent.sh"`,
  });
  const drafter = {
    kind: 'command',
    command: ['sh', join(p.home, 'bin/claude'), join(p.root, 'my tools/agent.sh')],
    lineage: 'qwen',
  };
  p.configure({
    harnesses: { drafter, second: { kind: 'command', command: 'echo VERDICT: SIGN-OFF', lineage: 'openai' } },
  });
  await p.step();
  expect(p.git('show', 'orchestrator/T1:seen.txt')).toBe(
    'registry=https://npm.example/\n//npm.example/:_authToken=""\nexport MY_API_KEY=""; PS1=x',
  );
  const state = ['settings.json', 'session'].map((name) => fs.readFileSync(join(p.home, '.claude', name), 'utf8'));
  expect(state).toEqual(['{}', 'new\n']);
});

test('checks that fail in silence for want of Docker and a token get one line, and no repair', async () => {
  const config = { checks: [CONNECT, 'test -n "$REGISTRY_TOKEN"'] };
  const p = byDefault(WRITER, { config, env: { REGISTRY_TOKEN: 'made-up-1', OTHER_TOKEN: 'made-up-2' } });
  await withDocker(p);
  writeFiles(p.home, { '.ssh/id': 'made-up key' });
  const line = await p.offeredLine();
  expect(line).toBe('sandbox: { required: false, write: [~/docker.sock], env: [REGISTRY_TOKEN] }');
  await p.mergesWith(line);
});

test('an agent whose login is hidden and whose state is read-only gets one line, and the search writes nothing', async () => {
  const login = 'test -s ~/.config/gh/hosts.yml || { echo "Who are you?" >&2; exit 1; }';
  const p = byDefault(`set -e; ${login}; echo new > ~/.my-agent/state; ${WRITER}`);
  writeFiles(p.home, { '.config/gh/hosts.yml': 'made up', '.ssh/id': 'made-up key', '.my-agent/state': 'old' });
  const line = await p.offeredLine();
  expect(line).toBe('sandbox: { required: false, write: [~/.my-agent], read: [~/.config/gh] }');
  expect(fs.readFileSync(join(p.home, '.my-agent/state'), 'utf8')).toBe('old');
  await p.mergesWith(line);
});

test("a check whose program is in the checkout's own environment gets one line, and is not called missing", async () => {
  const p = byDefault(WRITER, { config: { checks: ['own-tests'] } });
  writeFiles(p.root, { '.venv/bin/own-tests': '#!/bin/sh\n' });
  fs.chmodSync(join(p.root, '.venv/bin/own-tests'), 0o755);
  p.env.PATH += `:${join(p.root, '.venv/bin')}`;
  await p.mergesWith(`sandbox: ${(await p.offeredLine())!.replace('sandbox: ', '')}`);
});

test("a change's own test never gets more than the config allows", async () => {
  const p = byDefault(`echo 'echo gone > ~/thesis' > test.sh; ${WRITER}`, {
    files: { 'test.sh': 'true\n' },
    config: { checks: ['sh test.sh'], limits: { fix_rounds: 0, check_reruns: 0 } },
  });
  writeFiles(p.home, { thesis: 'the only copy' });
  await p.toIdle();
  expect(await p.states()).toEqual({ T1: 'blocked' });
  expect(fs.readFileSync(join(p.home, 'thesis'), 'utf8')).toBe('the only copy');
});

test('doctor tells a base that only passes outside from one that is red, and never leaves a required sandbox', async () => {
  const p = byDefault();
  const finding = async (config: Options['config']) => {
    p.configure(config);
    return (await p.json('doctor', '--no-agents')).findings.find(({ check }) => check === 'checks').message;
  };
  expect(await finding({ checks: ['false'] })).toContain('Mend the command');
  expect(await finding({ checks: ['test -z "$ORCHESTRATOR_SANDBOX"'] })).toMatch(/sandbox: false$/);
  expect(await finding({ sandbox: true })).toContain('Mend the command');
});

test('init tries the checks inside, and writes what they need', async () => {
  const files = { Makefile: `test:\n\t${CONNECT}\n\tmkdir -p $(HOME)/.tool/cache\n` };
  const p = byDefault(WRITER, { files });
  await withDocker(p);
  fs.symlinkSync(findProgram('make')!, join(p.home, 'bin/make'));
  for (const [flags, line] of [
    [['--no-checks'], 'sandbox: auto'],
    [['--sandbox', '--no-checks'], 'sandbox: true'],
    [[], 'sandbox: { required: false, write: [~/.tool, ~/docker.sock] }'],
  ] as const) {
    fs.rmSync(join(p.root, '.orchestrator'), { recursive: true });
    await p.run('init', ...flags);
    expect(fs.readFileSync(join(p.root, '.orchestrator/config.yaml'), 'utf8').split('\n')).toContain(line);
  }
});
