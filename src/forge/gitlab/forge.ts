import type { Forge } from '../../model/forge.ts';
import type { HasRules } from '../branch-rules.ts';
import type { Host } from '../hosted/api.ts';
import { pullWrites } from '../hosted/writes.ts';
import { branchRules } from './branch-rules.ts';
import { issueDesk } from './issues.ts';
import { failureLog, rerun, setStatuses } from './jobs.ts';
import { pullRoutes } from './merge-requests.ts';
import { dequeue, merge } from './merge.ts';
import { observe } from './observe.ts';
import { gitlabTalk } from './talk.ts';

/** gitlab.com and self-managed GitLab. Its merge requests are the port's pull requests. */
export function gitlabForge(host: Host): Forge & HasRules {
  const { api, checkout } = host;
  return {
    ...pullWrites(checkout, pullRoutes(api)),
    issues: issueDesk(api),
    talk: gitlabTalk(api),
    observe: (query) => observe(host, query),
    rules: (branch) => branchRules(api, branch),
    setStatuses: (sha, statuses) => setStatuses(api, sha, statuses),
    rerun: (sha, attempt) => rerun(host, sha, attempt),
    failureLog: (sha) => failureLog(host, sha),
    merge: (request) => merge(api, request),
    dequeue: (number) => dequeue(api, number),
  };
}
