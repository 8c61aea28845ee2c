// A whole night under Wine. `NIGHTS=10` repeats it.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { ifPresent } from '../../../src/os/files.ts';
import { writeFiles } from '../../support/temp.ts';
import { until } from '../../support/wait.ts';
import { NODE, pathWith, test, TOP, useWindows, windows } from './wine.ts';

const NIGHTS = Number(process.env.NIGHTS ?? 1);
const PATIENCE = 600_000;
/** With nothing to see for this long, the schedule fires. */
const INTERVAL = 15_000;

let [disk, installed] = ['', ''];
const wine = useWindows((home) => {
  disk = home;
  installed = join(home, 'Program Files (x86)', 'roadmap orchestrator');
  for (const part of ['package.json', 'dist', 'scripts/launchers', 'skills', 'templates'])
    fs.cpSync(join(TOP, part), join(installed, part), { recursive: true });
});

const lines = (...all: string[]) => all.map((line) => `${line}\r\n`).join('');

/** Both tasks rewrite one line. It runs in Windows' Node, behind a shim like npm's. */
const AGENT = String.raw`
const fs = require('node:fs');
const { ORCHESTRATOR_ROLE: role, ORCHESTRATOR_TASK: task } = process.env;
const prompt = fs.readFileSync(0, 'utf8');
const found = fs.readFileSync('guests.txt', 'utf8');
const call = { role, task, model: process.argv[2], named: prompt.includes(task), found };
fs.appendFileSync(__dirname + '/calls.jsonl', JSON.stringify(call) + '\n');
if (role === 'implementer') fs.writeFileSync('guests.txt', 'Guests:\r\n' + task + '\r\n');
if (role === 'rebaser') fs.writeFileSync('guests.txt', 'Guests:\r\nT1 and T2\r\n');
console.log(role === 'reviewer' ? 'VERDICT: SIGN-OFF' : 'RESULT: done');
`;

/** The remote's hook. It kills the tick that has just pushed a merge, before that tick can record it. */
const KILLER = String.raw`#!/usr/bin/node
const fs = require('node:fs');
if (!fs.readFileSync(0, 'utf8').includes('refs/heads/main')) process.exit();
const lock = '../night shift/.git/roadmap-orchestrator/lock/';
const claim = Math.max(...fs.readdirSync(lock).map(Number).filter(Boolean));
const { pid } = JSON.parse(fs.readFileSync(lock + claim, 'utf8')).process;
fs.renameSync(__filename, 'has killed');
process.kill(pid, 'SIGKILL');
`;

/** Says that it has begun, and stays in its folder for as long as the file that says so is there. */
const STAY = `
const fs = require('node:fs');
const [flag, folder = '.'] = process.argv.slice(2);
process.chdir(folder);
fs.writeFileSync(flag, '');
setInterval(() => fs.existsSync(flag) || process.exit(), 200);
`;

