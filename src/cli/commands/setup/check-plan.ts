import type { Command } from 'commander';
import { createInterface } from 'node:readline';
import { type CheckedPlan, checkPlan } from '../../../app/check-plan.ts';
import { giveCommand } from '../../../app/give-command.ts';
import { openWorkspace } from '../../../app/workspace.ts';
import { reportedSpend } from '../../../engine/agents/spend.ts';
import type { OwnerCommand } from '../../../engine/owner/command.ts';
import { messageOf } from '../../../model/errors.ts';
import { oneLine, plural, short } from '../../../model/text/text.ts';
import { type PlanReport, planReport } from '../../../report/plan-report.ts';
import { paint, print, printJson, withExamples, wrap } from '../../output.ts';

type Entry = { task?: string; text: string; command?: string };

export function register(program: Command): void {
  withExamples(program.command('check-plan'), 'check-plan', 'check-plan --json')
    .description('have the reviewer read the roadmap now, and answer its questions before you leave')
    .option('--json', 'print JSON, and ask nothing')
    .action(async ({ json }: { json?: boolean }) => {
      const checked = await untilInterrupted();
      const report = planReport(checked.world, checked.remarks);
      if (json) return printJson({ reviewed: checked.reviewed, ...report });
      const asks = process.stdin.isTTY && process.stdout.isTTY;
      printReport(checked, report, asks);
      if (asks) await takeAnswers(report);
    });
}

/** Progress goes to standard error, so that `--json` stays JSON. */
async function untilInterrupted(): Promise<CheckedPlan> {
  const interrupt = new AbortController();
  const abort = (): void => interrupt.abort();
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
  const workspace = await openWorkspace('.');
  for (const signal of signals) process.once(signal, abort);
  try {
    const step = (text: string): void => void process.stderr.write(`${oneLine(text, 600)}\n`);
    return await checkPlan(workspace, { signal: interrupt.signal, step });
  } finally {
    for (const signal of signals) process.off(signal, abort);
  }
}

function printReport({ world, reviewed, runs }: CheckedPlan, report: PlanReport, asks: boolean): void {
  const where = `${world.git.base} at ${short(world.git.tip)}`;
  const spend = reportedSpend(runs);
  const spent = spend === undefined ? '' : ` (${spend})`;
  print(
    reviewed > 0
      ? `Reviewed ${plural(reviewed, 'task')} on ${where}${spent}.`
      : `No task on ${where} has yet to start.`,
  );
  const sections: Record<string, Entry[]> = {
    'The plan is held': report.held,
    'Order that was added': report.after.map(({ task, after }) => ({ task, text: `after ${after}` })),
    'In no task': report.missing.map(({ file, line, text }) => ({
      text: `${[file, line ?? []].flat().join(':')}: ${text}`,
    })),
    'Too big': report.too_big,
    'No way to prove it': report.no_proof,
    'Perhaps not work': report.not_work,
    Questions: report.questions,
  };
  const filled = Object.entries(sections).filter(([, entries]) => entries.length > 0);
  if (reviewed > 0 && filled.length === 0) print('The reviewer has no questions.');
  for (const [heading, entries] of filled) {
    if (asks && (entries === report.not_work || entries === report.questions)) continue;
    print(`\n${paint('bold', heading)}`);
    for (const { task, text, command } of entries) {
      print(`  ${wrap(oneLine(task === undefined ? text : `${task}: ${text}`, 800), 2)}`);
      if (command !== undefined) print(`    ${paint('cyan', oneLine(command, 1000))}`);
    }
  }
}

/** Each answer is recorded as it is given, so Ctrl-C loses none. */
async function takeAnswers({ not_work, questions }: PlanReport): Promise<void> {
  const doubts = [...not_work, ...questions];
  const tasks = [...new Set(doubts.map(({ task }) => task))];
  if (tasks.length === 0) return;
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  terminal.on('SIGINT', () => terminal.close());
  const lines = terminal[Symbol.asyncIterator]();
  let [left, closed] = [tasks.length, false];
  terminal.on('close', () => (closed = true));
  for (const task of tasks) {
    const own = doubts.filter((doubt) => doubt.task === task);
    const isWish = not_work.some((doubt) => doubt.task === task);
    print(`\n${paint('bold', oneLine(`${task}: ${own[0]?.title}`))}`);
    for (const doubt of own)
      print(`  ${wrap(`${not_work.includes(doubt) ? 'Perhaps not work: ' : ''}${doubt.text}`, 2)}`);
    terminal.setPrompt(isWish ? 'Build it? y, n, or what you meant (Enter skips): ' : 'Your answer (Enter skips): ');
    if (!closed) terminal.prompt();
    const line = await lines.next();
    if (line.done) break;
    const command = commandFor(task, line.value.trim(), isWish);
    if (!command) continue;
    const reply = await giveCommand('.', command).catch((error: unknown) => print(messageOf(error)));
    if (!reply) continue;
    print(reply.message);
    left--;
  }
  terminal.close();
  if (left > 0) print(`\n${plural(left, 'task')} will wait for you. For the commands: orchestrator status`);
}

/** An answer lets a task be built, so any that opens with a no cancels it instead. */
function commandFor(task: string, said: string, isWish: boolean): OwnerCommand | undefined {
  if (said === '') return undefined;
  if (isWish && /^(?:n|no|nope|cancel)(?![\p{L}\d])/iu.test(said)) return { verb: 'cancel', task };
  return isWish && /^y(?:es)?$/i.test(said) ? { verb: 'release', task } : { verb: 'answer', task, text: said };
}
