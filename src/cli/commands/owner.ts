import { type Command, InvalidArgumentError } from 'commander';
import type { OwnerCommand } from '../../engine/owner/commands.ts';
import { oneLine } from '../../model/text.ts';
import { runOwnerCommand } from '../../app/owner.ts';
import { openWorkspace } from '../../app/workspace.ts';
import { print, withExamples } from '../output.ts';

export function register(program: Command): void {
  withExamples(program.command('retry <task>'), 'retry T3', 'retry T3 --note "Use the v2 endpoint"')
    .description("reset a task's counters and release it")
    .option('--note <TEXT>', 'pass this on to its agents')
    .action((task: string, { note }: { note?: string }) => say({ verb: 'retry', task, note }));
  withExamples(program.command('approve <task>'), 'approve T3', 'approve T3 --sha 4f2a9c1')
    .description("allow this commit's protected edits, or its merge when merge.auto is off")
    .option('--sha <SHA>', 'only if the change is still at this commit')
    .action((task: string, { sha }: { sha?: string }) => say({ verb: 'approve', task, sha }));
  withExamples(program.command('hold <task>'), 'hold T3')
    .description('keep a task unmerged until retry')
    .action((task: string) => say({ verb: 'hold', task }));
  withExamples(program.command('cancel <task>'), 'cancel T3')
    .description('give a task up; its work is kept')
    .action((task: string) => say({ verb: 'cancel', task }));
  withExamples(program.command('note <task> <TEXT...>'), 'note T3 "Keep the old flag working"')
    .description("pass a note on to a task's next agent")
    .action((task: string, words: string[]) => say({ verb: 'note', task, note: words.join(' ') }));
  withExamples(program.command('adopt'), 'adopt 41', 'adopt 41 --task T3 --drafted-by anthropic')
    .description('bring an existing pull request under the gates')
    .argument('<pr>', 'its number', pullNumber)
    .option('--task <ID>', 'the task that it does')
    .option('--drafted-by <LINEAGE>', 'the model family that wrote it, which will then not review it')
    .action((pr: number, { task, draftedBy }: { task?: string; draftedBy?: string }) =>
      say({ verb: 'adopt', pr, task, lineage: draftedBy?.toLowerCase() }),
    );
}

async function say(given: OwnerCommand): Promise<void> {
  const { task, message } = await runOwnerCommand(await openWorkspace('.'), given);
  print(oneLine(`${task}: ${message}.`));
}

function pullNumber(text: string): number {
  if (!/^#?\d+$/.test(text)) throw new InvalidArgumentError('Give the number of the pull request, such as 41.');
  return Number(text.replace('#', ''));
}