for (let count = 1; count <= NIGHTS; count++)
  test(`night ${count}: Task Scheduler's launcher takes a roadmap to merged`, { timeout: 3 * PATIENCE }, async () => {
    const night = await evening();
    const { at, read, remote } = night;
    const merged = () => remote('log', '--format=%s', 'main').split('\n').slice(0, -1);
    const troubles = () => night.ledger().troubles;

    // Another program has the GPU, so the first change to pass its review waits.
    const freeGpu = await night.stay('gpu', ['lock', 'gpu', '--']);
    await night.runUntil('a wait for the GPU', () => night.standups().includes('the hardware is in use by'));
    expect([read('tools/rig.log'), merged()]).toEqual(['', []]);
    const first = night.ledger().front.task;
    const second = first === 'T1' ? 'T2' : 'T1';

    // A terminal is left open in that task's folder, and the tick that merges it is killed.
    const folder = at('night shift.worktrees', first);
    const leaveFolder = await night.stay('terminal', [], folder);
    fs.writeFileSync(at('the remote.git/hooks/post-receive'), KILLER, { mode: 0o755 });
    await freeGpu();
    await night.runUntil('the kill', () => fs.existsSync(at('the remote.git/has killed')));
    expect(merged()).toHaveLength(1);
    await night.runUntil('both merges', () => night.ledger().finished.length === 2);
    expect(fs.readdirSync(folder)).toContain('guests.txt');
    expect(troubles()).toContainEqual(
      expect.objectContaining({
        subject: `orchestrator/${first}`,
        detail: expect.stringMatching(/a program has .* open/),
      }),
    );

    await leaveFolder();
    // This only cuts a pause short, and there may be none.
    await night.orchestrator('resume', '--only', 'clean-up').catch(() => undefined);
    await night.runUntil('the clean-up', () => night.ledger().finished.every(({ leftover }) => !leftover));
    expect(fs.readdirSync(at('night shift.worktrees')).filter((name) => /T\d/.test(name))).toEqual([]);
    expect(troubles()).toEqual([]);

    // Each task merged once, as the tree that the rig tested, and with no CR in the repository.
    expect(merged()).toEqual([expect.stringContaining(second), expect.stringContaining(first)]);
    expect(remote('show', 'main:guests.txt')).toBe('Guests:\nT1 and T2');
    expect(remote('show', 'main:ROADMAP.md')).toMatch(/^- \[x\] T1: [^\r]*\n- \[x\] T2: [^\r]*$/);
    const tested = read('tools/rig.log').trim().split(/\s+/);
    expect(tested.map((sha) => night.git('rev-parse', `${sha}^{tree}`))).toEqual(
      ['main^', 'main'].map((commit) => remote('rev-parse', `${commit}^{tree}`)),
    );

    // The lock was taken by the other program, and then for each run.
    expect(namesIn(at('locks', ...namesIn(at('locks'))))).toContain('3');

    // No agent ran twice for the same thing, and the agents' files had Windows' line ends.
    const calls = read('tools/calls.jsonl')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(
      calls.filter(({ role }) => role !== 'reviewer').toSorted((a, b) => a.role.localeCompare(b.role)),
    ).toMatchObject([
      { role: 'implementer', model: 'the writer', named: true, found: lines('Guests:', 'nobody') },
      { role: 'implementer', model: 'the writer', named: true, found: lines('Guests:', 'nobody') },
      { role: 'rebaser', task: second, found: expect.stringMatching(/^Guests:\r\n<{7} HEAD\r\nT\d\r\n={7}\r\n/) },
    ]);
    expect(night.jobLogs()).toContain('the guests are listed');
    expect(night.outcomes().filter((kind) => ['failed', 'unavailable', 'lost', 'blocked'].includes(kind))).toEqual([]);
    expect(JSON.parse(await night.orchestrator('status', '--json'))).toMatchObject({ action_items: [] });
  });

