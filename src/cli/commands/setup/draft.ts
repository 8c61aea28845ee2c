import { type Command, Option } from 'commander';
import { draft, type Drafted } from '../../../app/draft/draft.ts';
import type { DraftRequest } from '../../../app/draft/subject.ts';
import { CONFIG_PATH } from '../../../config/location.ts';
import { reportedSpend } from '../../../engine/agents/spend.ts';
import { InputError } from '../../../model/errors.ts';
import { oneLine, plural } from '../../../model/text/text.ts';
import { formatDuration, SECOND } from '../../../model/time.ts';
import { clip, paint, print, printJson, table, withExamples, wrap } from '../../output.ts';

const HEARTBEAT = 30 * SECOND;

export function register(program: Command): void {
  withExamples(
    program.command('draft [GOAL...]'),
    'draft "Let people sign in with a passkey"',
    'draft --from docs/design.md --out docs/plan.md',
    'draft --split T3',
  )
    .description('have the planner write a checklist for you to read and commit; it starts nothing')
    .addOption(new Option('--from <FILE>', 'work from this document').conflicts('split'))
    .option('--split <TASK>', 'cut a task that is too big into parts, which inherit its work so far')
    .option('--out <FILE>', "a new file (default: the roadmap's while there is none, else ROADMAP.draft.md)")
    .option('--json', 'print JSON')
    .action(async (words: string[], { json, ...flags }: DraftRequest & { json?: boolean }) => {
      const request = { ...flags, goal: words.join(' ').trim() || undefined };
      if ((request.goal ?? request.from ?? request.split) === undefined)
        throw new InputError('Say what to draft: a goal in quotes, --from FILE or --split TASK.');
      const drafted = await withProgress(request);
      if (drafted.faults.length > 0) process.exitCode = 1;
      if (!json) return printDrafted(drafted);
      const { file, tasks, faults, gaps } = drafted;
      printJson({
        file,
        tasks: tasks.map(({ id, title, dependsOn }) => ({ id, title, depends_on: dependsOn })),
        faults,
        gaps,
      });
    });
}

/** Progress goes to standard error, so that `--json` stays JSON. */
async function withProgress(request: DraftRequest): Promise<Drafted> {
  const began = Date.now();
  const step = (text: string): void => void process.stderr.write(`${oneLine(text, 600)}\n`);
  const heartbeat = setInterval(() => step(`Still at work, after ${formatDuration(Date.now() - began)}.`), HEARTBEAT);
  const interrupt = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.once(signal, () => interrupt.abort());
  const log = (text: string): void => {
    // Its calls of tools show where it is. Its words are the checklist.
    if (text.startsWith('> ')) process.stderr.write(`  ${clip(oneLine(text.slice(2), 160), 3)}\n`);
  };
  try {
    return await draft('.', request, { signal: interrupt.signal, step, log });
  } finally {
    clearInterval(heartbeat);
  }
}

function printDrafted({ file, tasks, faults, gaps, isRoadmap, runs }: Drafted): void {
  const spend = reportedSpend(runs);
  const spent = spend === undefined ? '' : ` (${spend})`;
  print(`Wrote ${plural(tasks.length, 'task')} to ${oneLine(file)}${spent}.\n`);
  print(
    table(
      tasks.map(({ id, title, dependsOn }) => [
        '',
        id,
        title,
        dependsOn.length > 0 ? `after ${dependsOn.join(', ')}` : '',
      ]),
    ),
  );
  if (faults.length + gaps.length > 0)
    print(`\n${paint('yellow', faults.length > 0 ? 'Mend these first' : 'Worth adding')}`);
  for (const line of [...faults, ...gaps]) print(`  - ${wrap(oneLine(line, 600), 4)}`);
  print('\nRead it, the Proof commands above all: they will be run. Nothing starts until it is committed and pushed.');
  const whole = tasks[0]?.splitFrom;
  const paste = whole === undefined ? 'into your roadmap' : `into your roadmap, in place of ${oneLine(whole)}`;
  if (!isRoadmap) print(wrap(`Move its tasks ${paste}, or list the file under roadmap: in ${CONFIG_PATH}.`, 0));
}
