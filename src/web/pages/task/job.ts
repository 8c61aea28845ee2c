import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { basename, extname, join, relative, sep } from 'node:path';
import type { Context } from 'hono';
import { html } from 'hono/html';
import type { JobSpec } from '../../../engine/dispatch/job-spec.ts';
import { describeJob, describeOutcome } from '../../../engine/explain/job-words.ts';
import { printable } from '../../../model/text/text.ts';
import { unlessMissing } from '../../../os/files.ts';
import { readPart } from '../../../os/lines.ts';
import { jobFolder } from '../../../store/job-folder.ts';
import { type InSite, refusal } from '../../requests.ts';
import type { Site } from '../../site.ts';
import { readJob } from '../../task-history.ts';
import { page } from '../layout.ts';
import { card, empty, type Html, link, rows, taskLink, when } from '../parts.ts';
import { costOf, toneOf } from './evidence.ts';

const LOG_BYTES = 200 * 1024;
const ARTIFACT_BYTES = 32 * 2 ** 20;
const ARTIFACTS_SHOWN = 50;
/** Anything else, SVG and HTML included, is served as plain text: a change's own code wrote it. */
const IMAGES = new Map(
  Object.entries({ '.png': 'png', '.jpg': 'jpeg', '.jpeg': 'jpeg', '.gif': 'gif', '.webp': 'webp' }),
);

export async function jobPage(c: Context<InSite>): Promise<Response> {
  const { site } = c.var;
  const { job, assignment } = await namedJob(c);
  const log = await endOf(jobFolder(site.root, job.id).log);
  const artifacts = await artifactList(site, job.id);
  return page(
    c,
    { title: describeJob(job), tab: 'Roadmap' },
    html`<div class="heading">
        <div>
          <h1 class="sentence">${describeJob(job)}</h1>
          <p class="muted">
            ${assignment && html`${taskLink(site, assignment.task.id, assignment.task.title)} · `}${when(job.started_at)}
            · ${costOf(job)}
          </p>
        </div>
      </div>
      <p class="notice sentence ${toneOf(job)}">${job.result ? describeOutcome(job.result.outcome) : 'running'}</p>
      ${card('log', 'Log', log === '' ? empty('It has printed nothing.') : html`<div class="log" tabindex="0"><pre>${log}</pre></div>`)}
      ${artifacts && card('artifacts', 'Artifacts', artifacts)}`,
  );
}

export async function artifact(c: Context<InSite>): Promise<Response> {
  const { job } = await namedJob(c);
  const folder = join(await realpath(jobFolder(c.var.site.root, job.id).path), 'artifacts');
  // A link that a job has left there must not lead out of the folder.
  const path = await realpath(join(folder, c.req.query('path') ?? '')).catch(() => undefined);
  const file = path?.startsWith(folder + sep) ? await stat(path) : undefined;
  if (path === undefined || !file?.isFile()) throw refusal(404, 'This job has no such artifact.');
  if (file.size > ARTIFACT_BYTES) throw refusal(413, `It is too large to serve. It is at ${path}`);
  const image = IMAGES.get(extname(path).toLowerCase());
  return c.body(await readFile(path), 200, {
    'Content-Type': image ? `image/${image}` : 'text/plain; charset=utf-8',
    'Content-Disposition': `inline; filename="${basename(path).replace(/[^\w.-]/g, '_')}"`,
  });
}

export async function artifactList(site: Site, job: string): Promise<Html | undefined> {
  const folder = jobFolder(site.root, job).artifacts;
  const entries = (await unlessMissing(readdir(folder, { recursive: true, withFileTypes: true }))) ?? [];
  const paths = entries
    .filter((entry) => entry.isFile())
    .map((file) => relative(folder, join(file.parentPath, file.name)));
  if (paths.length === 0) return undefined;
  const lines = paths
    .toSorted()
    .slice(0, ARTIFACTS_SHOWN)
    .map((path) => {
      const url = link(site, `/jobs/${job}/artifact`, { path });
      const preview =
        IMAGES.has(extname(path).toLowerCase()) && html`<img class="preview" src="${url}" alt="" loading="lazy" />`;
      return html`<li><a href="${url}">${path}${preview}</a></li>`;
    });
  if (paths.length > lines.length)
    lines.push(html`<li class="muted">and ${paths.length - lines.length} more in ${folder}</li>`);
  return rows(lines, '');
}

async function namedJob(c: Context<InSite>): Promise<JobSpec> {
  const spec = await readJob(c.var.site.root, c.req.param('job') ?? '');
  if (!spec) throw refusal(404, 'There is no such job, or its folder has been removed.');
  return spec;
}

async function endOf(log: string): Promise<string> {
  const { text, whole } = await readPart(log, 'end', LOG_BYTES);
  return printable(whole ? text : `(This is the end of ${log})\n${text.slice(text.indexOf('\n') + 1)}`);
}
