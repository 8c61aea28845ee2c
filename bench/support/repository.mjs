import { execFileSync } from 'node:child_process';
import {
  existsSync,
  symlinkSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';

export const COMMAND = join(import.meta.dirname, '../../dist/orchestrator.js');
const AGENT = join(import.meta.dirname, 'agent.mjs');
const made = [];

/** A checklist whose first `done` tasks are ticked. `after` gives a task's prerequisite, by default the one before. */
export function checklist(tasks, done = 0, after = (number) => number - 1) {
  const task = (number) =>
    `- [${number <= done ? 'x' : ' '}] T${number}: Rate-limit route ${number}${after(number) > 0 ? ` (after: T${after(number)})` : ''}\n` +
    `  - Done when: request ${100 + number} in a minute gets 429\n`;
  return `# Roadmap\n\n${Array.from({ length: tasks }, (_, index) => task(index + 1)).join('')}`;
}

/** A clone of a bare folder, with a roadmap and scripted agents. `config` is added to the usual one, and `command` drives it. */
export function repository(roadmap, config = '', command = COMMAND, { agent: script = AGENT, files = {} } = {}) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'orchestrator-bench-')));
  const root = join(home, 'repo');
  // Nothing else is inherited: a variable such as NODE_EXTRA_CA_CERTS slows the baseline and flatters every ratio.
  const env = {
    PATH: pathWithOnlyGit(home),
    HOME: home,
    GIT_CONFIG_NOSYSTEM: '1',
    ORCHESTRATOR_LOCK_DIR: join(home, 'locks'),
  };
  const exec = (file, args, options) =>
    execFileSync(file, args, {
      cwd: root,
      encoding: 'utf8',
      stdio: 'pipe',
      maxBuffer: 2 ** 28,
      ...options,
      env: { ...env, ...options?.env },
    });
  const git = (...args) => exec('git', args).trim();
  const state = (...parts) => join(root, '.orchestrator', 'state', ...parts);
  const agent = (...args) => JSON.stringify([process.execPath, script, home, ...args]);

  mkdirSync(join(root, '.orchestrator'), { recursive: true });
  writeFileSync(
    join(home, '.gitconfig'),
    '[user]\nname = Owner\nemail = owner@example.invalid\n[init]\ndefaultBranch = main\n',
  );
  for (const name of ['calls', 'stall']) writeFileSync(join(home, name), '');
  for (const [name, text] of Object.entries({ 'ROADMAP.md': roadmap, ...files })) writeFileSync(join(root, name), text);
  writeFileSync(
    join(root, '.orchestrator', 'config.yaml'),
    `roadmap: [ROADMAP.md]
checks: [${agent('check')}]
harnesses:
  drafter: { kind: command, command: ${agent()}, lineage: qwen }
  second: { kind: command, command: ${agent()}, lineage: anthropic }
roles: { implementer: drafter, reviewer: second }
${config}`,
  );
  git('init', '--bare', '../origin.git');
  git('init');
  git('add', '--all');
  git('commit', '--message', 'Start');
  git('remote', 'add', 'origin', join(home, 'origin.git'));
  git('push', 'origin', 'main');
  git('remote', 'set-head', 'origin', 'main');

  const self = {
    home,
    root,
    env,
    exec,
    git,
    state,
    run: (...args) => exec(process.execPath, [command, ...args]),
    ledger: () => JSON.parse(readFileSync(state('ledger.json'), 'utf8')),
    /** The roles that have been run, and `check` for each run of the checks. */
    calls: () => readFileSync(join(home, 'calls'), 'utf8').split('\n').slice(0, -1),
    stall: (role) => writeFileSync(join(home, 'stall'), role),
  };
  made.push(self);
  return self;
}

export function removeRepositories() {
  for (const { home, state, run } of made.splice(0)) {
    rmSync(state('wake.json'), { force: true });
    run('stop');
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** No agent program can be found on it. */
function pathWithOnlyGit(home) {
  const bin = join(home, 'bin');
  const candidates = process.env.PATH.split(delimiter).map((folder) => join(folder, 'git'));
  mkdirSync(bin);
  symlinkSync(candidates.find(existsSync), join(bin, 'git'));
  return bin;
}
