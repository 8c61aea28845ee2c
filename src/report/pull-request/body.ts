import { descriptionOf } from '../../engine/change/account.ts';
import { auditOf } from '../../engine/gates/audit.ts';
import { latest, sameChange } from '../../engine/gates/evidence.ts';
import { describeAgent } from '../../model/agent.ts';
import { describeAnswer } from '../../model/audit.ts';
import type { Change } from '../../model/ledger.ts';
import type { Message } from '../../model/message/parts.ts';
import { joinedBody } from '../../model/message/pull-body.ts';
import { withoutFollowUps } from '../../model/proposal.ts';
import type { Task } from '../../model/task.ts';
import { tail } from '../../model/text/text.ts';
import { formatDuration } from '../../model/time.ts';
import { render } from '../render.ts';
import { prose } from './prose.ts';
import { filled } from './template.ts';

export interface Described {
  change: Change;
  task: Task;
  sha: string;
  message: Message;
  closes: string[];
  authors: string;
  /** The repository's own, if it has one. */
  template?: string;
}

const REVIEWS_SHOWN = 4;

/** What the change does, in the repository's template, and then the evidence. Results are the ledger's, not an agent's. */
export async function pullRequestBody(described: Described): Promise<string> {
  const { change, task, message, closes, template = '' } = described;
  const summary = descriptionOf(change) || message.body;
  const unsaid = task.acceptance.filter((line) => !task.text.includes(line)).map((line) => `- ${line}`);
  const description = filled(template, {
    summary: tail(summary, 10_000),
    task: prose(`${task.text.slice(0, 15_000)}\n\n${unsaid.join('\n').slice(0, 5000)}`),
    tests: 'The orchestrator ran the checks itself: see "Verified locally" below.',
    issues: closes.map((issue) => `Closes ${issue}`).join('\n'),
    breaking: prose(message.breaking.join('\n\n')),
  });
  return joinedBody(description, await evidence(described));
}

async function evidence({ change, sha, authors }: Described): Promise<string> {
  const same = sameChange(change, sha);
  const verify = latest(change, 'checked', (work) => work.kind === 'verify' && same.includes(work.sha));
  const reviews = change.jobs.flatMap(({ work, result, overruled }) => {
    const [outcome, reviewer] = [result?.outcome, result?.runs.at(-1)];
    if (work.kind !== 'review' || outcome?.kind !== 'reviewed' || !reviewer) return [];
    return {
      reviewer: describeAgent(reviewer),
      sha: work.sha,
      current: same.includes(work.sha),
      signedOff: outcome.signedOff,
      reason: prose(outcome.reason),
      findings: same.includes(work.sha) ? prose(withoutFollowUps(outcome.findings ?? '')) : '',
      overruled: prose(overruled ?? ''),
    };
  });
  return render('pull-request.md', {
    reviews: reviews.slice(-REVIEWS_SHOWN),
    reviewed: reviews.some(({ current }) => current),
    verified: verify?.job.work.kind === 'verify' ? verify.job.work.sha : '',
    checks:
      verify?.checks.map(({ command, pass, ms }) => ({
        command,
        result: pass ? 'passed' : 'FAILED',
        time: formatDuration(ms),
      })) ?? [],
    audit: auditOf(change, sha).map(describeAnswer),
    authors: authors || 'its author',
  });
}
