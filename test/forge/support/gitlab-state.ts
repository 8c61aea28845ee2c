import { spawnSync } from 'node:child_process';
import { IDENTITY } from './clone.ts';

/** Each has its place in this list, from 1, as its id. */
export const USERS = ['owner', 'writer', 'stranger', 'reader', 'outsider', 'project_7_bot_1a2b'];
export const PROJECT_ID = 7;

export interface Note {
  id: number;
  by: string;
  body: string;
  at: string;
  system?: boolean;
  /** It is on this line of T1.txt. */
  line?: number;
  thread?: string;
}

interface Noteable {
  iid: number;
  title: string;
  description: string;
  state: 'opened' | 'closed' | 'merged';
  author: string;
  labels: string[];
  notes: Note[];
}

export interface Mr extends Noteable {
  source: string;
  target: string;
  /** Each head that it has had, oldest first. */
  versions: Array<{ sha: string; at: string }>;
  reviewers: Map<string, string>;
  /** When each approval that stands was given. */
  approvedAt: Map<string, string>;
  /** The pipeline that a status was last posted to. It is shown until the next one starts. */
  postedTo?: Pipeline;
  fork?: boolean;
  /** In place of the detailed status that it would have. */
  status?: string;
  onTrain?: boolean;
  squashCommit?: string;
  mergeCommit?: string;
}

export interface Issue extends Noteable {
  labellings: Array<{ by: string; label: string; at: string }>;
  blockedBy: number[];
  duplicate?: boolean;
}

export interface Job {
  id: number;
  name: string;
  status: string;
  allow_failure?: boolean;
  /** Any but `script_failure` is that of a job which never started. */
  reason?: string;
  log?: string;
  /** It was posted through the API. */
  external?: boolean;
  child?: Pipeline;
  archived?: boolean;
}

export interface Pipeline {
  id: number;
  sha: string;
  ref: string;
  source: string;
  jobs: Job[];
  /** It failed before it had any job. */
  dropped?: { yaml_errors: string | null };
}

export type Jobs = Record<string, string | Omit<Job, 'id' | 'name'>>;

const QUICK_ACTION = /^\/(approve|close|merge|label|assign)(?: (.*))?$\n?/gim;

/** One project on the fake GitLab. Commits, conflicts and merges are those of a real bare repository. */
export class GitlabState {
  mrs: Mr[] = [];
  issues: Issue[] = [];
  pipelines: Pipeline[] = [];
  labels = ['agent'];
  roles: Record<string, number> = { owner: 50, writer: 30, stranger: 20, reader: 20, project_7_bot_1a2b: 30 };
  /** Under the names that the API has for them. */
  settings = {
    archived: false,
    merge_method: 'merge',
    squash_option: 'default_off',
    merge_requests_access_level: 'enabled',
    issues_access_level: 'enabled',
    only_allow_merge_if_pipeline_succeeds: false,
    only_allow_merge_if_all_discussions_are_resolved: false,
    merge_trains_enabled: false,
    ci_config_path: '',
    auto_devops_enabled: false,
  };
  /** A paid plan's rule for main. */
  approvals = 0;
  /** The least role that may merge into main. */
  mergers = 40;
  tokenExpires: string | null = null;
  /** Those that have been carried out, as `writer /close`. */
  quickActions: string[] = [];
  /** Plays CI: the jobs that a push to a branch starts, and that a retry takes its result from. */
  ci: (sha: string) => Jobs | undefined = () => undefined;
  tips = new Map<string, string>();
  readonly bare: string;
  private nextId = 1000;
  private clock = 0;
  private trees = new Map<string, string | undefined>();

  constructor(bare: string) {
    this.bare = bare;
  }

  git(...args: string[]) {
    const options = { encoding: 'utf8', env: { ...process.env, ...IDENTITY } } as const;
    const { status, stdout } = spawnSync('git', ['--git-dir', this.bare, ...args], options);
    return status === 0 ? stdout.trim() : undefined;
  }

  id() {
    return this.nextId++;
  }

  now() {
    return new Date((this.clock = Math.max(this.clock + 1, Date.now()))).toISOString();
  }

  pass(ms: number) {
    this.clock = Date.parse(this.now()) + ms;
  }

  /** What GitLab does after a push. */
  refresh() {
    const before = this.tips;
    const lines = this.git('for-each-ref', '--format=%(refname:lstrip=2) %(objectname)', 'refs/heads')!.split('\n');
    this.tips = new Map(lines.filter(Boolean).map((line) => line.split(' ') as [string, string]));
    for (const mr of this.mrs.filter(({ state, fork }) => state === 'opened' && !fork)) {
      const sha = this.tips.get(mr.source);
      if (!sha) mr.state = 'closed';
      else if (sha !== this.head(mr)) mr.versions.push({ sha, at: this.now() });
    }
    for (const [ref, sha] of this.tips) {
      const jobs = before.get(ref) !== sha && this.ci(sha);
      if (jobs) this.run(sha, jobs, { ref });
    }
  }

