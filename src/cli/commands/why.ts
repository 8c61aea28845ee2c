import type { Command } from 'commander';
import { openWorkspace } from '../../app/workspace.ts';
import { stackWith } from '../../engine/explain/stacks.ts';
import { stateInWords } from '../../engine/explain/task-views.ts';
import { causesIn, type Reason, why } from '../../engine/explain/why.ts';
import { resolveTask } from '../../engine/owner/commands.ts';
import { publicItem } from '../../model/plan.ts';
import { oneLine, plural } from '../../model/text/text.ts';
import { formatDuration } from '../../model/time.ts';
import { readHealth } from '../../report/health.ts';
import { look } from '../../tick/tick.ts';
import { paint, paintState, print, printActionItems, printJson, printStack, withExamples, wrap } from '../output.ts';

const SHOWN = 8;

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
      const stack = stackWith(view, task);
      if (json) return printJson({ task, chain, stack, action_items: items.map(publicItem) });

      const { direct, roots, between } = causesIn(view, chain);
      printReasons(chain.slice(0, 1), '', view.world.now);
      if (chain[0]?.folder !== undefined) print(`  Folder: ${oneLine(chain[0].folder, 1000)}`);
      printReasons(direct, '  ', view.world.now);
      if (roots.length > 0) print(`At the root${between > 0 ? `, behind ${plural(between, 'other task')}` : ''}:`);
      printReasons(roots, '  ', view.world.now);
      if (stack) printStack(stack, true);
      printActionItems(items);
    });
}

function printReasons(reasons: Reason[], indent: string, now: number): void {
  const say = (text: string): void => print(`${indent}  ${wrap(oneLine(text, 1000), indent.length + 2)}`);
  for (const reason of reasons.slice(0, SHOWN)) {
    const { task, title, state, detail, until, advice, command } = reason;
    print(
      `${indent}${paint('bold', oneLine(task))} ${oneLine(title, 70)} [${paintState(state, stateInWords(reason))}]`,
    );
    say(until === undefined ? detail : `${detail} (${formatDuration(Date.parse(until) - now)} to go)`);
    if (reason.audit !== undefined && !detail.includes(reason.audit)) say(`Audit: ${reason.audit}`);
    if (advice !== undefined) say(advice);
    if (command !== undefined) print(`${indent}  ${paint('cyan', oneLine(command, 1000))}`);
  }
  if (reasons.length > SHOWN) print(`${indent}and ${reasons.length - SHOWN} more: --json has all`);
}
