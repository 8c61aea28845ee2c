import { html } from 'hono/html';
import type { View } from '../../engine/ports.ts';
import { resultJson, resultLines } from '../../report/result.ts';
import type { Site } from '../site.ts';
import { card, type Html, link } from './parts.ts';
import { artifactList } from './task/job.ts';

/** Whether the goal is met and the proofs hold, with what the last tester saved. */
export async function resultCard(site: Site, view: View): Promise<Html | undefined> {
  const lines = resultLines(view).map((line) => html`<p>${line}</p>`);
  if (lines.length === 0) return undefined;
  const goals = resultJson(view).acceptance[0]?.goals.map((goal) => html`<p class="muted">${goal}</p>`);
  const job = view.plan.ledger.done?.acceptances?.at(-1)?.job;
  const log = job !== undefined && html`<p><a href="${link(site, `/jobs/${job}`)}">The tester's log</a></p>`;
  const artifacts = job === undefined ? undefined : await artifactList(site, job);
  return card(
    'result',
    'Goal and proofs',
    html`<div class="body">${goals} ${lines} ${log}</div>
      ${artifacts}`,
  );
}
