import type { Config } from '../../config/config.ts';
import { showCommand } from '../../model/command.ts';
import type { Task } from '../../model/task.ts';
import { fenced, oneLine } from '../../model/text/text.ts';
import { joinSections, skillOf } from '../../worker/agent/prompt.ts';

/** What is to be drafted. A goal may come with either of the others. */
export interface Subject {
  goal?: string;
  document?: { name: string; text: string };
  split?: { task: Task; standing?: string; work?: string };
}

const TASKS_TOLD = 300;

const FORM = `Reply with the checklist alone, as Markdown in exactly this form. A program reads it.

${fenced(
  `# A short title

Goal: what a user can do once all is done, in the owner's own words.

What every task's agent must know: the choices that they share.

- [ ] ID1: What it does, in a line
  - Files: src/one.ts, test/one.test.ts
  - Done when: something that a reviewer can see to be true, a line for each
  - Proof: \`a command that fails now, and passes once the task is done\`
- [ ] ID2: The next (after: ID1)
  - Files: ...`,
  'markdown',
)}

A tester will hold the finished product to the \`Goal:\` line, so leave out nothing that the owner asked for. If the work has phases, give each a \`##\` heading with a \`Goal:\` line of its own.

If the owner must decide something before any useful checklist can be written, reply with just this line. Settle small questions yourself.

    RESULT: blocked <the decision that the owner must make>`;

/** `others` are the roadmap's tasks. */
export async function draftPrompt(root: string, config: Config, subject: Subject, others: Task[]): Promise<string> {
  const { goal, document, split } = subject;
  const listed = others
    .slice(-TASKS_TOLD)
    .map((task) => `${task.id} (${task.status})${mayBeAStrangers(task) ? '' : `: ${oneLine(task.title, 100)}`}`);
  return joinSections(await skillOf(root, 'drafter'), {
    'What the owner wants': goal && fenced(goal),
    'The document to work from':
      document &&
      `Cover all the work that ${document.name} still asks for, in its order where that matters. Agents will not see it, so carry over what each task needs.\n\n${fenced(document.text)}`,
    'The task to split':
      split &&
      `This task is too big for one agent. Write two or more parts that together do all of it, and meet each of its conditions.\n\n${fenced(split.task.text, 'markdown')}`,
    'How it stands': split?.standing && fenced(split.standing),
    'Its work so far':
      split?.work &&
      `None of this has merged. Each part's agent gets it, and takes what belongs to that part.\n\n${split.work}`,
    'Tasks that the roadmap has already':
      listed.length > 0 ? `Do not repeat them. Yours may come after them.\n\n${fenced(listed.join('\n'))}` : undefined,
    'Commands that must pass after each task':
      config.checks.length > 0 ? fenced(config.checks.map(showCommand).join('\n')) : undefined,
    Ids: `Call the tasks ${idsFor(subject, others)}, and so on.`,
    'Your answer': FORM,
  });
}

/** Harnesses keep no conversation, so the request is made again. */
export function mendPrompt(request: string, reply: string, faults: string[]): string {
  return joinSections(request.trimEnd(), {
    'Your first draft': fenced(reply, 'markdown'),
    'What is wrong with it': `${faults.map((fault) => `- ${fault}`).join('\n')}\n\nMend that, and reply with the whole checklist again.`,
  });
}

/** An issue that is closed, not admitted or edited since has whatever title its author last gave it. */
export function mayBeAStrangers({ tracker, status, problem }: Task): boolean {
  return tracker === 'issues' && (status !== 'open' || problem !== undefined);
}

function idsFor({ split }: Subject, others: Task[]): string {
  const whole = split?.task.id ?? '';
  if (/^[A-Z][\w.-]*\d$/.test(whole)) return `${whole}a, ${whole}b`;
  const highest = others.reduce((most, { id }) => Math.max(most, Number(/^T(\d+)/.exec(id)?.[1] ?? 0)), 0);
  return `T${highest + 1}, T${highest + 2}`;
}
