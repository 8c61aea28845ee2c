// The agent of end-to-end tests: a `command` harness that plays the functions a test gave to `project()`.
import { execFileSync, spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';

const [home, alias] = process.argv.slice(2);
const { ORCHESTRATOR_ROLE: role, ORCHESTRATOR_TASK: task } = process.env;
const prompt = await text(process.stdin);
const log = join(home, 'calls.jsonl');
const earlier = fs
  .readFileSync(log, 'utf8')
  .split('\n')
  .slice(0, -1)
  .map((line) => JSON.parse(line));
const turn = earlier.filter((call) => call.role === role && call.task === task).length + 1;
const call = { role, task, turn, alias, prompt, cwd: process.cwd(), pid: process.pid, env: process.env };
fs.appendFileSync(log, `${JSON.stringify(call)}\n`);

const agent = {
  ...call,
  home,
  root: join(home, 'repo'),
  fs,
  spawn,
  read: (path) => fs.readFileSync(path, 'utf8'),
  write(path, content = `${task} ${role} ${turn}\n`) {
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, content);
  },
  replace: (path, old, next) => agent.write(path, agent.read(path).replace(old, next)),
  git: (...args) => execFileSync('git', args, { encoding: 'utf8', stdio: 'pipe' }).trim(),
  /** Waits until the test calls `open(name)`. */
  async gate(name = 'gate') {
    while (fs.existsSync(home) && !fs.existsSync(join(home, `${name}.open`))) await sleep(20);
  },
};

const usual = {
  implementer: () => agent.write(`${task}.txt`),
  fixer() {
    fs.rmSync('BROKEN', { force: true });
    agent.write(`${task}.fix.txt`);
  },
};
const endings = {
  reviewer: 'VERDICT: SIGN-OFF',
  tester: 'VERDICT: SIGN-OFF',
  diagnoser: 'A diagnosis.',
  planner: 'A plan.',
  critic: 'A lead.',
};
const { default: script } = await import(pathToFileURL(join(home, 'script.mjs')));
console.log((await (script[role] ?? usual[role])?.(agent)) ?? endings[role] ?? 'RESULT: done');
if (task === 'harness-test' && fs.existsSync('orchestrator-test.txt')) {
  const word = agent.read('orchestrator-test.txt');
  agent.write('orchestrator-test-copy.txt', word);
  agent.git('add', '-f', 'orchestrator-test-copy.txt');
  console.log(word);
}
