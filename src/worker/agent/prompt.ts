import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { JobSpec } from '../../engine/dispatch/job-spec.ts';
import { type Role, writes } from '../../model/agent.ts';
import { showCommand } from '../../model/command.ts';
import { splitFrontMatter } from '../../model/text/front-matter.ts';
import type { CheckResult } from '../../model/job.ts';
import { PROPOSAL_FORM } from '../../model/message/proposed.ts';
import { fenced } from '../../model/text/text.ts';
import { decodeText } from '../../os/decode.ts';
import { unlessMissing } from '../../os/files.ts';
import { packagePath } from '../../os/package-files.ts';
import { AUDIT_AHEAD } from '../audit/words-for-agents.ts';
import { assignmentOf, type JobContext } from '../context.ts';
import { answerRules } from './answer-forms.ts';
import { conventionsIn } from './conventions.ts';
import { earlierFindings, lastExplanation, prerequisiteReports } from './earlier-words.ts';
import { lessonsSection } from './lessons.ts';

/** Headed parts of a prompt. Empty ones are left out. */
export type Sections = Record<string, string | undefined>;

const SUPERSEDES =
  'The proofs of finished tasks whose files you touch are run too, and must go on passing. Only if your task calls for the very behaviour that breaks one, leave it, and write a line `SUPERSEDES: <its task> <why>` before your last. The reviewer decides.';

const LESSON =
  'If you lost time on something about this repository that the next agent would meet too, note it just before your last line. Name the file that it concerns in backticks. Most tasks have none.\n\n    LESSON: <the fact, with its path>';

const CONVENTIONAL =
  'This repository uses Conventional Commits, and its releases are made from them. Word yours as `type(scope): description`, with the types and scopes that `git log` shows, and add a `BREAKING CHANGE:` paragraph if users must change something.';

const COMMITS_KEPT =
  'The change lands as one commit. If you commit, the words and trailers of your commits are kept in it. Leave closing issues to the orchestrator.';

type Asking = Pick<JobContext, 'root' | 'spec'>;

/**
 * The role's skill, the task, the job's own sections, and the form of the answer. An owner's skill replaces only the
 * first, so all that a role must know of how it is run is said here. A job's section replaces one of the same heading.
 */
export async function buildPrompt(context: Asking, role: Role, sections: Sections = {}): Promise<string> {
  const { task, notes, briefing } = assignmentOf(context);
  const commands = [
    ...context.spec.config.checks.map(showCommand),
    ...task.proofs.flatMap(({ command }) => command ?? []),
  ];
  // A runnable proof is among the commands, and any other is usually in the task's text.
  const unseen = task.proofs.filter(({ text, command }) => command === undefined && !task.text.includes(text));
  const parts: Sections = {
    [`The task: ${task.id}`]: `${task.file === '' ? '' : `From ${task.file}, line ${task.line}:\n\n`}${fenced(task.text, 'markdown')}`,
    "The author's instructions": task.prompt && (beginsWork(role) ? task.prompt : quotedPrompt(task.prompt)),
    Acceptance: bullets([...task.acceptance, ...unseen.map(({ text }) => `Proof: ${text}`)]),
    'The goal that the task serves': bullets(
      [task.goal ?? [], task.phaseGoal ? `${task.phaseGoal.title}: ${task.phaseGoal.goal}` : []].flat(),
    ),
    "The roadmap's ground rules": task.groundRules && fenced(task.groundRules, 'markdown'),
    'Commands that must pass': commands.length > 0 ? fenced(commands.join('\n')) : undefined,
    ...(writes(role) && (await forWriters(context, role))),
    ...(await earlierWork(context, role)),
    'The commit message': messageSection(context.spec, role),
    // After the questions that they may answer.
    'Notes from the owner': bullets(notes),
    'What people have asked for, which is part of the task': bullets(briefing.requests ?? []),
    ...sections,
    'Your answer': sections['Your answer'] ?? answerRules(role, task),
  };
  return joinSections(await skillOf(context.root, role), parts);
}

export function joinSections(opening: string, parts: Sections): string {
  const written = Object.entries(parts).flatMap(([heading, body]) =>
    body?.trim() ? [`## ${heading}\n\n${body.trimEnd()}`] : [],
  );
  return `${[opening, ...written].join('\n\n')}\n`;
}

function beginsWork(role: Role): boolean {
  return role === 'implementer' || role === 'planner';
}

/** They may hold requirements, but a reader must not take them as addressed to it. */
function quotedPrompt(prompt: string): string {
  return `The implementer was given these:\n\n${fenced(prompt)}`;
}