  mr(iid: number) {
    return this.mrs[iid - 1]!;
  }

  head(mr: Mr) {
    return mr.versions.at(-1)!.sha;
  }

  open(source: string, title: string, more: Partial<Mr> = {}) {
    const versions = [{ sha: this.tips.get(more.fork ? 'main' : source)!, at: this.now() }];
    const mr: Mr = {
      ...blank(this.mrs, title),
      source,
      target: 'main',
      versions,
      reviewers: new Map(),
      approvedAt: new Map(),
      ...more,
    };
    this.mrs.push(mr);
    return mr;
  }

  file(title: string, description: string, author = 'owner', labels = ['agent']) {
    const issue: Issue = { ...blank(this.issues, title), author, labellings: [], blockedBy: [] };
    this.issues.push(issue);
    issue.description = this.obey(issue, author, description);
    for (const label of labels) this.label(issue, author, label);
    return issue;
  }

  label(issue: Issue, by: string, label: string) {
    issue.labels.push(label);
    issue.labellings.push({ by, label, at: this.now() });
  }

  /** An edit that ticks a box is recorded as only that. */
  edit(issue: Issue, by: string, description: string) {
    const ticked = /^- \[x\] (.*)/m.exec(description)?.[1];
    const isNew = issue.description.includes(`- [ ] ${ticked}`);
    issue.description = description;
    const body = isNew ? `marked the checklist item **${ticked}** as completed` : 'changed the description';
    this.note(issue, by, body, { system: true });
  }

  note(on: Noteable, by: string, body: string, more: Partial<Note> = {}) {
    const note = { id: this.id(), by, body, at: this.now(), ...more };
    on.notes.push(note);
    return note;
  }

  /** A comment as it is typed. What is left of it is saved, and then its quick actions are carried out. */
  comment(on: Mr | Issue, by: string, text: string) {
    const rest = withoutQuickActions(text);
    const note = rest === '' ? undefined : this.note(on, by, rest);
    this.obey(on, by, text);
    return note;
  }

  /** Returns the rest of the text. One that does not apply is dropped all the same. */
  obey(on: Mr | Issue, by: string, text: string) {
    for (const [, name] of this.roles[by]! >= 30 ? text.replaceAll('\r', '').matchAll(QUICK_ACTION) : []) {
      this.quickActions.push(`${by} /${name}`);
      if (name === 'close') on.state = 'closed';
      if (name === 'merge' && 'source' in on) this.merge(on);
      if (name === 'approve' && 'source' in on && on.reviewers.get(by) !== 'approved') this.review(on, by, 'approved');
    }
    return withoutQuickActions(text);
  }

  review(mr: Mr, by: string, state: 'approved' | 'unapproved' | 'requested_changes') {
    if (state === 'approved') return this.approve(mr, by)();
    mr.reviewers.set(by, state);
    mr.approvedAt.delete(by);
    return this.note(mr, by, state === 'unapproved' ? 'unapproved this merge request' : 'requested changes', {
      system: true,
    });
  }

  /** Returns the background job that writes the approval's note. */
  approve(mr: Mr, by: string) {
    mr.reviewers.set(by, 'approved');
    mr.approvedAt.set(by, this.now());
    return () => this.note(mr, by, 'approved this merge request', { system: true });
  }

  run(sha: string, jobs: Jobs, more: Partial<Pipeline> = {}) {
    const ref = [...this.tips].find(([, tip]) => tip === sha)?.[0] ?? 'main';
    const pipeline: Pipeline = { id: this.id(), sha, ref, source: 'push', jobs: [], ...more };
    this.pipelines.push(pipeline);
    for (const mr of this.mrs) if (this.pipelinesOf(mr).includes(pipeline)) mr.postedTo = undefined;
    this.setJobs(pipeline, jobs);
    return pipeline;
  }

  /** A job that runs again is a new one, with the old one's name. */
  setJobs(pipeline: Pipeline, jobs: Jobs) {
    for (const [name, job] of Object.entries(jobs)) {
      const others = pipeline.jobs.filter((one) => one.name !== name);
      pipeline.jobs = [...others, { id: this.id(), name, ...(typeof job === 'string' ? { status: job } : job) }];
    }
    return pipeline.jobs.at(-1)!;
  }

