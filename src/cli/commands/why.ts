import type { Command } from 'commander';
import { resolveTask } from '../../engine/owner/commands.ts';
import { type Reason, why } from '../../engine/explain/why.ts';
import { oneLine } from '../../model/text.ts';
import { formatDuration } from '../../model/time.ts';
import { readHealth } from '../../report/health.ts';
import { look } from '../../tick/tick.ts';
import { openWorkspace } from '../../app/workspace.ts';
import { paint, paintState, print, printActionItems, printJson, withExamples, wrap } from '../output.ts';

const SHOWN = 12;
const DEEPEST_INDENT = 8;

export function register(program: Command): void {
  withExamples(program.command('why <task>'), 'why T4', 'why T4 --json')
    .description('explain what a task is waiting for, down to the cause')
    .option('--json', 'print JSON')
    .action(async (given: string, { json }: { json?: boolean }) => {
      const workspace = await openWorkspace('.');
      const view = await look(workspace);
      const task = resolveTask(view.world, given);
      const chain = why(view, task);
      // When ticks have stopped, or something holds up every task, that is the real reason.
      const general = [...(await readHealth(workspace.root, view)).items, ...view.plan.actionItems];
      const items = chain[0]?.state === 'done' ? [] : general.filter((item) => item.task === undefined);
      if (json) return printJson({ task, chain, action_items: items });

      const causes = chain.filter(({ depth, reason }) => depth === 0 || reason !== 'dependency');
      const shown = chain.length <= SHOWN ? chain : causes.slice(0, SHOWN);
      for (const reason of shown) printReason(reason, view.world.now);
      if (shown.length < chain.length) print(`(${chain.length - shown.length} more are in the chain: --json has all)`);
      printActionItems(items);
    });
}

function printReason({ depth, task, title, state, detail, until, command }: Reason, now: number): void {
  const indent = '  '.repeat(Math.min(depth, DEEPEST_INDENT));
  const ends = until === undefined ? '' : ` (${formatDuration(Date.parse(until) - now)} to go)`;
  print(`${indent}${paint('bold', oneLine(task))} ${oneLine(title, 70)} [${paintState(state)}]`);
  print(`${indent}  ${wrap(oneLine(detail, 1000) + ends, indent.length + 2)}`);
  if (command !== undefined) print(`${indent}  ${paint('cyan', oneLine(command, 1000))}`);
}
