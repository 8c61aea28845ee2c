import * as z from 'zod';
import type { Forge, MergeRequest, MergeResult } from '../../model/forge.ts';
import { oneLine } from '../../model/text/text.ts';
import type { HasRules } from '../branch-rules.ts';
import { issueDesk } from '../github-style/issue-desk.ts';
import { commonMerge } from '../github-style/merge.ts';
import { commonWrites } from '../github-style/writes.ts';
import type { Host } from '../hosted/api.ts';
import { rerun } from './actions.ts';
import { branchRules } from './branch-rules.ts';
import { readChecks } from './checks.ts';
import { withConflict } from './conflict.ts';
import { readIssues } from './issues.ts';
import { observe } from './observe.ts';
import { factsOf, openPulls, readBranch, readPull, REPO } from './reads.ts';
import { giteaTalk } from './talk.ts';

/** Gitea and Forgejo. */
export function giteaForge(host: Host): Forge & HasRules {
  const { api } = host;
  return {
    // The list ignores a filter by branch.
    ...commonWrites(host, () => openPulls(api)),
    issues: issueDesk(api),
    talk: giteaTalk(api),
    async observe(query) {
      const snapshot = await observe(host, query);
      return query.issueLabels ? { ...snapshot, issues: await readIssues(api, query.issueLabels) } : snapshot;
    },
    rules: (branch) => branchRules(api, branch),
    rerun: (sha, attempt) => rerun(api, sha, attempt),
    async failureLog(sha) {
      return (await readChecks(api, sha))
        .filter(({ state, incidental }) => state === 'fail' && !incidental)
        .map(({ name, details }) => oneLine(`${name}: ${details.filter(Boolean).join(', ')}`, 2000))
        .join('\n');
    },
    merge: (request) => merge(host, request),
  };
}

async function merge({ api, checkout }: Host, request: MergeRequest): Promise<MergeResult> {
  const { number, base, head } = request;
  return commonMerge(request, {
    async read() {
      const pull = await readPull(api, number);
      if (!pull) return undefined;
      const baseSha = (await readBranch(api, base)).commit.id;
      return { pull: await withConflict(checkout, await factsOf(api, pull, base), baseSha), baseSha };
    },
    async ask({ title, body }) {
      // GitHub's name for the pin, `sha`, would be ignored, and any head merged.
      const data = { Do: 'squash', head_commit_id: head, MergeTitleField: title, MergeMessageField: body };
      return api.send(`POST ${REPO}/pulls/{number}/merge`, { number, data }, z.unknown());
    },
  });
}
