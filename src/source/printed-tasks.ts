import * as z from 'zod';
import { type Command, showCommand } from '../model/command.ts';
import { InputError } from '../model/errors.ts';
import type { Task } from '../model/task.ts';
import { oneLine } from '../model/text/text.ts';
import { ticketTask } from '../roadmap/issue-task.ts';
import { priorityOf } from '../roadmap/markdown/headline.ts';
import { standingOf } from '../roadmap/status.ts';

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
  issue_type: z.string().nullish(),
  assignee: z.unknown().optional(),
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

/** The tasks in what a tracker's command has printed. */
export function printedTasks(output: string, command: Command): Task[] {
  const tickets = ticketsIn(output, command);
  const byId = new Map(tickets.map((ticket) => [ticket.id, ticket]));
  const parts = tickets.flatMap((ticket) => linked(ticket, 'parent-child').map((of) => ({ of, id: ticket.id })));
  /** What an epic waits for, its children wait for too. */
  const blockersOf = (ticket: Ticket): string[] => {
    const family = new Set([ticket]);
    for (const one of family) for (const id of linked(one, 'parent-child')) family.add(byId.get(id) ?? ticket);
    const blockers = [...family].flatMap((one) => linked(one, 'blocks', 'waits-for'));
    // An epic may also name its own children as its blockers.
    const isKin = (id: string): boolean =>
      [...family].some((one) => one.id === id || parts.some((part) => part.id === id && part.of === one.id));
    return [...new Set([...linked(ticket, 'blocks', 'waits-for'), ...blockers.filter((id) => !isKin(id))])];
  };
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
    const waitsFor = blockersOf(ticket);
    // That tracker works out "blocked" from the same prerequisites.
    const standing = standingOf(status === 'blocked' && waitsFor.length > 0 ? '' : (status ?? ''));
    const skipReason = standing.status === 'open' ? whyNotOurs(ticket) : undefined;
    return {
      ...task,
      ...(skipReason === undefined ? standing : { status: 'skipped', skipReason }),
      priority: priorityOf(ticket.priority ?? '') ?? task.priority,
      proofs: [...task.proofs, ...proofs],
      files: [...task.files, ...(ticket.files ?? [])],
      url: ticket.url ?? undefined,
      elsewhere: [...waitsFor, ...parts.filter(({ of }) => of === id).map((part) => part.id)],
    };
  });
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

function linked({ depends_on, dependencies }: Ticket, ...types: string[]): string[] {
  const links = [...(depends_on ?? []), ...(dependencies ?? [])];
  return links.filter(({ type }) => types.includes(type)).map(({ depends_on_id }) => depends_on_id);
}

/** Open work that Beads would not offer. Its tasks are known by their `issue_type` or `assignee`. */
function whyNotOurs(ticket: Ticket): string | undefined {
  const { status, issue_type, assignee } = ticket;
  const [condition] = linked(ticket, 'conditional-blocks');
  if (condition !== undefined) return `it is only wanted if ${condition} fails. Remove that link to have it done`;
  if (!/^(in_progress|hooked)$/.test(status ?? '') || !(issue_type || assignee)) return undefined;
  return `${typeof assignee === 'string' && assignee ? oneLine(assignee, 80) : 'somebody'} has claimed it`;
}