async function forWriters({ root, spec }: Asking, role: Role): Promise<Sections> {
  const { branch, worktree } = assignmentOf({ spec });
  const { setup, protected: guarded } = spec.config;
  const own = spec.job.lease === undefined;
  const when = own
    ? 'These were run in your working directory when it was made. Run them again if dependencies have changed since, by your hand or in a merge.'
    : 'Run these in your clone first.';
  return {
    'Where you work': `You are on the branch \`${branch}\`, which is to merge into \`${spec.base}\`. All that you leave in your working directory is committed${role === 'rebaser' ? ' as the merge' : ''}, new files too, unless git ignores them. So remove backups and scratch files. The commands that must pass are then run on a clean checkout of that commit.`,
    Sandbox:
      own && spec.config.sandbox
        ? 'You can write your working directory, /tmp and package caches. The rest is read-only or hidden on purpose, and the checks run the same way. If the task needs more, do not work around it: answer that you are blocked, and name the path.'
        : undefined,
    Setup: setup.length > 0 ? `${when}\n\n${fenced(setup.map(showCommand).join('\n'))}` : undefined,
    'The audit': spec.config.audit.enabled && role !== 'rebaser' ? AUDIT_AHEAD : undefined,
    "Finished tasks' proofs": spec.done?.guarded ? SUPERSEDES : undefined,
    Lessons: [lessonsSection(spec.done?.lessons ?? [], own ? worktree : root) ?? [], LESSON].flat().join('\n\n'),
    "The repository's conventions": await conventionsIn(own ? worktree : root),
    "Paths that need the owner's approval to change": guarded.length > 0 ? fenced(guarded.join('\n')) : undefined,
  };
}

/** Those who judge the change are told of earlier findings, but not of how the work went. */
async function earlierWork(context: Asking, role: Role): Promise<Sections> {
  const { setbacks, summaries, briefing } = assignmentOf(context);
  const claims = {
    'What its authors claim, which is not evidence': summaries.map((summary) => fenced(summary)).join('\n\n'),
  };
  if (role === 'reviewer' || role === 'critic')
    return { 'Earlier reviews': await earlierFindings(context.root, briefing), ...claims };
  return {
    ...(beginsWork(role) ? { "What its prerequisites' authors reported": prerequisiteReports(briefing) } : claims),
    'Earlier attempts': bullets(setbacks),
    'Why the last attempt stopped': await lastExplanation(context.root, briefing),
  };
}

/** What a role is told of the message that the change lands with. */
function messageSection({ config, assignment, job }: JobSpec, role: Role): string | undefined {
  const message = assignment?.message;
  if (message === undefined) return undefined;
  const conventional = config.commit.style === 'conventional';
  const asItStands = `The change would land with this message:\n\n${fenced(message)}`;
  // What an outside agent pushes is never made again.
  const kept = job.lease && config.commit.sign_off ? `${COMMITS_KEPT} Commit with --signoff.` : COMMITS_KEPT;
  if (role === 'implementer' && !conventional) return kept;
  if (role === 'implementer')
    return `${CONVENTIONAL} ${kept} Or give the whole message at the end of your summary, in ${PROPOSAL_FORM}.`;
  if (role === 'fixer')
    return `${asItStands}\n\nOnly if that is wrong, give a whole new one at the end of your summary, in ${PROPOSAL_FORM}.`;
  if (role !== 'reviewer' && role !== 'critic') return undefined;
  return `${asItStands}\n\nIt is a claim, and no evidence. Its style is no finding, but a false statement in it is${conventional ? ', and so is a breaking change that it does not declare' : ''}.`;
}

export function checkResults(checks: CheckResult[]): string {
  return checks
    .map(({ command, pass, output }) => `${pass ? 'Passed' : 'FAILED'}:\n\n${fenced(`$ ${command}\n${output ?? ''}`)}`)
    .join('\n\n');
}

/** From the owner's checkout, never from a worktree: a change must not write its own reviewer's instructions. */
export async function skillOf(root: string, role: Role | 'drafter' | 'plan-reviewer'): Promise<string> {
  const path = join(root, '.orchestrator', 'skills', role, 'SKILL.md');
  const own = await unlessMissing(readFile(path));
  const text = decodeText(own ?? (await readFile(packagePath('skills', role, 'SKILL.md'))), path);
  return splitFrontMatter(text).body;
}

export function bullets(items: string[]): string {
  return items.map((item) => `- ${item.replaceAll('\n', '\n  ')}`).join('\n');
}