  /** A merged-results pipeline, on the merge of its head into the target as that is now. */
  runMerged(mr: Mr, jobs: Jobs) {
    const parents = ['-p', this.tips.get(mr.target)!, '-p', this.head(mr)];
    const sha = this.git('commit-tree', this.mergedTree(mr)!, '-m', 'Merge', ...parents)!;
    return this.run(sha, jobs, { ref: `refs/merge-requests/${mr.iid}/merge`, source: 'merge_request_event' });
  }

  statusOf({ jobs, dropped }: Pipeline) {
    if (dropped && jobs.length === 0) return 'failed';
    const all = jobs.map(({ status, allow_failure }) =>
      allow_failure && ['failed', 'manual'].includes(status) ? 'success' : status,
    );
    const first = ['running', 'pending', 'failed', 'canceled', 'manual', 'success'].find((one) => all.includes(one));
    return first ?? (all.length > 0 ? 'skipped' : 'created');
  }

  /** In GitLab's order: its own first, and then its branch's, each newest first. */
  pipelinesOf(mr: Mr) {
    const newest = this.pipelines.toReversed().filter(({ source }) => source !== 'parent_pipeline');
    return [
      ...newest.filter(({ ref }) => ref.startsWith(`refs/merge-requests/${mr.iid}/`)),
      ...newest.filter(({ ref, sha }) => !mr.fork && ref === mr.source && mr.versions.some((one) => one.sha === sha)),
    ];
  }

  headPipeline(mr: Mr) {
    const head = this.head(mr);
    if (mr.postedTo?.sha === head) return mr.postedTo;
    return this.pipelinesOf(mr).find(
      ({ sha, ref }) => sha === head || (ref.endsWith('/merge') && this.git('rev-parse', `${sha}^2`) === head),
    );
  }

  /** Undefined on a conflict. */
  mergedTree(mr: Mr) {
    const sides = [this.tips.get(mr.target)!, this.head(mr)];
    if (!this.trees.has(sides.join())) this.trees.set(sides.join(), this.git('merge-tree', '--write-tree', ...sides));
    return this.trees.get(sides.join());
  }

  isDraft(mr: Mr) {
    return /^(draft:|\[draft\]|\(draft\))/i.test(mr.title);
  }

  /** Only the first obstacle is named. */
  detailedStatus(mr: Mr) {
    const { settings } = this;
    if (mr.state !== 'opened') return 'not_open';
    if (mr.status) return mr.status;
    if (this.isDraft(mr)) return 'draft_status';
    if (settings.only_allow_merge_if_pipeline_succeeds) {
      const pipeline = this.headPipeline(mr);
      const status = pipeline ? this.statusOf(pipeline) : 'none';
      if (status !== 'success') return ['running', 'pending'].includes(status) ? 'ci_still_running' : 'ci_must_pass';
    }
    if (settings.only_allow_merge_if_all_discussions_are_resolved && mr.notes.some(({ line }) => line))
      return 'discussions_not_resolved';
    const approvers = [...mr.reviewers].filter(([login, state]) => state === 'approved' && this.roles[login]! >= 30);
    if (approvers.length < this.approvals) return 'not_approved';
    if (!this.mergedTree(mr)) return 'conflict';
    const isBehind = () => this.git('merge-base', '--is-ancestor', mr.target, this.head(mr)) === undefined;
    return settings.merge_method !== 'merge' && isBehind() ? 'need_rebase' : 'mergeable';
  }

  /** A squash starts where the branch left its target. Unless the method is `ff`, a merge commit then brings it in. */
  merge(mr: Mr, { squash = true, message = mr.title } = {}) {
    const [tip, head] = [this.tips.get(mr.target)!, this.head(mr)];
    const start = this.git('merge-base', tip, head)!;
    if (squash) mr.squashCommit = this.git('commit-tree', `${head}^{tree}`, '-p', start, '-m', message);
    const parents = ['-p', tip, '-p', mr.squashCommit ?? head];
    if (this.settings.merge_method !== 'ff')
      mr.mergeCommit = this.git('commit-tree', this.mergedTree(mr)!, ...parents, '-m', `Merge branch '${mr.source}'`);
    this.git('update-ref', `refs/heads/${mr.target}`, mr.mergeCommit ?? mr.squashCommit ?? head);
    mr.state = 'merged';
    this.refresh();
  }
}

function blank(others: Noteable[], title: string): Noteable {
  return { iid: others.length + 1, title, description: '', state: 'opened', author: 'owner', labels: [], notes: [] };
}

function withoutQuickActions(text: string) {
  return text.replaceAll('\r', '').replace(QUICK_ACTION, '').trimEnd();
}
