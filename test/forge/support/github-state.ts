import { spawnSync } from 'node:child_process';
import { IDENTITY } from './clone.ts';
import { FakeIssues } from './github-issues.ts';

export interface FakePull {
  number: number;
  title: string;
  body: string;
  base: string;
  branch: string;
  state: 'OPEN' | 'CLOSED' | 'MERGED';
  /** The branch's tip is the head until this is set: when it is merged or closed, or comes from a fork. */
  fixedHead?: string;
  /** The last commit listed, where that lags behind a push. */
  listedHead?: string;
  mergeCommit?: string;
  fork?: boolean;
  draft?: boolean;
  queued?: boolean;
  /** The merge group's commit, once the queue has built it. */
  group?: string;
  /** GitHub is still working out whether it can merge. */
  unknown?: boolean;
  labels: string[];
  /** Who has been asked for a review. */
  requested?: string[];
  reviews: FakeReview[];
  comments?: Array<{ id: number; login: string; body: string }>;
}

export interface FakeReview {
  id: number;
  login: string;
  writer: boolean;
  state: string;
  body: string;
  commit_id?: string;
  /** Its comment on the first line of T1.txt. */
  onLine?: string;
}

/** A workflow's run, or with no `workflow` the suite of some other App. */
export interface FakeSuite {
  id: number;
  sha: string;
  workflow?: string;
  event: string;
  app: number;
  status: string;
  conclusion?: string;
  attempt: number;
  /** Over a month old. */
  old?: boolean;
  jobs: FakeJob[];
}

export interface FakeJob {
  id: number;
  name: string;
  status: string;
  conclusion?: string;
  /** A failure without one has run no step, unless `jobsStart` is set. */
  log?: string;
}

/** A reply other than success. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export const ACTIONS_APP = 15_368;
const UNFINISHED = ['QUEUED', 'IN_PROGRESS', 'WAITING', 'PENDING', 'REQUESTED'];
const CLOSES = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:(?:owner\/repo)?#|GH-|https:\S+\/issues\/)(\d+)/gi;
const PASSING = ['SUCCESS', 'NEUTRAL', 'SKIPPED'];

/** One repository on the fake GitHub. Commits, conflicts and merges are those of a real bare repository. */
export class GithubState {
  pulls: FakePull[] = [];
  issues = new FakeIssues();
  suites: FakeSuite[] = [];
  statuses: Array<{ sha: string; context: string; state: string; description?: string }> = [];
  protection = { checks: [] as string[], approvals: 0, signatures: false, linear: false };
  /** Rules with no parameters, such as required_signatures: for main, and for every branch. */
  plainRules = { main: [] as string[], all: [] as string[] };
  ruleset = { checks: [] as Array<{ context: string; integrationId?: number }>, approvals: 0 };
  settings = { squash: true, archived: false, mergeQueue: false, freePlan: false, strict: false };
  /** GraphQL fields that the server does not know, that the token may not see, or that are null without a word. */
  fields: Record<string, 'unknown' | 'forbidden' | 'null'> = {};
  /** The pull requests whose checks have been asked for, in order. */
  checksRead: number[] = [];
  /** Set where every job is to have run its steps, whether or not its own log can still be read. */
  jobsStart = false;
  /** Called when a workflow is run again. */
  onRerun = (_suite: FakeSuite) => {};
  readonly bare: string;
  private nextId = 5_000_000_000;
  private refs: Map<string, string> | undefined;
  private trees = new Map<string, string | undefined>();

  constructor(bare: string) {
    this.bare = bare;
  }

  git(...args: string[]) {
    const env = { ...process.env, ...IDENTITY };
    const { status, stdout } = spawnSync('git', ['--git-dir', this.bare, ...args], { encoding: 'utf8', env });
    return status === 0 ? stdout.trim() : undefined;
  }

  id() {
    return this.nextId++;
  }

  /** After anything that may have moved a branch. */
  forgetRefs() {
    this.refs = undefined;
  }

  tip(branch: string) {
    this.refs ??= new Map(
      this.git('for-each-ref', '--format=%(refname:strip=2) %(objectname)', 'refs/heads')!
        .split('\n')
        .map((line) => line.split(' ') as [string, string]),
    );
    return this.refs.get(branch);
  }

  pull(number: number) {
    const pull = this.pulls.find((each) => each.number === number);
    if (!pull) throw new Refusal(404, 'Not Found');
    return pull;
  }

  head(pull: FakePull) {
    return pull.fixedHead ?? this.tip(pull.branch)!;
  }

  open(fields: Pick<FakePull, 'branch' | 'title'> & Partial<FakePull>) {
    const number = this.pulls.length + 1;
    const pull: FakePull = { number, body: '', base: 'main', state: 'OPEN', labels: [], reviews: [], ...fields };
    this.pulls.push(pull);
    return pull;
  }

  end(pull: FakePull, state: 'CLOSED' | 'MERGED') {
    Object.assign(pull, { fixedHead: this.head(pull), state, queued: false });
  }

