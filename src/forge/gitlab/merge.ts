import * as z from 'zod';
import { ForgeError, type MergeRequest, type MergeResult } from '../../model/forge.ts';
import { answered } from '../hosted/api-errors.ts';
import type { Api } from '../hosted/api.ts';
import { mergeAndConfirm } from '../hosted/merge.ts';
import { factsOf, MRS, readMr } from './merge-requests.ts';
import { readProject, tipOf } from './project.ts';

/** A refusal says only "405 Method Not Allowed". The reason is in the merge request's detailed status. */
const RULES: Record<string, string> = {
  ci_must_pass: 'its pipeline, with any status checks in it, must succeed',
  status_checks_must_pass: 'its external status checks must pass',
  not_approved: 'it needs more approvals',
  requested_changes: 'a reviewer has requested changes',
  discussions_not_resolved: 'its threads must be resolved',
  merge_request_blocked: 'it depends on another merge request',
  merge_time: 'it is set to merge no sooner than a later time',
};

export async function merge(api: Api, request: MergeRequest): Promise<MergeResult> {
  const { number: iid, base, head } = request;
  const project = await readProject(api);
  return mergeAndConfirm(request, {
    sign: '!',
    async read() {
      const mr = await readMr(api, iid);
      return (
        mr && { pull: factsOf(mr, base, project), baseSha: await tipOf(api, base), detail: mr.detailed_merge_status }
      );
    },
    ask({ title, body }) {
      const squash = { squash: true, squash_commit_message: `${title}\n\n${body}`.trim() };
      const data = { sha: head, ...squash, should_remove_source_branch: false };
      return api.send(`PUT ${MRS}/{iid}/merge`, { iid, data }, z.unknown());
    },
    refusal(failure, after) {
      // The token has just been accepted for a read, so here 401 is about its account.
      if (answered(failure, 401, 403)) return { rule: `the token's account is not allowed to merge into ${base}` };
      if (!answered(failure, 400, 405, 406, 409, 422)) throw failure;
      if (failure.status === 409 || !after || after.pull.mergeable === 'unknown') return 'passing';
      const { detail } = after;
      if (detail === 'need_rebase') return 'outdated';
      // A status of ours has the pipeline looked at again. And what stood in the way may just have gone.
      if (detail === 'ci_still_running' || (detail === 'mergeable' && failure.status === 405)) return 'passing';
      return { rule: detail === 'mergeable' ? failure.said : (RULES[detail] ?? `its merge status is ${detail}`) };
    },
  });
}

/** With merge trains on, GitLab may answer a merge by putting it on its own train. */
export async function dequeue(api: Api, iid: number): Promise<'removed' | 'absent' | 'merged'> {
  const before = await readMr(api, iid);
  if (before?.state === 'merged') return 'merged';
  if (!before?.merge_when_pipeline_succeeds) return 'absent';
  const failure = await api.send(`POST ${MRS}/{iid}/cancel_merge_when_pipeline_succeeds`, { iid }, z.unknown()).then(
    () => new ForgeError(`!${iid} is still set to merge by itself.`),
    (error: unknown) => error,
  );
  const after = await readMr(api, iid);
  if (after?.state === 'merged') return 'merged';
  if (after?.merge_when_pipeline_succeeds) throw failure;
  return 'removed';
}
