import { html } from 'hono/html';
import { reportedSpend } from '../../../engine/agents/spend.ts';
import { headsFor, type JobGate } from '../../../engine/gates/gate.ts';
import { gateGiving, JOB_GATES } from '../../../engine/gates/table.ts';
import { describeAgent } from '../../../model/agent.ts';
import { isGateWork, type Job } from '../../../model/job.ts';
import { someOf } from '../../../model/text/text.ts';
import { formatDuration } from '../../../model/time.ts';
import type { Site } from '../../site.ts';
import { badge, commit, empty, type Html, link, type Tone } from '../parts.ts';

/** What each gate found on each commit, the newest commit first. */
export function evidenceTable(site: Site, jobs: Job[], head: string | undefined): Html {
  const shas = [...new Set(jobs.flatMap(({ work }) => (isGateWork(work) ? work.sha : [])))].toReversed();
  if (shas.length === 0) return empty('No commit has been tested yet.');
  const gates = JOB_GATES.filter((gate) => jobs.some(({ work }) => work.kind === gate.job));
  const cell = (sha: string, gate: JobGate): Html => {
    const on = (commits: string[]): Job | undefined =>
      jobs.findLast(({ work }) => work.kind === gate.job && commits.includes(work.sha));
    const own = on([sha]);
    const job = own ?? on(headsFor(gate, { jobs }, sha));
    const found =
      job && html`<a href="${link(site, `/jobs/${job.id}`)}">${badge(toneOf(job), own ? verdict(job) : 'carried')}</a>`;
    return html`<td>${found ?? html`<span class="muted">–</span>`}</td>`;
  };
  const note = (sha: string): string | undefined => {
    const built = jobs.find(({ result }) => result?.outcome.kind === 'built' && result.outcome.commit === sha)?.work;
    if (built?.kind === 'candidate') return `on top of ${someOf(built.ahead)}`;
    return sha === head ? 'head' : undefined;
  };
  const lines = shas.map(
    (sha) =>
      html`<tr>
        <td>${commit(sha)} ${note(sha) && html`<small class="muted">${note(sha)}</small>`}</td>
        ${gates.map((gate) => cell(sha, gate))}
      </tr>`,
  );
  return html`<div class="scrolls">
    <table class="compact">
      <thead>
        <tr>
          <th>Commit</th>
          ${gates.map(({ labels }) => html`<th>${labels.heading}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${lines}
      </tbody>
    </table>
  </div>`;
}

/** A candidate includes the changes ahead in the train, so its failure may be theirs. A fault of this change fails on its own head too. */
export function isInconclusive({ work, result }: Job): boolean {
  const failed = result !== undefined && gateGiving(result.outcome)?.passed(result.outcome) === false;
  return failed && isGateWork(work) && Boolean(work.candidate?.ahead.length);
}

export function toneOf(job: Job): Tone {
  const { result, overruled } = job;
  if (isInconclusive(job) || overruled !== undefined) return 'plain';
  if (!result) return 'active';
  const { outcome } = result;
  const gate = gateGiving(outcome);
  if (gate) return gate.passed(outcome) ? 'good' : 'bad';
  if (outcome.kind === 'plan-reviewed') return outcome.block === undefined ? 'good' : 'bad';
  if (outcome.kind === 'done' || outcome.kind === 'updated' || outcome.kind === 'built') return 'good';
  if (outcome.kind === 'failed') return 'bad';
  return outcome.kind === 'cancelled' || outcome.kind === 'watched' ? 'plain' : 'warn';
}

/** Who ran, for how long, and at what cost. */
export function costOf({ agents, result, started_at }: Job): string {
  const runs = result?.runs ?? [];
  return [
    ...(runs.length > 0 ? runs : agents).map((agent) => `${agent.role} ${describeAgent(agent)}`),
    formatDuration((result?.ended_at ?? Date.now()) - started_at),
    ...(runs.length > 0 ? [reportedSpend(runs) ?? 'cost unknown'] : []),
    ...runs.flatMap(({ denied }) => (denied ? `denied ${denied.join(', ')}` : [])),
  ].join(' · ');
}

function verdict(job: Job): string {
  const { result, overruled } = job;
  if (isInconclusive(job)) return 'inconclusive';
  if (overruled !== undefined) return 'overruled';
  const outcome = result?.outcome;
  if (!outcome) return 'running';
  const gate = gateGiving(outcome);
  return gate?.labels[gate.passed(outcome) ? 'pass' : 'fail'] ?? 'no result';
}
