import { type Command, InvalidArgumentError } from 'commander';
import { giveCommand, type Reply } from '../../app/give-command.ts';
import type { OwnerCommand } from '../../engine/owner/command.ts';
import { interruptGit } from '../../git/git.ts';
import { InputError } from '../../model/errors.ts';
import { plural, printable } from '../../model/text/text.ts';
import { print, printJson, withExamples } from '../output.ts';

interface Flags {
  json?: boolean;
  note?: string;
  keepHold?: boolean;
  sha?: string;
  reason?: string;
  now?: boolean;
  task?: string;
  draftedBy?: string;
}

const SHA = ['--sha <SHA>', 'only if the change is still at this commit'] as const;

const DASHES = 'Give the task and then the text, with -- between them if the text starts with a dash.';
const STILL_WAITING = 'Waiting for a tick or for the remote. hold, stop, cancel and pause never wait for either.\n';

const PLAIN = [
  ['hold', 'keep a task unmerged until release'],
  ['release', 'lift a hold, a stop or a cancel, and nothing else; kept work is taken up again'],
  ['take', "end a task's jobs, so that you can work in its folder, which is the last line printed"],
  ['hand-back', "send what is in a task's folder through the gates, with no implementer"],
  ['cancel', 'give a task up; its work is kept'],
] as const;

export function register(program: Command): void {
  const command = (usage: string, description: string, ...examples: string[]): Command =>
    withExamples(program.command(usage), ...examples)
      .description(description)
      .option('--json', 'print JSON');

  command(
    'answer <task> <TEXT...>',
    "answer an agent's question; it lifts no hold and resets no limit",
    'answer T3 "Use the v2 endpoint"',
  )
    .showHelpAfterError(DASHES)
    .action((task: string, words: string[], { json }: Flags) =>
      say({ verb: 'answer', task, text: words.join(' ') }, json),
    );
  command(
    'note <task> <TEXT...>',
    "pass a note on to a task's next agent",
    'note T3 "Keep the old flag working"',
    'note T3 "Leave the parser alone" --now',
  )
    .showHelpAfterError(DASHES)
    .option('--now', 'start its agent again with the note, or else a fixer')
    .action((task: string, words: string[], { now, json }: Flags) =>
      say({ verb: 'note', task, note: words.join(' '), now }, json),
    );
  command(
    'revise <task> <TEXT...>',
    'send an open change back to a fixer, whatever it waits for; it costs no fix round',
    'revise T3 "Add a --quiet flag too"',
  )
    .showHelpAfterError(DASHES)
    .action((task: string, words: string[], { json }: Flags) =>
      say({ verb: 'revise', task, text: words.join(' ') }, json),
    );
  command(
    'approve <task...>',
    "allow this commit's protected edits, or its merge when merge.auto is off",
    'approve T3 T4',
    'approve T3 --sha 4f2a9c1',
    'approve T3 T4 --sha 4f2a9c1,07be3d5',
  )
    .option('--sha <SHA>', 'only if the change is still at this commit; for several tasks, one each, with commas')
    .action(approveEach);
  command(
    'overrule <task>',
    'sign off in place of a BLOCK; never in place of checks, CI or hardware',
    'overrule T3 --reason "The caller checks for null"',
  )
    .requiredOption('--reason <TEXT>', 'why the BLOCK is mistaken; it goes into the evidence')
    .option(...SHA)
    .action((task: string, { reason = '', sha, json }: Flags) => say({ verb: 'overrule', task, reason, sha }, json));
  for (const [verb, description] of PLAIN) {
    command(`${verb} <task>`, description, `${verb} T3`).action((task: string, { json }: Flags) =>
      say({ verb, task }, json),
    );
  }
  command('retry <task>', "reset a task's counters and release it", 'retry T3', 'retry T3 --note "Use the v2 endpoint"')
    .option('--note <TEXT>', 'pass this on to its agents')
    .option('--keep-hold', 'leave a hold on it')
    .action((task: string, { note, keepHold, json }: Flags) => say({ verb: 'retry', task, note, keepHold }, json));
  command(
    'revert <task>',
    'take a merged task out again, through the gates, and reopen it',
    'revert T3 --reason "It breaks logins"',
  )
    .option('--reason <TEXT>', "for the evidence, and for the task's next agent")
    .action((task: string, { reason, json }: Flags) => say({ verb: 'revert', task, reason }, json));
  command(
    'adopt',
    'bring an existing pull request under the gates',
    'adopt 41',
    'adopt 41 --task T3 --drafted-by anthropic',
  )
    .argument('<pr>', 'its number', pullNumber)
    .option('--task <ID>', 'the task that it does')
    .option('--drafted-by <LINEAGE>', 'the model family that wrote it, which will then not review it')
    .action((pr: number, { task, draftedBy, json }: Flags) =>
      say({ verb: 'adopt', pr, task, lineage: draftedBy?.toLowerCase() }, json),
    );
}

export async function say(given: OwnerCommand, json: boolean | undefined): Promise<void> {
  const slow = setTimeout(() => process.stderr.isTTY && process.stderr.write(STILL_WAITING), 10_000).unref();
  const reply = await giveCommand('.', given).finally(() => {
    clearTimeout(slow);
    dropHungRequests();
  });
  if (json) return printJson(reply);
  print(printable(reply.message));
  if (reply.folder !== undefined) print(reply.folder);
}

/** One task that cannot be approved keeps none of the others from it. */
async function approveEach(tasks: string[], { sha, json }: Flags): Promise<void> {
  // PowerShell passes a list with commas on as one with spaces.
  const shas = sha?.trim().split(/[\s,]+/);
  if (shas && (shas.length !== tasks.length || shas.includes('')))
    throw new InputError(
      `--sha names ${plural(shas.filter(Boolean).length, 'commit')} for ${plural(tasks.length, 'task')}. Give one for each, in the same order, with commas between them.`,
    );
  if (tasks.length === 1) return say({ verb: 'approve', task: tasks[0] ?? '', sha: shas?.[0] }, json);
  const [replies, refusals]: [Reply[], string[]] = [[], []];
  for (const [task, seen] of new Map(tasks.map((one, at) => [one, shas?.[at]]))) {
    try {
      replies.push(await giveCommand('.', { verb: 'approve', task, sha: seen }));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      refusals.push(error.message);
    }
  }
  if (json) printJson(replies);
  else for (const { message } of replies) print(printable(message));
  if (refusals.length > 0) throw new InputError(refusals.join('\n'));
}

/** Exits shortly, should a request that the command has given up on keep the process alive. */
export function dropHungRequests(): void {
  setTimeout(() => {
    interruptGit();
    process.exit();
  }, 500).unref();
}

function pullNumber(text: string): number {
  if (!/^#?\d+$/.test(text)) throw new InvalidArgumentError('Give the number of the pull request, such as 41.');
  return Number(text.replace('#', ''));
}
