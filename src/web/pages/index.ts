import { Hono } from 'hono';
import type { InSite } from '../requests.ts';
import { approvalsPage } from './approvals.ts';
import { harnessFormPage } from './harness-form.ts';
import { harnessesPage } from './harnesses.ts';
import { artifact, jobPage } from './task/job.ts';
import { overviewPage } from './overview.ts';
import { roadmapPage } from './roadmap.ts';
import { standupsPage } from './standups.ts';
import { taskPage } from './task/task.ts';

/** A workspace's pages. Names that users choose go in the query, since a path cannot hold one such as `..`. */
export function pages(): Hono<InSite> {
  return new Hono<InSite>()
    .get('/', overviewPage)
    .get('/roadmap', roadmapPage)
    .get('/approvals', approvalsPage)
    .get('/task', taskPage)
    .get('/jobs/:job', jobPage)
    .get('/jobs/:job/artifact', artifact)
    .get('/standups', standupsPage)
    .get('/settings/harnesses', harnessesPage)
    .get('/settings/harness', harnessFormPage);
}
