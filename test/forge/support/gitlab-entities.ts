import {
  type GitlabState,
  type Issue,
  type Job,
  type Mr,
  type Note,
  type Pipeline,
  PROJECT_ID,
  USERS,
} from './gitlab-state.ts';

/** Things as the API shows them. `page` is the project's web address. */
export function entities(state: GitlabState, path: string, page: () => string) {
  const user = (username: string) => ({ id: USERS.indexOf(username) + 1, username, name: username, state: 'active' });

  const pipeline = (one: Pipeline) => ({
    id: one.id,
    project_id: PROJECT_ID,
    sha: one.sha,
    ref: one.ref,
    source: one.source,
    status: state.statusOf(one),
    web_url: `${page()}/-/pipelines/${one.id}`,
  });

  const run = ({ id, name, status, allow_failure = false }: Job) => ({ id, name, status, allow_failure });

  const shared = (one: Mr | Issue, sign: string, list: string) => ({
    id: 9000 + one.iid,
    iid: one.iid,
    project_id: PROJECT_ID,
    title: one.title,
    description: one.description || null,
    state: one.state,
    author: user(one.author),
    labels: one.labels,
    created_at: '2026-01-01T00:00:00.000Z',
    user_notes_count: one.notes.filter(({ system }) => !system).length,
    references: { short: sign + one.iid, full: path + sign + one.iid },
    web_url: `${page()}/-/${list}/${one.iid}`,
  });

  function listedMr(mr: Mr) {
    const detail = state.detailedStatus(mr);
    const conflicts = mr.state === 'opened' && detail !== 'checking' && !state.mergedTree(mr);
    return {
      ...shared(mr, '!', 'merge_requests'),
      reviewers: [...mr.reviewers.keys()].map(user),
      draft: state.isDraft(mr),
      source_branch: mr.source,
      target_branch: mr.target,
      source_project_id: PROJECT_ID + Number(mr.fork ?? 0),
      target_project_id: PROJECT_ID,
      sha: detail === 'preparing' ? null : state.head(mr),
      merge_commit_sha: mr.mergeCommit ?? null,
      squash_commit_sha: mr.squashCommit ?? null,
      merge_status: detail === 'checking' ? detail : conflicts ? 'cannot_be_merged' : 'can_be_merged',
      detailed_merge_status: detail,
      has_conflicts: conflicts,
      merge_when_pipeline_succeeds: mr.onTrain ?? false,
    };
  }

  return {
    user,
    pipeline,
    listedMr,
    mr(mr: Mr, viewer: string) {
      const head = state.headPipeline(mr);
      const shown = head ? pipeline(head) : null;
      const can_merge = state.roles[viewer]! >= state.mergers;
      return { ...listedMr(mr), pipeline: shown, head_pipeline: shown, user: { can_merge } };
    },
    issue: (issue: Issue) => ({
      ...shared(issue, '#', 'issues'),
      moved_to_id: null,
      _links: { closed_as_duplicate_of: issue.duplicate ? `${page()}/-/issues/1` : null },
    }),
    note: ({ id, by, body, at, system = false, line }: Note) => ({
      id,
      type: line ? 'DiffNote' : null,
      body,
      author: user(by),
      system,
      created_at: at,
      ...(line && { position: { old_path: 'T1.txt', new_path: 'T1.txt', old_line: null, new_line: line } }),
    }),
    job: (job: Job) => {
      const { status, reason = 'script_failure', child } = job;
      const started = ['running', 'success'].includes(status) || (status === 'failed' && reason === 'script_failure');
      return {
        ...run(job),
        started_at: started ? '2026-01-01T00:00:00.000Z' : null,
        web_url: `${page()}/-/jobs/${job.id}`,
        ...(status === 'failed' && { failure_reason: reason }),
        ...(child && { downstream_pipeline: pipeline(child) }),
      };
    },
    status: (job: Job, { id, sha }: Pipeline) => ({
      ...run(job),
      sha,
      pipeline_id: id,
      description: null,
      target_url: null,
    }),
  };
}
