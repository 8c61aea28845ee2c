import type { Command } from 'commander';
import { statusJson } from '../../report/plan-json.ts';
import { look } from '../../tick/tick.ts';
import { openWorkspace } from '../../tick/workspace.ts';
import { print, printActionItems, printJson, withExamples } from '../output.ts';
import { taskTable } from '../task-table.ts';

const SHOWN = 10;

export function register(program: Command): void {
  withExamples(program.command('status'), 'status', 'status --json')
    .description('show what is happening, and what needs you')
    .option('--all', 'leave nothing out')
    .option('--json', 'print JSON')
    .action(async ({ all, json }: { all?: boolean; json?: boolean }) => {
      const view = await look(await openWorkspace('.'));
      if (json) return printJson(statusJson(view));
      const { tasks, actionItems } = view.plan;
      const open = tasks.filter(({ state }) => state !== 'done' && state !== 'skipped');
      print(`${tasks.filter(({ state }) => state === 'done').length} of ${tasks.length} tasks done.`);
      printActionItems(actionItems, all ? undefined : SHOWN);
      if (open.length > 0)
        print(`\n${taskTable(all ? open : open.slice(0, SHOWN), { DETAIL: ({ detail = '' }) => detail })}`);
    });
}
