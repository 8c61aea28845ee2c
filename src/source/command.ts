import { execa } from 'execa';
import * as z from 'zod';
import type { SourceEntry } from '../config/sources.ts';
import { type Command, showCommand } from '../model/command.ts';
import { InputError } from '../model/errors.ts';
import type { Task } from '../model/task.ts';
import { oneLine, plural, tail } from '../model/text/text.ts';
import { MINUTE } from '../model/time.ts';
import { ticketTask } from '../roadmap/issue-task.ts';
import { MAX_FILE_BYTES } from '../roadmap/limits.ts';
import { priorityOf } from '../roadmap/markdown/headline.ts';
import { standingOf } from '../roadmap/status.ts';
import type { SourceDescriptor } from './descriptor.ts';
import { keepListing, lastListing, readTracker } from './last-listing.ts';

const word = z.union([z.string(), z.number().transform(String)]);
const texts = z.union([z.string().transform((one) => [one]), z.array(z.string())]).nullish();
/** The second form is that of Beads, where only some types of link make a task wait. */
const need = z.union([
  word.transform((id) => ({ depends_on_id: id, type: 'blocks' })),
  z.object({ depends_on_id: word, type: z.string() }),
]);
const ticketSchema = z.object({
  id: word.pipe(z.string().regex(/^[^\s-]\S*$/, 'must be one word that does not start with "-"')),
  title: z.string().trim().min(1),
  text: texts,
  description: texts,
  design: texts,
  status: z.string().nullish(),
  priority: word.nullish(),
  labels: z.array(z.string()).nullish(),
  depends_on: z.array(need).nullish(),
  dependencies: z.array(need).nullish(),
  acceptance: texts,
  acceptance_criteria: texts,
  proofs: texts,
  files: texts,
  url: z.url({ protocol: /^https?$/ }).nullish(),
});
type Ticket = z.infer<typeof ticketSchema>;

/** For each task, the command that listed it, and whether that has been told of its merge. */
type Memory = Array<{ id: string; command: string; told?: boolean }>;

/** Any tracker, through a command that prints its tasks as JSON. */
export const commandSource: SourceDescriptor<'command'> = (entries, { checkout: { root } }) => ({
  list: ({ mayWrite }) =>
    readTracker<Memory>({ root, kind: 'command', mayWrite }, async (last) => {
      const [tasks, memory]: [Task[], Memory] = [[], []];
      for (const { command } of entries) {
        const listed = tasksOf(ticketsIn(await run(root, command, { ORCHESTRATOR_EVENT: 'list' }), command));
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

function ticketsIn(output: string, command: Command): Ticket[] {
  const refusal = (cause: string): InputError =>
    new InputError(
      `The roadmap's command ${showCommand(command)} ${cause}. It must print a JSON list such as [{"id": "T1", "title": "Add a route"}], and all else on standard error.`,
    );
  let json: { tasks?: unknown; data?: unknown } | null;
  try {
    json = JSON.parse(output.trim()) as typeof json;
  } catch {
    throw refusal(
      output.trim() === ''
        ? 'printed nothing'
        : `printed something that is not JSON ("${oneLine(output.slice(0, 1000), 60)}")`,
    );
  }
  const parsed = z.array(ticketSchema).safeParse(json?.tasks ?? json?.data ?? json);
  if (parsed.success) return parsed.data;
  const { path: [index, ...key] = [], message } = parsed.error.issues[0] ?? {};
  throw refusal(
    typeof index === 'number'
      ? `printed a task, number ${index + 1}, with a fault in ${key.join('.') || 'its form'} (${message})`
      : 'printed JSON that is no list of tasks',
  );
}

function tasksOf(tickets: Ticket[]): Task[] {
  const linksOf = ({ depends_on, dependencies }: Ticket): Array<z.infer<typeof need>> => [
    ...(depends_on ?? []),
    ...(dependencies ?? []),
  ];
  const parts = tickets.flatMap((ticket) =>
    linksOf(ticket)
      .filter(({ type }) => type === 'parent-child')
      .map(({ depends_on_id: of }) => ({ of, id: ticket.id })),
  );
  return tickets.map((ticket) => {
    const { id, title, status } = ticket;
    const acceptance = [...(ticket.acceptance ?? []), ...(ticket.acceptance_criteria ?? [])].filter(Boolean);
    const proofs = (ticket.proofs ?? []).map((command) => ({ text: command, command }));
    const body = [
      ticket.text,
      ticket.description,
      ticket.design,
      acceptance.map((line) => `Done when: ${line}`),
    ].flatMap((part) => part ?? []);
    const task = ticketTask({ id, title, body: body.join('\n\n'), labels: ticket.labels ?? [] });
    const waitsFor = linksOf(ticket).filter(({ type }) => /^(?:blocks|conditional-blocks|waits-for)$/.test(type));
    return {
      ...task,
      // That tracker works out "blocked" from the same prerequisites.
      ...standingOf(status === 'blocked' && waitsFor.length > 0 ? '' : (status ?? '')),
      priority: priorityOf(ticket.priority ?? '') ?? task.priority,
      proofs: [...task.proofs, ...proofs],
      files: [...task.files, ...(ticket.files ?? [])],
      url: ticket.url ?? undefined,
      elsewhere: [
        ...waitsFor.map(({ depends_on_id: other }) => other),
        ...parts.filter(({ of }) => of === id).map((part) => part.id),
      ],
    };
  });
}