/** The owner's clone, with CRLF checkouts, and the entry that `schedule` makes for it. */
async function evening() {
  const home = join(fs.mkdtempSync(join(disk, 'night-')), 'My Projects');
  const at = (...parts: string[]) => join(home, ...parts);
  const read = (path: string) => fs.readFileSync(at(path), 'utf8');
  const root = at('night shift');
  const state = (...parts: string[]) => join(root, '.orchestrator/state', ...parts);
  const harness = (model: string, lineage: string) => ({ kind: 'command', command: ['agent', model], lineage });
  writeFiles(home, {
    '.gitconfig': '[user]\nname = Owner\nemail = owner@example.invalid\n[core]\nautocrlf = true\n',
    'tools/agent.cmd': lines('@echo off', 'node "%~dp0agent.cjs" %*'),
    'tools/agent.cjs': AGENT,
    'tools/rig.cmd': lines('@echo off', 'echo %ORCHESTRATOR_SHA% >>"%~dp0rig.log"', 'echo 60 fps'),
    'tools/rig.log': '',
    'tools/stay.cjs': STAY,
    'first/ROADMAP.md': '- [ ] T1: Invite one guest\n- [ ] T2: Invite another\n',
    'first/guests.txt': 'Guests:\nnobody\n',
    'first/my checks/check.cmd': '@echo off\nif not exist %1 exit /b 1\n',
    'first/.orchestrator/config.yaml': stringify({
      version: 1,
      roadmap: ['ROADMAP.md'],
      checks: [String.raw`call "my checks\check.cmd" guests.txt && echo the guests are listed`],
      hardware: { command: 'rig', paths: ['guests.txt'] },
      harnesses: { writer: harness('the writer', 'qwen'), reader: harness('the reader', 'anthropic') },
      roles: { implementer: 'writer', reviewer: 'reader' },
    }),
  });
  const gitIn = (cwd: string, ...args: string[]) =>
    execFileSync('git', args, {
      cwd,
      env: { PATH: process.env.PATH, HOME: home },
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  for (const args of ['init --initial-branch=main', 'add --all', 'commit --message=Start'])
    gitIn(at('first'), ...args.split(' '));
  gitIn(home, 'clone', '--bare', 'first', 'the remote.git');

  const env = { GIT_CONFIG_GLOBAL: windows(at('.gitconfig')), ORCHESTRATOR_LOCK_DIR: windows(at('locks')) };
  const run = async (args: string[], more = {}) => {
    const { code, output } = await wine(args, { ...env, ...more });
    if (code !== 0) throw new Error(`${args.join(' ')} ended with ${code}: ${output}`);
    return output;
  };
  const command = [windows(NODE), windows(join(installed, 'dist/orchestrator.js')), '-C', windows(root)];
  await run(['git', 'clone', windows(at('the remote.git')), windows(root)]);
  // Only the owner's terminal has the tools on its PATH, so the entry has to carry that.
  const terminal = { WINEPATH: pathWith(at('tools')) };
  const words = launcherWords(await run([...command, 'schedule', 'print'], terminal));

  const jobs = () => namesIn(state('jobs'));
  const jobLogs = () =>
    jobs()
      .map((id) => `${id}:\n${ifThere(state('jobs', id, 'log'))}`)
      .join('\n');
  const results = () => jobs().map((id) => ifThere(state('jobs', id, 'result.json')));
  let story = '';
  onTestFailed(() => console.error(story));
  onTestFinished(() => {
    story = [ifThere(state('schedule.log')), ifThere(state('events.jsonl')).replace(/,"agents.*/g, ''), jobLogs()].join(
      '\n',
    );
    fs.rmSync(state('wake.json'), { force: true });
  });

  return {
    at,
    read,
    jobLogs,
    standups: () =>
      namesIn(state('../standup'))
        .map((name) => ifThere(state('../standup', name)))
        .join(),
    git: (...args: string[]) => gitIn(root, ...args),
    remote: (...args: string[]) => gitIn(at('the remote.git'), ...args),
    orchestrator: (...args: string[]) => run([...command, ...args], terminal),
    ledger: () => JSON.parse(ifThere(state('ledger.json')) || '{ "finished": [] }'),
    outcomes: () =>
      results()
        .filter(Boolean)
        .map((result) => JSON.parse(result).outcome.kind),
    /** Starts a process, through a command of the orchestrator's if one is given. Returns what ends it. */
    async stay(name: string, through: string[], folder = home) {
      const stay = [NODE, at('tools/stay.cjs'), at(name), folder].map(windows);
      const ended = run(through.length > 0 ? [...command, ...through, ...stay] : stay);
      await Promise.race([ended, until(() => fs.existsSync(at(name)), name, PATIENCE)]);
      return () => {
        fs.rmSync(at(name));
        return ended;
      };
    },
    /** Stands in for Task Scheduler, which starts the launcher again only after it has exited. */
    async runUntil(what: string, condition: () => boolean) {
      let [seen, since] = [results().join(), 0];
      const fireIfDue = async () => {
        if (seen !== results().join()) [seen, since] = [results().join(), Date.now()];
        if (Date.now() - since < INTERVAL) return false;
        await wine(['wscript', ...words], env);
        since = Date.now();
        return false;
      };
      await until(() => condition() || fireIfDue(), what, PATIENCE);
    },
  };
}

/** The arguments in a task's XML. Wine's wscript has no `//E:`, and goes by the script's name. */
function launcherWords(xml: string) {
  const [, line] = /<Arguments>\/\/B \/\/E:JScript (.*)<\/Arguments>/.exec(xml);
  return ['//B', ...line.slice(1, -1).split('" "')];
}

function ifThere(path: string) {
  return ifPresent(() => fs.readFileSync(path, 'utf8')) ?? '';
}

function namesIn(folder: string) {
  return ifPresent(() => fs.readdirSync(folder)) ?? [];
}
