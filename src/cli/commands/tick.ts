import { type Command, Option } from 'commander';
import { describeJob } from '../../engine/explain/job-words.ts';
import { masked, secretsOf } from '../../harness/secrets.ts';
import type { Plan } from '../../model/plan.ts';
import { oneLine } from '../../model/text/text.ts';
import { tryLock } from '../../os/locks/lock.ts';
import { newItems } from '../../report/notices/item-key.ts';
import { readLastTick } from '../../report/last-tick.ts';
import { planJson } from '../../report/plan-json.ts';
import { progress } from '../../report/standup/data.ts';
import { statePath } from '../../os/state-folder.ts';
import { permitWaking, wakeTick } from '../../store/wake.ts';
import { boundedTick } from '../../tick/bounded-tick.ts';
import { look, type TickResult } from '../../tick/tick.ts';
import { reportFailedStart } from '../../app/upkeep.ts';
import { openWorkspace, type Workspace } from '../../app/workspace.ts';
import { print, printActionItems, printJson, table, withExamples } from '../output.ts';
import { printEvents } from '../progress.ts';

interface Options {
  dryRun?: boolean;
  wake?: boolean;
  woken?: boolean;
  json?: boolean;
}

const WAITS_SHOWN = 15;

export function register(program: Command): void {
  withExamples(program.command('tick'), 'tick --dry-run', 'tick --wake')
    .description('look, decide, start jobs, write the standup and exit')
    .option('--dry-run', 'show the plan and change nothing')
    .option('--wake', 'let a job that finishes start the next tick (for schedulers)')
    .addOption(new Option('--woken').hideHelp())
    .option('--json', 'print the plan as JSON')
    .action(async (options: Options) => {
      if (options.dryRun) return dryRun(await openWorkspace('.'), options);
      const workspace = await openWorkspace('.').catch(async (error: unknown) => {
        await reportFailedStart('.', error).catch(() => undefined);
        throw error;
      });
      await liveTick(workspace, options);
    });
}

async function dryRun(workspace: Workspace, { json }: Options): Promise<void> {
  const looked = await look(workspace);
  const moved = await workspace.repository.isStale(looked.world.git.tip).catch(() => undefined);
  const mended = moved !== undefined && looked.world.ledger.unfetched !== undefined;
  const view = mended ? await look(workspace, { reachable: true }) : looked;
  const { world, plan } = view;
  // If the remote does not answer, the plan cannot be called fresh.
  const stale = moved ?? true;
  if ('unknown' in world.forge) process.exitCode = 1;
  if (json)
    return printJson({ dry_run: true, stale, plan: planJson(view), standup_md: await workspace.reporter.draft(view) });

  print(
    `Dry run: nothing is changed.${stale ? ` The remote's ${world.git.base} may have moved: a real tick fetches it first.` : ''}\n`,
  );
  print(plan.actions.length + plan.waits.length > 0 ? table(planRows(plan)) : 'Nothing to do.');
  printActionItems(plan.actionItems, WAITS_SHOWN);
}

function planRows({ actions, waits }: Plan): string[][] {
  const hidden = waits.length - WAITS_SHOWN;
  return [
    ...actions.map((action) => [
      'next',
      action.task ?? '',
      action.kind === 'start' ? describeJob(action.job) : action.kind,
    ]),
    ...waits.slice(0, WAITS_SHOWN).map(({ task, detail }) => ['waits', task, detail]),
    ...(hidden > 0 ? [['waits', '', `${hidden} more: orchestrator tasks`]] : []),
  ];
}

async function liveTick(workspace: Workspace, { wake, woken, json }: Options): Promise<void> {
  const { root, config } = workspace;
  if (wake) await permitWaking(root, Date.now() + 2 * config.interval);
  // Under a scheduler, standard error is a log.
  const mask = (text: string): string => masked(text, secretsOf(config));
  const told = (await readLastTick(root))?.items ?? [];
  const result = await (woken ? wokenTick(workspace) : boundedTick(workspace)).catch((error: unknown) => {
    if (error instanceof Error) error.message = mask(error.message);
    throw error;
  });
  if ('skipped' in result) return json ? printJson(result) : print('Another tick is running.');
  if (result.moved && (wake || woken)) await wakeTick(root, process.env);

  if (json) printJson({ dry_run: false, stale: false, plan: planJson(result), standup_md: result.standup });
  else {
    printEvents(result.events);
    const fresh = newItems(result.plan.actionItems, told).map((item) => ({ ...item, message: mask(item.message) }));
    printActionItems(fresh, WAITS_SHOWN);
    const items = result.plan.actionItems.length;
    print(`${progress(result)}.${items > 0 ? ` ${items} for you: orchestrator status` : ''}`);
  }
  for (const failure of result.failures) process.stderr.write(`${oneLine(mask(failure), 1000)}\n`);
  if (result.failures.length > 0) process.exitCode = 1;
}

/** A job that ends during a tick must not be missed, so one woken tick waits its turn. Any further one can leave. */
async function wokenTick(workspace: Workspace): Promise<TickResult> {
  const leaveQueue = await tryLock(statePath(workspace.root, 'next-tick'), { purpose: 'waiting to tick' });
  if (!leaveQueue) return { skipped: 'locked' };
  return boundedTick(workspace, { timeout: workspace.config.limits.tick_timeout, onLocked: leaveQueue });
}
