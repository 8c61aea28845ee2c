// How much of a roadmap gets done unattended amid ordinary trouble, and at what cost in model runs.
// This build alone, on other seeds: node bench/trouble.mjs SEED...
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { builtRelease, RELEASES } from '../scripts/release.mjs';
import { until } from './support/measure.mjs';
import { checklist, COMMAND, removeRepositories, repository } from './support/repository.mjs';

const TASKS = 30;
const SCENARIO = {
  seed: 1,
  renamer: 'T10',
  flaky: 0.2,
  odd: 0.1,
  /** From and until which minute the provider is down, and the checks fail on every commit. */
  outages: { provider: [90, 150], world: [300, 420] },
  minutes: { implementer: 50, check: 5, reviewer: 5, diagnoser: 5, fixer: 15, rebaser: 15 },
};

export async function measure() {
  // The figures are counts, so the two may share the machine.
  const commands = [COMMAND, join(builtRelease(RELEASES[1]), 'dist', 'orchestrator.js')];
  // The release would leave an outage to the owner, so it has none.
  const [ours, release] = await Promise.all([runRoadmap(commands[0]), runRoadmap(commands[1], { outages: {} })]);
  const row = (figure, show, value, limit, unit) => ({
    figure: `Ordinary trouble, beside commit ${RELEASES[1]}: ${figure}`,
    measured: show(ours),
    baseline: show(release),
    value,
    limit,
    unit,
  });
  return [
    row('tasks left for the owner', ({ merged }) => `${merged} of ${TASKS} finished`, TASKS - ours.merged, 0),
    row('red commits on main', ({ red, commits }) => `${red} of ${commits}`, ours.red, 0),
    row('model runs per merged task', perTask, ours.runs.length / ours.merged, 2.75, 'x'),
  ];
}

/** Ticks whenever a job ends, on a simulated clock, so the machine's load decides no race. */
export async function runRoadmap(command, changes = {}) {
  const project = repository(
    checklist(TASKS, 0, () => 0),
    'caps: { implementers: 3 }',
    command,
    {
      agent: join(import.meta.dirname, 'support', 'troubled-agent.mjs'),
      files: { 'api.mjs': 'export function reply() {}\n', 'CHANGELOG.md': '# Changelog\n\n## Unreleased\n\n' },
    },
  );
  const scenario = { ...SCENARIO, ...changes };
  writeFileSync(join(project.home, 'scenario.json'), JSON.stringify(scenario));
  for (let clock = 0; clock < Infinity;) {
    writeFileSync(join(project.home, 'clock'), String(clock));
    for (const { file, due } of running(project)) if (due <= clock) rmSync(file);
    const ends = Object.values(scenario.outages).flatMap(([from, end]) => (from <= clock && clock < end ? end : []));
    do await until(() => running(project).every(({ due }) => due > clock), 'the jobs to end or to wait');
    while (ticks(project, ends.length > 0));
    clock = Math.min(...ends, ...running(project).map(({ due }) => due));
  }
  const runs = project.calls().flatMap((call) => (call.startsWith('check') ? [] : call.split(' ')[0]));
  return { ...judgeMain(project), runs, stuck: JSON.parse(project.run('status', '--json')).action_items };
}

/** Whether the tick did anything. Pauses are on the real clock, so outside an outage they are cut short. */
function ticks(project, inOutage) {
  const { actions } = JSON.parse(project.run('tick', '--json')).plan;
  const pauses = inOutage ? [] : (project.ledger().troubles ?? []);
  const paused = pauses.filter(({ action, until }) => action === 'job' && until > Date.now());
  for (const { subject } of paused) project.run('resume', '--only', subject);
  return actions.length + paused.length > 0;
}

/** `due` is NaN for a job that is not waiting for the clock. */
function running({ state }) {
  const jobs = existsSync(state('jobs')) ? readdirSync(state('jobs')) : [];
  return jobs
    .filter((id) => !existsSync(state('jobs', id, 'result.json')))
    .map((id) => state('jobs', id, 'artifacts', 'due'))
    .map((file) => ({ file, due: existsSync(file) ? Number.parseInt(readFileSync(file, 'utf8'), 10) : Number.NaN }));
}

/** Reads the remote's main, and takes the orchestrator's word for nothing. */
function judgeMain({ git }) {
  const remote = (...args) => git('-C', '../origin.git', ...args);
  const lines = (commit, pattern, ...paths) => remote('grep', '-h', '-E', pattern, commit, '--', ...paths).split('\n');
  const commits = remote('rev-list', 'main').split('\n').slice(0, -1);
  const isRed = (commit) =>
    new Set(lines(commit, '.', '*.mjs').map((line) => /reply|respond/.exec(line)?.[0])).size > 1;
  const log = lines('main', '.', 'CHANGELOG.md');
  const files = remote('ls-tree', '--name-only', 'main').split('\n');
  const hasFiles = (task) => files.includes(`${task}.mjs`) && files.includes(`${task}.test.mjs`);
  const isWhole = (task) =>
    log.filter((line) => line === `- ${task}`).length === 1 &&
    (task === SCENARIO.renamer ? remote('show', 'main:api.mjs').includes('respond') : hasFiles(task));
  const done = lines('main', '.', 'ROADMAP.md').flatMap((line) => /^- \[x\] (T\d+)/.exec(line)?.[1] ?? []);
  return { merged: done.filter(isWhole).length, red: commits.filter(isRed).length, commits: commits.length };
}

function perTask({ runs, merged }) {
  return `${runs.length} for ${merged}, ${(runs.length / merged).toFixed(2)} each`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  process.on('exit', removeRepositories).on('SIGINT', () => process.exit(130));
  for (const seed of process.argv.slice(2).map(Number)) {
    const run = await runRoadmap(COMMAND, { seed });
    const roles = [...new Set(run.runs)].map((role) => `${run.runs.filter((one) => one === role).length} ${role}`);
    console.log(`Seed ${seed}: ${run.red} red commits; model runs: ${perTask(run)} (${roles.join(', ')})`);
    for (const { task, message } of run.stuck) console.log(`  ${task}: ${message}`);
  }
}