  /** The tree that merging would give, if there is no conflict. */
  mergedTree(pull: FakePull) {
    const pair = [this.tip(pull.base)!, this.head(pull)];
    if (!this.trees.has(pair.join())) this.trees.set(pair.join(), this.git('merge-tree', '--write-tree', ...pair));
    return this.trees.get(pair.join());
  }

  squash(pull: FakePull, message = pull.title) {
    const base = this.tip(pull.base)!;
    pull.mergeCommit = this.git('commit-tree', this.mergedTree(pull)!, '-p', base, '-m', message)!;
    this.end(pull, 'MERGED');
    this.git('update-ref', `refs/pull/${pull.number}/head`, this.head(pull));
    this.git('update-ref', `refs/heads/${pull.base}`, pull.mergeCommit, base);
    this.forgetRefs();
    for (const [, number] of `${message}\n${pull.body}`.matchAll(CLOSES))
      if (pull.base === 'main' && this.issues.get(Number(number))) this.issues.close(Number(number));
  }

  /** One turn of the merge queue: it builds a commit for the pull request, and merges once that has every required check. */
  runQueue(pull: FakePull) {
    pull.group ??= this.git('commit-tree', this.mergedTree(pull)!, '-p', this.tip(pull.base)!, '-m', 'Merge group')!;
    if (!this.ruleBroken({ ...pull, fixedHead: pull.group })) this.squash(pull);
  }

  /** Adds a suite. `jobs` maps each name to a conclusion, or to a status such as QUEUED. */
  run(sha: string, jobs: Record<string, string>, fields: Partial<FakeSuite> = {}) {
    const defaults = { workflow: 'CI', event: 'pull_request', app: ACTIONS_APP, status: 'QUEUED', attempt: 1 };
    const suite: FakeSuite = { id: this.id(), sha, ...defaults, jobs: [] };
    this.suites.push(suite);
    this.progress(suite, jobs);
    return Object.assign(suite, fields);
  }

  /** Lists more runs of a suite's jobs. The earlier ones stay. */
  progress(suite: FakeSuite, jobs: Record<string, string>) {
    for (const [name, word] of Object.entries(jobs)) {
      const result = UNFINISHED.includes(word) ? { status: word } : { status: 'COMPLETED', conclusion: word };
      suite.jobs.push({ id: this.id(), name, ...result });
    }
    const standing = [...new Map(suite.jobs.map((job) => [job.name, job])).values()];
    const ended = standing.length > 0 && standing.every((job) => job.conclusion);
    const worst = standing.find((job) => !PASSING.includes(job.conclusion ?? ''))?.conclusion;
    suite.status = ended ? 'COMPLETED' : 'IN_PROGRESS';
    suite.conclusion = ended ? (worst ?? 'SUCCESS') : undefined;
  }

  latestStatuses(sha: string) {
    return [...new Map(this.statuses.filter((each) => each.sha === sha).map((each) => [each.context, each])).values()];
  }

  comment(number: number, login: string, body: string) {
    const [pull, id] = [this.pull(number), this.id()];
    pull.comments = [...(pull.comments ?? []), { id, login, body }];
    return id;
  }

  opinions(pull: FakePull) {
    return [...new Map(pull.reviews.map((review) => [review.login, review])).values()];
  }

  /** As on GitHub, there is none unless classic protection asks for reviews. */
  reviewDecision(pull: FakePull) {
    if (this.protection.approvals === 0) return null;
    const states = this.opinions(pull).flatMap((review) => (review.writer ? review.state : []));
    if (states.includes('CHANGES_REQUESTED')) return 'CHANGES_REQUESTED';
    return states.length >= this.protection.approvals ? 'APPROVED' : 'REVIEW_REQUIRED';
  }

  isBehind(pull: FakePull) {
    const upToDate = ['merge-base', '--is-ancestor', this.tip(pull.base)!, this.head(pull)];
    return this.settings.strict && this.git(...upToDate) === undefined;
  }

  /** Why the branch's rules keep a pull request from merging. Without rules, a red one merges. */
  ruleBroken(pull: FakePull) {
    if (this.isBehind(pull)) return '2 of 2 required status checks are expected.';
    const sha = this.head(pull);
    const jobs = this.suites.filter((suite) => suite.sha === sha).flatMap((suite) => suite.jobs);
    const result = (name: string) =>
      jobs.findLast((job) => job.name === name)?.conclusion ??
      this.latestStatuses(sha).find((status) => status.context === name)?.state;
    const required = [...this.protection.checks, ...this.ruleset.checks.map((check) => check.context)];
    const unmet = required.find((name) => !PASSING.includes(result(name) ?? ''));
    if (unmet) return `Required status check "${unmet}" is expected.`;
    return (this.reviewDecision(pull) ?? 'APPROVED') === 'APPROVED' ? undefined : 'An approving review is required.';
  }
}
