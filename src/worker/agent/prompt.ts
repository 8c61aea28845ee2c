import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Role, writes } from '../../model/agent.ts';
import { showCommand } from '../../model/command.ts';
import { splitFrontMatter } from '../../model/front-matter.ts';
import type { CheckResult } from '../../model/job.ts';
import { fenced } from '../../model/text.ts';
import { decodeText } from '../../os/decode.ts';
import { unlessMissing } from '../../os/files.ts';
import { packagePath } from '../../os/package-files.ts';
import { assignmentOf, type JobContext } from '../context.ts';

/** Headed parts of a prompt. Empty ones are left out. */
export type Sections = Record<string, string | undefined>;

const RESULT = `End your reply with one of these two lines, and write nothing after it:

    RESULT: done
    RESULT: blocked <the decision that the owner must make>

A program reads that line. Any other ending counts as a failed attempt.`;

const VERDICT = `End your reply with one of these two lines, and write nothing after it:

    VERDICT: SIGN-OFF
    VERDICT: BLOCK <the main reason, in one sentence>

A program reads that line. Any other ending counts as a failed review.`;

/** The role's skill, the task, the job's own sections, and the form of the answer, which no skill can replace. */
export async function buildPrompt(
  context: Pick<JobContext, 'root' | 'spec'>,
  role: Role,
  sections: Sections = {},
): Promise<string> {
  const { task, notes, setbacks } = assignmentOf(context);
  const commands = [
    ...context.spec.config.checks.map(showCommand),
    ...task.proofs.flatMap(({ command }) => command ?? []),
  ];
  const parts: Sections = {
    [`The task: ${task.id}`]: `${task.file === '' ? '' : `From ${task.file}, line ${task.line}:\n\n`}${fenced(task.text, 'markdown')}`,
    "The author's instructions": role === 'implementer' || role === 'planner' ? task.prompt : undefined,
    Acceptance: bullets([...task.acceptance, ...task.proofs.map(({ text }) => `Proof: ${text}`)]),
    "The roadmap's ground rules": task.groundRules && fenced(task.groundRules, 'markdown'),
    'Commands that must pass': commands.length > 0 ? fenced(commands.join('\n')) : undefined,
    "Paths that need the owner's approval to change": writes(role)
      ? fenced(context.spec.config.protected.join('\n'))
      : undefined,
    'Notes from the owner': bullets(notes),
    'Earlier attempts': role === 'reviewer' || role === 'critic' ? undefined : bullets(setbacks),
    ...sections,
    'Your answer': writes(role) ? RESULT : role === 'reviewer' ? VERDICT : undefined,
  };
  const written = Object.entries(parts).flatMap(([heading, body]) =>
    body?.trim() ? [`## ${heading}\n\n${body}`] : [],
  );
  return `${[await skillOf(context.root, role), ...written].join('\n\n')}\n`;
}

export function checkResults(checks: CheckResult[]): string {
  return checks
    .map(({ command, pass, output }) => `${pass ? 'Passed' : 'FAILED'}:\n\n${fenced(`$ ${command}\n${output ?? ''}`)}`)
    .join('\n\n');
}

/** From the owner's checkout, never from a worktree: a change must not write its own reviewer's instructions. */
async function skillOf(root: string, role: Role): Promise<string> {
  const own = await unlessMissing(readFile(join(root, '.orchestrator', 'skills', role, 'SKILL.md')));
  const text = decodeText(own ?? (await readFile(packagePath('skills', role, 'SKILL.md'))));
  return splitFrontMatter(text).body;
}

function bullets(items: string[]): string {
  return items.map((item) => `- ${item.replaceAll('\n', '\n  ')}`).join('\n');
}
