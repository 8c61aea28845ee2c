import type { Command } from 'commander';
import { format } from 'date-fns/format';
import { existsSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { openWorkspace, type Workspace } from '../../app/workspace.ts';
import { resolveTask } from '../../engine/owner/commands.ts';
import { InputError } from '../../model/errors.ts';
import type { Event } from '../../model/plan.ts';
import { commandLine } from '../../model/remedy.ts';
import { oneLine, printable } from '../../model/text/text.ts';
import { unlessMissing } from '../../os/files.ts';
import { readEvents } from '../../store/events.ts';
import { jobFolder } from '../../store/job-folder.ts';
import { look } from '../../tick/tick.ts';
import { paint, print, printJson, withExamples } from '../output.ts';

interface Options {
  follow?: boolean;
  all?: boolean;
  json?: boolean;
}

const LAST_LINES = 40;
const POLL = 250;
const POLLS_A_LOOK = 20;

export function register(program: Command): void {
  withExamples(program.command('logs <task>'), 'logs T3', 'logs T3 -f', 'logs T3 --all')
    .description("show a task's history, with the output of each of its jobs")
    .option('-f, --follow', 'go on printing until the task is over or needs you')
    .option('--all', `show all of each job's output, not its last ${LAST_LINES} lines`)
    .option('--json', 'print its events, and the path of each log, as JSON')
    .action(async (given: string, { follow, all, json }: Options) => {
      if (follow && json) throw new InputError('--json prints once, so it does not go with --follow. Leave one out.');
      const workspace = await openWorkspace('.');
      const task = resolveTask((await look(workspace)).world, given);
      const logOf = ({ job, kind }: Event): string | undefined =>
        job !== undefined && kind.endsWith('-started') ? jobFolder(workspace.root, job).log : undefined;
      const history = async (): Promise<Event[]> =>
        (await readEvents(workspace.root)).filter((event) => event.task === task);
      if (json) {
        const events = (await history()).map((event) => ({
          ...event,
          at: new Date(event.at).toISOString(),
          log: logOf(event),
        }));
        return printJson({ task, events });
      }

      const read = new Map<string, number>();
      let seen = 0;
      const catchUp = async (most: number): Promise<void> => {
        for (const [log, from] of read) read.set(log, await printLog(log, from, most));
        for (const event of (await history()).slice(seen)) {
          seen++;
          print(
            `${paint('dim', format(event.at, 'yyyy-MM-dd HH:mm:ss'))}  ${paint('bold', oneLine(event.message, 1000))}`,
          );
          const log = logOf(event);
          if (log === undefined || read.has(log)) continue;
          if (existsSync(dirname(log))) read.set(log, await printLog(log, 0, most));
          else print(paint('dim', '    (its output has been pruned: see keep.jobs)'));
        }
      };
      await catchUp(all ? Infinity : LAST_LINES);
      if (seen === 0)
        print(`Nothing is recorded for ${oneLine(task)}. To see why: ${oneLine(commandLine({ verb: 'why', task }))}`);
      for (let polls = 0, going = follow; going; polls++) {
        if (polls % POLLS_A_LOOK === 0) going = await mayMove(workspace, task);
        await sleep(POLL);
        await catchUp(Infinity);
      }
    });
}

async function mayMove(workspace: Workspace, task: string): Promise<boolean> {
  const state = (await look(workspace)).plan.tasks.find(({ id }) => id === task)?.state;
  return state === 'active' || state === 'ready' || state === 'waiting';
}

/** Prints the whole lines after byte `from`, at most the last `most`, and returns where they end. */
async function printLog(path: string, from: number, most: number): Promise<number> {
  const file = await unlessMissing(open(path));
  if (!file) return from;
  const bytes = Buffer.concat((await file.createReadStream({ start: from }).toArray()) as Buffer[]);
  const end = bytes.lastIndexOf('\n') + 1;
  const lines = printable(bytes.toString('utf8', 0, end))
    .split('\n')
    .slice(0, -1);
  if (lines.length > most) print(paint('dim', `    (${lines.length - most} earlier lines: --all, or ${path})`));
  for (const line of lines.slice(-most)) print(`    ${line}`.trimEnd());
  return from + end;
}
