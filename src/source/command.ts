import { execa } from 'execa';
import type { SourceEntry } from '../config/sources.ts';
import { type Command, showCommand } from '../model/command.ts';
import { InputError } from '../model/errors.ts';
import type { Task } from '../model/task.ts';
import { oneLine, plural, tail } from '../model/text/text.ts';
import { MINUTE } from '../model/time.ts';
import { MAX_FILE_BYTES } from '../roadmap/limits.ts';
import type { SourceDescriptor } from './descriptor.ts';
import { keepListing, lastListing, readTracker } from './last-listing.ts';
import { printedTasks } from './printed-tasks.ts';

/** For each task, the command that listed it, and whether that has been told of its merge. */
type Memory = Array<{ id: string; command: string; told?: boolean }>;

/** Any tracker, through a command that prints its tasks as JSON. */
export const commandSource: SourceDescriptor<'command'> = (entries, { checkout: { root } }) => ({
  list: ({ mayWrite }) =>
    readTracker<Memory>({ root, kind: 'command', mayWrite }, async (last) => {
      const [tasks, memory]: [Task[], Memory] = [[], []];
      for (const { command } of entries) {
        const listed = printedTasks(await run(root, command, { ORCHESTRATOR_EVENT: 'list' }), command);
        tasks.push(...listed);
        memory.push(...listed.map(({ id }) => ({ id, command: showCommand(command) })));
      }
      // A command may list only open tasks. One that has merged still counts as a prerequisite that is met.
      const told = last?.memory.filter((entry) => entry.told) ?? [];
      const gone = told.filter(({ id }) => !tasks.some((task) => task.id === id));
      const done = last?.roadmap.tasks.filter(({ id }) => gone.some((entry) => entry.id === id)) ?? [];
      return {
        roadmap: {
          tasks: [...done.map((task): Task => ({ ...task, status: 'done', text: '', elsewhere: [] })), ...tasks],
          problems: [],
          reading: `${plural(tasks.length, 'task')} from ${entries.map(({ command }) => showCommand(command)).join(' and ')}`,
        },
        memory: [...gone, ...memory.map((entry) => told.find(({ id }) => id === entry.id) ?? entry)],
      };
    }),
  async recordDone({ task, sha }) {
    const last = await lastListing<Memory>(root, 'command');
    const listed = last?.memory.find(({ id }) => id === task);
    const entry = entries.find(({ command }) => showCommand(command) === listed?.command) ?? entries[0];
    if (entry)
      await run(root, doneCommand(entry, task, sha), {
        ORCHESTRATOR_EVENT: 'done',
        ORCHESTRATOR_TASK: task,
        ORCHESTRATOR_SHA: sha,
      });
    if (!last || !listed) return;
    listed.told = true;
    await keepListing(root, 'command', last);
  },
});

/** An id is never written into a shell line, which finds it in a variable. */
function doneCommand({ command, done }: SourceEntry<'command'>, task: string, sha: string): Command {
  if (done !== undefined) return typeof done === 'string' ? done : [...done, task];
  return typeof command === 'string' ? command : [...command, 'done', task, sha];
}

async function run(cwd: string, command: Command, env: Record<string, string>): Promise<string> {
  const [file = '', ...args] = typeof command === 'string' ? [command] : command;
  const ran = await execa(file, args, {
    cwd,
    env,
    shell: typeof command === 'string',
    stdin: 'ignore',
    timeout: MINUTE,
    maxBuffer: MAX_FILE_BYTES,
    reject: false,
    windowsHide: true,
  });
  if (!ran.failed) return ran.stdout;
  const said = oneLine(tail(ran.stderr.trim() || ran.stdout.trim(), 300));
  const cause = ran.timedOut
    ? 'did not end within a minute'
    : ran.isMaxBuffer
      ? 'printed more than 20 MB'
      : ran.exitCode === undefined
        ? `could not be run (${ran.code ?? ran.signal})`
        : `exited with code ${ran.exitCode}${said && `: ${said}`}`;
  throw new InputError(
    `The roadmap's command ${showCommand(command)} ${cause}. Run it in the repository's top folder, and mend it there.`,
  );
}
