import { html } from 'hono/html';
import { describeOutcome } from '../../../engine/explain/job-words.ts';
import { isGateWork, type Job } from '../../../model/job.ts';
import type { Event } from '../../../model/plan.ts';
import { short, someOf } from '../../../model/text/text.ts';
import type { Site } from '../../site.ts';
import { type Chapter, chapterOf } from '../../task-history.ts';
import { diff } from './diff.ts';
import { commit, empty, type Html, link, when } from '../parts.ts';
import { costOf, isInconclusive, toneOf } from './evidence.ts';

/** What happened to a task, oldest first: each job with what it found or did, and the events between them. */
export async function story(site: Site, jobs: Job[], events: Event[]): Promise<Html> {
  const known = new Set(jobs.map(({ id }) => id));
  // Of a job whose folder has been removed, the event of its end is all that is left.
  const told = events.filter(({ job, kind }) => job === undefined || (!known.has(job) && kind.endsWith('-ended')));
  const chapters = await Promise.all(jobs.map(async (job) => ({ job, ...(await chapterOf(site.root, job)) })));
  const entries = [
    ...told.map((event) => ({ at: event.at, line: eventLine(event) })),
    ...chapters.map(({ job, ...chapter }, index) => {
      const earlier = chapters.slice(0, index).flatMap(({ passages }) => passages.map(({ text }) => text));
      return { at: job.started_at, line: jobLine(site, job, chapter, earlier) };
    }),
  ];
  if (entries.length === 0) return empty('It has not been started.');
  return html`<ol class="timeline">
    ${entries.toSorted((a, b) => a.at - b.at).map(({ line }) => line)}
  </ol>`;
}

function jobLine(site: Site, job: Job, { passages, edits }: Chapter, earlier: string[]): Html {
  const { id, work } = job;
  // What led to a setback, or out of one, is read at once. The rest is a click away.
  const open = (toneOf(job) !== 'good' || work.kind === 'fix') && 'open';
  const pushed = work.kind === 'update' && work.foreign;
  const quotes = passages.map(({ heading, text, output }) => {
    const again = output === true && earlier.includes(text);
    return html`<details class="passage" data-key="${heading}" ${!again && open}>
      <summary>${heading}${again && ', the same again'}</summary>
      <div class="${output ? 'log' : 'prose-text'}" tabindex="0"><pre>${text}</pre></div>
    </details>`;
  });
  const patch =
    edits &&
    html`<details class="passage" data-key="diff" open>
      <summary>The fixer’s diff</summary>
      <div class="inset" tabindex="0">${diff(edits.patch)}</div>
    </details>`;
  return html`<li class="${toneOf(job)}" data-key="${id}">
    <div>
      <div class="spread">
        <p class="outcome">
          <span
            ><a href="${link(site, `/jobs/${id}`)}"><b>${pushed ? 'push' : work.kind}</b></a> ${outcomeOf(job)}</span
          >
          <small class="muted"
            >${'sha' in work && work.sha !== undefined && html`${commit(work.sha)} · `}${costOf(job)}</small
          >
        </p>
        <span class="aside">${when(job.started_at)}</span>
      </div>
      ${quotes}${patch}
    </div>
  </li>`;
}

function outcomeOf(job: Job): string {
  const { work, result, overruled } = job;
  const outcome = result ? describeOutcome(result.outcome).replace(/^hardware /, '') : 'running';
  if (work.kind === 'update' && work.foreign)
    return `somebody pushed ${short(work.onto)}${result?.outcome.kind === 'updated' ? ', which was taken in' : `: ${outcome}`}`;
  if (overruled !== undefined) return `${outcome} (overruled: ${overruled})`;
  const ahead = isGateWork(work) && isInconclusive(job) && work.candidate?.ahead;
  return ahead ? `inconclusive, since it was on top of ${someOf(ahead)}: ${outcome}` : outcome;
}

function eventLine({ at, kind, message, said }: Event): Html {
  const [, verb, job] = /^owner-(.+)|^(.+)-ended$/.exec(kind) ?? [];
  // The message opens with the owner's words, which get a line of their own here.
  const outcome = said === undefined ? message : message.replace(`"${said}": `, '');
  const who = verb === undefined ? job : `you: ${verb}`;
  return html`<li class="${kind === 'merged' ? 'good' : verb === undefined ? 'plain' : 'owner'}">
    <div>
      <p class="spread">
        <span>${who !== undefined && html`<b>${who}</b> `}${outcome}</span><span class="aside">${when(at)}</span>
      </p>
      ${said !== undefined && html`<blockquote>${said}</blockquote>`}
    </div>
  </li>`;
}
