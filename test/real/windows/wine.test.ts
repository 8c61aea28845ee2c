import * as fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { expect } from 'vitest';
import { COMMAND } from '../../support/project.ts';
import { tempDir, writeFiles } from '../../support/temp.ts';
import { until } from '../../support/wait.ts';
import { NODE, test, TOP, useWindows, windows } from './wine.ts';

let scenarios: string;
const wine = useWindows((home) =>
  build({
    entryPoints: [join(import.meta.dirname, 'scenarios.ts')],
    outfile: (scenarios = join(home, 'scenarios.cjs')),
    bundle: true,
    platform: 'node',
    define: { 'import.meta.url': JSON.stringify(`file:///Z:${pathToFileURL(TOP).pathname}/package.json`) },
  }),
);

test('the ledger is saved while a reader has it open', async () => {
  expect(await scenario('ledger')).toEqual({ platform: 'win32', refused: 'EPERM', mode: 'paused', events: 2 });
});

test("a live holder keeps a lock, and one of eight racers takes over a killed one's", async () => {
  expect(await scenario('lock')).toEqual({ whileAlive: { alive: true, taken: false }, winners: 1 });
});

test('a .cmd shim gets its arguments and a 280 KB prompt, a line runs in cmd.exe, and a deadline ends a program', async () => {
  expect(await scenario('programs')).toEqual({ found: true, shim: [['a b', 'c&d'], 280_000], line: 3, ended: true });
});

test('removing a folder that was lent objects never makes git call one corrupt', async () => {
  expect(await scenario('objects')).toEqual({ errors: '', reads: 500, nlink: 1 });
});

test('a clean room that a process holds is passed over, and a job whose scratch folder is held still ends', async () => {
  expect(await scenario('held')).toEqual({ room: '2', job: 'cancelled', stayed: true });
});

test("a program's whole tree is ended, and the machine is kept awake until the job's own process has gone", async () => {
  const folder = tempDir();
  expect(await scenario('tree', folder)).toEqual({ ended: true, awake: true });
  expect(await scenario('asleep', folder)).toBe(true);
});

test('a detached process outlives the one that started it', async () => {
  const folder = tempDir();
  expect(await scenario('detach', folder)).toBe(true);
  await until(() => fs.existsSync(join(folder, 'survived')));
});

test('the built command reads a CRLF roadmap, and runs a command under a machine lock', async () => {
  const folder = tempDir();
  writeFiles(folder, { 'ROADMAP.md': '- [x] T1: First\r\n- [ ] T2: Second (after: T1)\r\n' });
  const { output } = await wine([
    NODE,
    windows(COMMAND),
    '-C',
    windows(folder),
    'tasks',
    '--file',
    'ROADMAP.md',
    '--json',
  ]);
  expect(JSON.parse(output).tasks).toMatchObject([{ state: 'done' }, { title: 'Second', state: 'ready' }]);
  expect(
    await wine([NODE, windows(COMMAND), 'lock', 'gpu', '--', windows(NODE), '-e', 'process.exit(7)']),
  ).toMatchObject({ code: 7 });
  writeFiles(folder, { 'Program Files/bench.cmd': '@exit 8\r\n' });
  const bench = windows(join(folder, 'Program Files/bench.cmd'));
  expect(await wine([NODE, windows(COMMAND), 'lock', 'gpu', '--', bench])).toMatchObject({ code: 8 });
});

test("Task Scheduler's launchers log a run in a folder with %, & and spaces, and log a missing node", async () => {
  const root = join(tempDir(), "it's 100% & more");
  writeFiles(root, {
    '.orchestrator/show.cjs': 'console.log(process.cwd(), process.env.PATH, process.argv[2]); process.exit(4)',
  });
  const [hidden, logged] = ['hidden.js', 'logged.mjs'].map((name) => windows(join(TOP, 'scripts/launchers', name)));
  const launch = (node: string, path = 'C:\\a b;C:\\c') =>
    wine([
      'wscript',
      '//B',
      hidden,
      windows(root),
      node,
      logged,
      windows(root),
      path,
      '.orchestrator\\show.cjs',
      'tick',
    ]);
  const log = () => fs.readFileSync(join(root, '.orchestrator/state/schedule.log'), 'utf8');
  await launch(windows(NODE));
  expect(log().split(/\r?\n/)).toEqual([
    expect.stringMatching(/^== .* start$/),
    `${windows(root)} C:\\a b;C:\\c tick`,
    expect.stringMatching(/ exit 4$/),
    '',
  ]);
  const long = 'C:\\a long folder;'.repeat(600);
  writeFiles(root, { path: long });
  await launch(windows(NODE), `@${windows(join(root, 'path'))}`);
  expect(log()).toContain(`${long} tick`);
  await launch('C:\\gone\\node.exe');
  expect(log()).toMatch(/node is no longer where it was.*\s+== .* exit 127/);
});

async function scenario(name: string, folder = tempDir()) {
  const { output } = await wine([NODE, windows(scenarios), name, windows(folder)]);
  const result = join(folder, `${name}.json`);
  return fs.existsSync(result) ? JSON.parse(fs.readFileSync(result, 'utf8')) : output;
}
