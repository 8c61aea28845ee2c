import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { openWorkspace, type Workspace } from '../../app/workspace.ts';
import { tasksLeft } from '../../engine/explain/outlook.ts';
import { stackViews, withStacksFolded } from '../../engine/explain/stacks.ts';
import type { View } from '../../engine/ports.ts';
import { openProposals } from '../../engine/proposals/collect.ts';
import type { TaskState, TaskView } from '../../model/plan.ts';
import { oneLine, plural } from '../../model/text/text.ts';
import { DAY, formatDuration } from '../../model/time.ts';
import { endingPath } from '../../report/ending.ts';
import { forecastLines } from '../../report/forecast-words.ts';
import { type Health, readHealth, withItems } from '../../report/health.ts';
import { jobsJson, statusJson } from '../../report/plan-json.ts';
import { resultJson, resultLines } from '../../report/result.ts';
import { unconfinedNotice } from '../../sandbox/bubblewrap.ts';
import { look } from '../../tick/tick.ts';
import {
  clip,
  linesPrinted,
  paint,
  print,
  printActionItems,
  printJson,
  printStack,
  withExamples,
  wrap,
} from '../output.ts';
import { taskTable } from '../task-table.ts';

const ORDER: TaskState[] = ['active', 'blocked', 'ready', 'waiting', 'skipped', 'done'];
const ITEMS_SHOWN = 4;
const STACKS_SHOWN = 2;
const RESULT_LINES = 5;
/** Of a screen's 24 lines, the table also takes a blank one, its heading and its footer, and the prompt takes one. */
const ROOM = 20;
const FEWEST_ROWS = 3;

export function register(program: Command): void {
  withExamples(program.command('status'), 'status', 'status --all', 'status --json')
    .description('show what is happening, and what needs you')
    .option('--all', 'show every action item and every task')
    .option('--json', 'print JSON')
    .action(async ({ all = false, json }: { all?: boolean; json?: boolean }) => {
      const workspace = await openWorkspace('.');
      const looked = await look(workspace);
      const health = await readHealth(workspace.root, looked);
      const view = withItems(looked, health.items);
      if (!json) return printStatus(view, health, all, workspace);
      const { last, overdue } = health;
      const tick = last && {
        at: new Date(last.at).toISOString(),
        aborted: last.aborted ?? null,
        failures: last.failures ?? [],
      };
      const { sandbox, noSandbox = null } = view.world.config;
      printJson({
        ...statusJson(view),
        ...resultJson(view),
        last_tick: tick ?? null,
        overdue,
        sandbox: { on: sandbox !== undefined, why_not: noSandbox },
      });
    });
}

function printStatus(view: View, { last, overdue }: Health, all: boolean, { root, configBehind }: Workspace): void {
  const { world, plan } = view;
  const count = (state: TaskState): number => plan.tasks.filter((task) => task.state === state).length;
  const others = ORDER.filter((state) => state !== 'done' && count(state) > 0).map(
    (state) => `${count(state)} ${state}`,
  );
  print(
    paint(
      'bold',
      `${count('done')} of ${plan.tasks.length} tasks done${others.length > 0 ? `; ${others.join(', ')}` : ''}.`,
    ),
  );
  const ticked = last
    ? `Last tick ${formatDuration(world.now - last.at)} ago${overdue ? paint('red', ' (overdue)') : ''}.`
    : 'No tick has run yet: orchestrator run, or orchestrator schedule install.';
  const { state } = plan.base;
  const base = state === 'checking' ? 'being checked' : paint(state === 'red' ? 'red' : 'green', state);
  print(state === 'unknown' ? ticked : `${ticked} ${oneLine(world.git.base)} is ${base}.`);
  if (configBehind)
    print(`The config is newer on ${oneLine(world.git.base)} than in this checkout. Its edits are in force.`);
  if (world.config.noSandbox !== undefined)
    print(`Sandbox: ${wrap(`${unconfinedNotice(world.config.noSandbox)}.`, 9)}`);
  const result = resultLines(view, all ? 0 : world.now - DAY);
  const told = all ? result : result.slice(0, RESULT_LINES);
  for (const line of told) print(wrap(line, 2));
  if (told.length < result.length) print(`and ${result.length - told.length} more: orchestrator status --all`);
  if (plan.finished && existsSync(endingPath(root))) print(`The whole run, on one page: ${endingPath(root)}`);
  const { finish, cost } = forecastLines(view);
  print(`Finish: ${wrap(`${finish}.`, 8)}\nCost: ${wrap(`${cost}.`, 6)}`);
  const proposed = openProposals(plan.ledger).length;
  if (proposed > 0) print(`Agents propose ${plural(proposed, 'follow-up')}: orchestrator proposals`);
  const cars = plan.train.map((car) => `${oneLine(car.task)} (${car.state})`);
  if (cars.length > 1) print(`Train: ${wrap(`${cars.join(', then ')}.`, 7)}`);
  const stacks = stackViews(view);
  for (const stack of all ? stacks : stacks.slice(0, STACKS_SHOWN)) printStack(stack, all);
  if (!all && stacks.length > STACKS_SHOWN)
    print(`and ${plural(stacks.length - STACKS_SHOWN, 'more stack')}: orchestrator status --all`);
  printActionItems(all ? plan.actionItems : withStacksFolded(view), all ? undefined : ITEMS_SHOWN);

  const tasks = (all ? plan.tasks : tasksLeft(plan)).toSorted(
    (a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state),
  );
  const shown = all ? tasks : tasks.slice(0, Math.max(FEWEST_ROWS, ROOM - linesPrinted()));
  const started = new Map(jobsJson(view).map(({ task, started_at }) => [task, Date.parse(started_at)]));
  const detail = ({ id, pr, detail }: TaskView): string => {
    const since = started.get(id);
    return [pr && `#${pr}`, detail, since && `(${formatDuration(world.now - since)})`].filter(Boolean).join(' ');
  };
  if (shown.length > 0) print(`\n${taskTable(shown, { DETAIL: detail }, all ? wrap : clip)}`);
  if (shown.length < tasks.length) print(`and ${tasks.length - shown.length} more: orchestrator status --all`);
}
