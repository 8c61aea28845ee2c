import { summariesOf } from '../engine/dispatch/briefing.ts';
import { auditOf } from '../engine/gates/audit.ts';
import { latest, sameChange } from '../engine/gates/evidence.ts';
import { evidenceInWords } from '../engine/gates/table.ts';
import type { Description } from '../engine/ports.ts';
import { describeAgent, writes } from '../model/agent.ts';
import { describeAnswer } from '../model/audit.ts';
import type { Change } from '../model/ledger.ts';
import type { Task } from '../model/task.ts';
import { oneLine, tail } from '../model/text.ts';
import { formatDuration } from '../model/time.ts';
import { render } from './render.ts';

/** The words of a change's pull request and of its squash commit. Results in them are the ledger's, not an agent's. */
export async function describeChange(change: Change, task: Task, sha: string, hostedCi: boolean): Promise<Description> {
  const runs = change.jobs.flatMap(({ result }) => result?.runs ?? []);
  const authors = [...new Set(runs.filter(({ role }) => writes(role)).map(describeAgent))].join(', ');
  const same = sameChange(change, sha);
  const verify = latest(change, 'checked', (work) => work.kind === 'verify' && same.includes(work.sha));
  const review = latest(change, 'reviewed', (work) => work.kind === 'review' && same.includes(work.sha));
  const reviewer = review?.signedOff ? review.job.result?.runs.at(-1) : undefined;

  const pullRequest = await render('pull-request.md', {
    text: task.text.slice(0, 20_000),
    acceptance: task.acceptance.join('\n').slice(0, 10_000),
    summary: tail(summariesOf(change).join('\n\n'), 10_000),
    verified: verify?.job.work.kind === 'verify' ? verify.job.work.sha : '',
    checks:
      verify?.checks.map(({ command, pass, ms }) => ({
        command,
        result: pass ? 'passed' : 'FAILED',
        time: formatDuration(ms),
      })) ?? [],
    audit: auditOf(change, sha).map(describeAnswer),
    authors: authors || 'its author',
    reviewer: reviewer ? describeAgent(reviewer) : '',
  });
  const lines = [
    authors && `Drafted by ${authors}.`,
    `Evidence: ${evidenceInWords(change, sha, hostedCi).join('; ')}.`,
  ];
  // An id that is only the title's slug would say the same thing twice.
  const slug =
    task.title
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, '-')
      .startsWith(task.id.slice(0, 12)) && task.id.includes('-');
  return {
    title: oneLine(
      slug || change.reverts || (change.adopted && change.brief) ? task.title : `${task.id}: ${task.title}`,
      200,
    ),
    pullRequest,
    commit: lines
      .filter(Boolean)
      .map((line) => oneLine(line, 1000))
      .join('\n'),
  };
}
