import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { tempDir, writeFiles } from './temp.ts';
import { until } from './wait.ts';

export const COMMAND = resolve(import.meta.dirname, '../../dist/orchestrator.js');
const AGENT = resolve(import.meta.dirname, 'agent.mjs');

/** What a scripted agent is given. See agent.mjs. */
export interface Agent extends Call {
  home: string;
  root: string;
  fs: typeof fs;
  spawn: typeof import('node:child_process').spawn;
  read: (path: string) => string;
  write: (path: string, content?: string) => void;
  replace: (path: string, old: string | RegExp, next: string) => void;
  git: (...args: string[]) => string;
  gate(name?: string): Promise<void>;
}

export interface Call {
  role: string;
  task: string;
  /** 1 on this role's first run for this task. */
  turn: number;
  alias: string;
  prompt: string;
  cwd: string;
  pid: number;
  env: Record<string, string>;
}

export interface Options {
  roadmap?: string;
  /** Committed beside the roadmap. */
  files?: Record<string, string | Uint8Array>;
  /** Replaces top-level keys of the usual config. */
  config?: Record<string, unknown>;
  /**
   * By role. Each runs in the agent's own process, so it must be an arrow function that uses nothing but its argument.
   * What it returns is the agent's answer. Unscripted, the implementer writes <task>.txt and the reviewer signs off.
   */
  agents?: Record<string, (agent: Agent) => unknown>;
  /** A remote's URL, or false for none. By default, a bare folder. */
  remote?: string | false;
  env?: Record<string, string>;
  /** How long one command may take. */
  timeout?: number;
  /** Another build's `orchestrator.js`. */
  command?: string;
}

/** Fails while a file named BROKEN exists. */
const CHECK =
  "import { existsSync } from 'node:fs';\nif (existsSync('BROKEN')) { console.log('it is BROKEN'); process.exit(1); }\n";

/** A real repository with a remote, a roadmap and scripted agents, driven through the built command. */
export function project(options: Options = {}) {
  const home = tempDir();
  const root = join(home, 'repo');
  const remote = options.remote ?? join(home, 'origin.git');
  const env = { ...isolatedEnv(home), TZ: zoneAtNoon(), ...options.env } as Record<string, string>;
  const gitIn = (cwd: string, ...args: string[]) =>
    execFileSync('git', args, { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  const git = (...args: string[]) => gitIn(root, ...args);
  const harness = (alias: string, lineage = alias) => ({
    kind: 'command',
    command: [process.execPath, AGENT, home, alias],
    lineage,
  });
  let config: Record<string, unknown> = {
    version: 1,
    roadmap: ['ROADMAP.md'],
    checks: [[process.execPath, 'check.mjs']],
    harnesses: { drafter: harness('drafter', 'qwen'), second: harness('second', 'anthropic') },
    roles: { implementer: 'drafter', reviewer: 'second' },
    ...options.config,
  };

  const run = async (...args: string[]) => {
    const { exitCode, stdout, stderr } = await execa(process.execPath, [options.command ?? COMMAND, ...args], {
      cwd: root,
      env,
      extendEnv: false,
      reject: false,
      stdin: 'ignore',
      timeout: options.timeout ?? 300_000,
    });
    return { code: exitCode, stdout, stderr };
  };
  /** A tick that finds the lock taken, as by a tick that a job woke, has no plan to give, so it is run again. */
  const json = (...args: string[]) =>
    until(async () => {
      const { stdout, stderr } = await run(...args, '--json');
      if (stdout === '') throw new Error(`orchestrator ${args.join(' ')} printed no JSON: ${stderr}`);
      const printed = JSON.parse(stdout);
      return args[0] === 'tick' && 'skipped' in printed ? undefined : printed;
    }, 'the lock');
  const state = (...parts: string[]) => join(root, '.orchestrator', 'state', ...parts);
  // A result's temporary twin outlives it by a moment, and would vanish under a test that reads every file.
  const hasEnded = (id: string) =>
    fs.existsSync(state('jobs', id, 'result.json')) &&
    !fs.readdirSync(state('jobs', id)).some((name) => /^result\.json\..*\.tmp$/.test(name));
  const unfinishedJobs = () =>
    (fs.existsSync(state('jobs')) ? fs.readdirSync(state('jobs')) : []).filter((id) => !hasEnded(id));
  const shared = options.remote === undefined ? join(home, 'origin.git') : root;
  const baseRef = typeof options.remote === 'string' ? 'origin/main' : 'main';

  const self = {
    home,
    root,
    remote,
    env,
    git,
    gitIn,
    run,
    json,
    state,
    harness,
    worktree: (task: string) => join(`${root}.worktrees`, task),
    ledger: () => JSON.parse(fs.readFileSync(state('ledger.json'), 'utf8')),
    /** Rewrites the owner's config, without committing it. */
    configure(changes: Record<string, unknown>) {
      config = { ...config, ...changes };
      writeFiles(root, { '.orchestrator/config.yaml': stringify(config, { aliasDuplicateObjects: false }) });
    },
    script(agents: Options['agents'] = {}) {
      const entries = Object.entries(agents).map(([role, play]) => `${role}: ${play.toString()}`);
      writeFiles(home, { 'script.mjs': `export default {${entries.join(',\n')}};` });
    },
    calls(role?: string): Call[] {
      const lines = fs.readFileSync(join(home, 'calls.jsonl'), 'utf8').split('\n').slice(0, -1);
      return lines.map((line) => JSON.parse(line)).filter((call) => role === undefined || call.role === role);
    },
    /** Lets agents past `gate(name)`. */
    open: (name = 'gate') => writeFiles(home, { [`${name}.open`]: '' }),
    /** `run --until-idle`. */
    toIdle: () => run('run', '--until-idle'),
    jobsEnded: (timeout?: number) => until(() => unfinishedJobs().length === 0, 'the jobs to end', timeout),
    /** One plain tick and the jobs that it starts. Returns its plan. */
    async step(timeout?: number) {
      const { plan } = await json('tick');
      await self.jobsEnded(timeout);
      return plan;
    },
    states: async () => Object.fromEntries((await json('tasks')).tasks.map(({ id, state }) => [id, state])),
    /** Subjects of the commits on the base after the first, oldest first. */
    merged: () => gitIn(shared, 'log', '--reverse', '--format=%s', baseRef, '--').split('\n').slice(1),
    onBase: (path: string) => gitIn(shared, 'show', `${baseRef}:${path}`),
    filesOnBase: () => gitIn(shared, 'ls-tree', '-r', '--name-only', baseRef).split('\n'),
    /** A person's push from another clone. Returns the commit. */
    push(edit: Record<string, string> | ((clone: string) => unknown), branch = 'main') {
      const clone = fs.mkdtempSync(join(home, 'clone-'));
      gitIn(home, 'clone', '--quiet', '--branch', branch, remote || root, clone);
      if (typeof edit === 'function') edit(clone);
      else writeFiles(clone, edit);
      gitIn(clone, 'add', '--all');
      if (gitIn(clone, 'status', '--porcelain') !== '') gitIn(clone, 'commit', '--message', "A person's commit");
      gitIn(clone, 'push', '--force', 'origin', branch);
      return gitIn(clone, 'rev-parse', 'HEAD');
    },
  };

  writeFiles(home, { 'calls.jsonl': '' });
  writeFiles(root, { 'ROADMAP.md': options.roadmap ?? '- [ ] T1: First\n', 'check.mjs': CHECK, ...options.files });
  self.configure({});
  self.script(options.agents);
  if (options.remote === undefined) gitIn(home, 'init', '--quiet', '--bare', 'origin.git');
  git('init', '--quiet');
  git('add', '--all');
  git('commit', '--quiet', '--message', 'Start');
  if (remote !== false) {
    git('remote', 'add', 'origin', remote);
    git('push', '--quiet', 'origin', 'main');
  }
  onTestFinished(async () => {
    fs.rmSync(state('wake.json'), { force: true });
    if (unfinishedJobs().length > 0) await run('stop');
  });
  return self;
}

/** A time zone in which it is about noon, so that no standup's or budget's day ends during a test. */
function zoneAtNoon() {
  const hours = new Date().getUTCHours() - 12;
  return `Etc/GMT${hours < 0 ? '' : '+'}${hours}`;
}

/** An environment with a home, a git config and locks of its own, and a PATH on which no agent program is found. */
export function isolatedEnv(home: string): Record<string, string> {
  const gitConfig =
    '[user]\nname = Owner\nemail = owner@example.invalid\n[init]\ndefaultBranch = main\n[core]\nautocrlf = false\n';
  writeFiles(home, { '.gitconfig': gitConfig });
  const system = ['SystemRoot', 'ComSpec', 'PATHEXT', 'TEMP', 'TMP', 'TMPDIR'].filter((name) => name in process.env);
  return {
    ...Object.fromEntries(system.map((name) => [name, process.env[name]])),
    HOME: home,
    USERPROFILE: home,
    PATH: toolPath(join(home, 'bin')),
    GIT_CONFIG_NOSYSTEM: '1',
    ORCHESTRATOR_LOCK_DIR: join(home, 'locks'),
  };
}

const TOOLS = [
  'git',
  'sh',
  'env',
  'cat',
  'sleep',
  'test',
  'true',
  'false',
  'echo',
  'rm',
  'ls',
  'mkdir',
  'grep',
  'sed',
  'uname',
];

function toolPath(bin: string) {
  const find = (name: string) =>
    process.env.PATH.split(delimiter)
      .map((dir) => join(dir, name))
      .find((path) => fs.existsSync(path));
  fs.mkdirSync(bin, { recursive: true });
  if (process.platform === 'win32') {
    fs.writeFileSync(join(bin, 'node.cmd'), `@"${process.execPath}" %*\r\n`);
    return [bin, ...['git.exe', 'cmd.exe', 'powershell.exe'].map((name) => dirname(find(name)))].join(delimiter);
  }
  for (const [name, path] of [['node', process.execPath], ...TOOLS.map((tool) => [tool, find(tool)])]) {
    if (path && !fs.existsSync(join(bin, name))) fs.symlinkSync(path, join(bin, name));
  }
  return bin;
}
