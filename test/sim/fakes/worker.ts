import type { JobSpec } from '../../../src/engine/dispatch/job-spec.ts';
import { candidateBranch } from '../../../src/model/branches.ts';
import { isSpeculative, type Layer, type Outcome, type Work } from '../../../src/model/job.ts';
import { defectsIn, isImplemented, isRoadmapPath, mended, ODDLY_MERGED, secretsAmong, TESTS } from './codebase.ts';
import { changedPaths, type Commit, contains, edited, type Edits, type Git, type Tree } from './git.ts';
import type { Worker } from './runner.ts';

/** How the agents and the machines of one simulation behave. */
export interface Behaviour {
  duration(spec: JobSpec): number;
  /** What ends the job in place of its work, if anything does. */
  mishap(spec: JobSpec): Outcome | undefined;
  /** No edits: it says that the task is done already. */
  draft(task: string, tree: Tree): Edits;
  /** Whether a fixer's edit mends anything. */
  mends(task: string): boolean;
  /** Does the job otherwise than `usual`, where a simulation has proofs and testers. */
  perform?(spec: JobSpec, usual: () => Outcome): Outcome;
  /** Whether this run of the checks fails for no fault in the tree. */
  flakes?(): boolean;
  /** Whether this candidate comes out otherwise than a forge would merge it, and its job fails to notice. */
  mergesOddly?(): boolean;
}

/** What src/worker does, on simulated commits. Nothing passes a gate that has a defect in the tree. */
export function fakeWorker(git: Git, behaviour: Behaviour): Worker {
  /** What each implementer has made to stand on. */
  const starts = new Map<string, Commit | Outcome>();
  return {
    begin(spec) {
      const { work, base } = spec.job;
      if (work.kind === 'implement' && work.on) {
        const made = makeStart(git, spec, work.on);
        starts.set(spec.job.id, made);
        if ('kind' in made) return 0;
        catchUp(git, spec, made);
      }
      if (spec.assignment && work.kind !== 'review' && !isSpeculative(work)) {
        const { branch, worktree } = spec.assignment;
        const start = ('sha' in work ? work.sha : undefined) ?? ('onto' in work ? work.onto : base);
        if (!git.local.has(branch)) git.local.set(branch, git.at(start));
        if (!git.worktrees.has(worktree)) git.worktrees.set(worktree, { dirty: false });
      }
      return behaviour.duration(spec);
    },
    finish(spec) {
      const start = starts.get(spec.job.id);
      if (start && 'kind' in start) return start;
      const usual = () => perform(git, behaviour, start ? standingOn(spec, start) : spec);
      return behaviour.mishap(spec) ?? behaviour.perform?.(spec, usual) ?? usual();
    },
  };
}

function perform(git: Git, behaviour: Behaviour, spec: JobSpec): Outcome {
  const { work, id } = spec.job;
  if (work.kind === 'watch') return { kind: 'watched' };
  const passes = (sha: string) => defectsIn(git.at(sha).tree, 'checks').length === 0 && !behaviour.flakes?.();
  if (work.kind === 'check-base') return checked('check', passes(work.sha));

  if (work.kind === 'prove' || work.kind === 'accept' || work.kind === 'plan-review')
    throw new Error('this simulation has no proof, no tester and no loose plan');
  // The referee has noted it.
  if (!spec.assignment) return { kind: 'lost' };
  const { task, branch, repairs, reverts } = spec.assignment;
  const [head, base] = [git.local.get(branch)!, git.at(spec.job.base)];
  switch (work.kind) {
    case 'hand-back':
      if (git.ownPaths(head, base).every(isRoadmapPath)) return { kind: 'failed', reason: 'nothing is changed' };
      return commitWork(git, spec, head);
    case 'revert': {
      const commit = git.at(reverts!.commit);
      const edits = undoing(commit);
      const conflicts = Object.keys(edits).filter((path) => base.tree[path] !== commit.tree[path]);
      if (conflicts.length > 0) return { kind: 'conflict', files: conflicts };
      if (!contains(base, head) || Object.keys(edits).length === 0) return { kind: 'failed', reason: 'it cannot' };
      return commitWork(git, spec, git.edit(base, edits, 'person'));
    }
    case 'implement': {
      if (reverts)
        return commitWork(
          git,
          spec,
          git.edit(head, { ...undoing(git.at(reverts.commit)), [id]: 'revert' }, 'implementer'),
        );
      const edits =
        repairs === undefined ? behaviour.draft(task.id, head.tree) : { ...mended(head.tree), [id]: 'repair' };
      if (Object.keys(edits).length === 0) return commitWork(git, spec, head, 'done already');
      return commitWork(git, spec, git.edit(head, edits, 'implementer'));
    }
    case 'fix':
      if (work.cause === 'rebase') return rebase(git, spec, head, git.at(work.failure.onto!));
      if (work.cause === 'screen') {
        if (!behaviour.mends(task.id)) return { kind: 'unchanged', summary: '' };
        const out = Object.fromEntries(work.failure.flags!.map(({ path }) => [path, undefined]));
        return commitWork(git, spec, git.edit(head, out, 'fixer'));
      }
      if (work.cause === 'audit') {
        const stronger = { [TESTS.weak + task.id]: undefined, [TESTS.sound + task.id]: id };
        if (!behaviour.mends(task.id)) return { kind: 'unchanged', summary: '' };
        return commitWork(git, spec, git.edit(head, stronger, 'fixer'));
      }
      if (work.cause === 'ci' && !work.failure.needsPush && isSound(git, head, base))
        return { kind: 'unchanged', summary: '' };
      return commitWork(
        git,
        spec,
        git.edit(head, { ...(behaviour.mends(task.id) && mended(head.tree)), [id]: 'fix' }, 'fixer'),
      );
    case 'update':
      return work.on ? restack(git, spec, work) : update(git, spec, work);
    case 'add-task':
      throw new Error('no simulated agent proposes anything');
    case 'candidate':
      return candidate(git, spec, work, behaviour.mergesOddly?.());
    case 'verify': {
      const tested = git.at(work.sha);
      const files = git.ownPaths(tested, base).filter((path) => !isRoadmapPath(path));
      const marked = task.file === '' || `done/${task.id}` in tested.tree;
      const audit = { answers: [], runs: auditAnswers(files).map(({ question }) => question) };
      const screened = secretsAmong(files.filter((path) => path in tested.tree)).map((path) => ({
        kind: 'secret' as const,
        id: path,
        what: 'a key',
        path,
        line: 1,
      }));
      const diff = {
        base: git.mergeBase(tested, base).sha,
        files,
        deletedTests: [],
        skips: [],
        screened,
        marked,
        audit,
      };
      if (files.length === 0 && !spec.assignment.mayBeEmpty) return { ...checked('roadmap', false), diff };
      if (passes(work.sha)) return { ...checked('check', true), diff };
      const startFails = spec.job.start !== undefined && defectsIn(base.tree, 'checks').length > 0;
      return { ...checked('check', false), diff: { ...diff, ...(startFails && { startFails }) } };
    }
    case 'audit':
      return { kind: 'audited', answers: auditAnswers(git.ownPaths(git.at(work.sha), base)) };
    case 'review': {
      const read = git.at(work.sha);
      const undone = spec.assignment.unchanged && !isImplemented(read.tree, task.id);
      return { kind: 'reviewed', signedOff: !undone && defectsIn(read.tree, 'review').length === 0, reason: 'a flaw' };
    }
    case 'hardware': {
      const pass = defectsIn(git.at(work.sha).tree, 'hardware').length === 0;
      return { kind: 'measured', pass, numbers: '', artifacts: id };
    }
  }
}

function auditAnswers(paths: string[]) {
  return paths
    .filter((path) => path.startsWith('tests/'))
    .map((path) => ({
      question: path.startsWith(TESTS.blunted) ? ('blunted' as const) : ('can-fail' as const),
      result: path.startsWith(TESTS.sound) ? ('sound' as const) : ('finding' as const),
      files: [path],
    }));
}

function isSound(git: Git, head: Commit, base: Commit) {
  return defectsIn(head.tree, 'ci').length === 0 && !git.ownPaths(head, base).every(isRoadmapPath);
}

function undoing({ parents: [before], tree }: Commit): Edits {
  const paths = changedPaths(before.tree, tree).filter((path) => !isRoadmapPath(path));
  return Object.fromEntries(paths.map((path) => [path, before.tree[path]]));
}

function checked(source: 'check' | 'roadmap', pass: boolean) {
  return { kind: 'checked' as const, pass, checks: [{ source, command: 'test', pass, ms: 0, output: 'its output' }] };
}

function commitWork(git: Git, spec: JobSpec, work: Commit, summary = ''): Outcome {
  const { branch, worktree } = spec.assignment!;
  const head = withMark(git, spec, work);
  git.local.set(branch, head);
  git.worktrees.set(worktree, { dirty: false });
  return { kind: 'done', head: head.sha, base: git.mergeBase(head, git.at(spec.job.base)).sha, summary };
}

function rebase(git: Git, spec: JobSpec, head: Commit, onto: Commit): Outcome {
  const { tree, conflicts } = git.merge(head, onto);
  if (conflicts.length > 0) return commitWork(git, spec, git.commit([head, onto], tree, 'fixer'));
  return update(git, spec, { kind: 'update', sha: head.sha, onto: onto.sha, foreign: true });
}

function update(git: Git, spec: JobSpec, work: Extract<Work, { kind: 'update' }>): Outcome {
  const { branch } = spec.assignment!;
  const [from, onto] = [git.at(work.sha ?? work.onto), git.at(work.onto)];
  let merged = contains(onto, from) ? onto : from;
  if (!contains(merged, onto)) {
    const { tree, conflicts } = git.merge(from, onto);
    if (conflicts.length > 0) return { kind: 'conflict', files: conflicts };
    merged = git.commit([from, onto], tree, 'update', { updateOf: work.foreign ? undefined : from });
  }
  const head = withMark(git, spec, merged);
  if (head.sha === work.sha) return { kind: 'failed', reason: 'it could not be marked done' };
  if (!contains(head, git.local.get(branch)!)) return { kind: 'failed', reason: 'not a fast-forward' };
  git.local.set(branch, head);
  const base = git.mergeBase(head, git.at(spec.job.base)).sha;
  return { kind: 'updated', head: head.sha, tree: git.treeId(head.tree), base };
}

function makeStart(git: Git, { job, assignment }: JobSpec, on: Layer[]): Commit | Outcome {
  const tip = git.at(assignment!.beneath!.tip);
  let { tree } = tip;
  for (const { task, from, head } of on) {
    const merged = git.merge(git.at(head), git.commit([git.at(from)], tree, 'update'));
    if (merged.conflicts.length > 0) return { kind: 'unstackable', task, files: merged.conflicts };
    tree = merged.tree;
  }
  return git.commit(job.start ? [tip, git.at(job.start)] : [tip], tree, 'update', { startOf: job.id });
}

function standingOn(spec: JobSpec, { sha }: Commit): JobSpec {
  return { ...spec, job: { ...spec.job, base: sha, start: sha } };
}

function catchUp(git: Git, { assignment }: JobSpec, start: Commit) {
  const head = git.local.get(assignment!.branch) ?? start;
  if (contains(start, head)) return void git.local.set(assignment!.branch, start);
  const { tree, conflicts } = git.merge(head, start);
  if (conflicts.length === 0) git.local.set(assignment!.branch, git.commit([head, start], tree, 'update'));
}

function restack(git: Git, spec: JobSpec, work: Extract<Work, { kind: 'update' }>): Outcome {
  const start = makeStart(git, spec, work.on!);
  if ('kind' in start) return start;
  const outcome = update(git, standingOn(spec, start), { ...work, onto: start.sha });
  if (outcome.kind !== 'updated') return outcome.kind === 'conflict' ? { ...outcome, start: start.sha } : outcome;
  const isSame = (one: Commit, sha: string) => git.treeId(one.tree) === git.treeId(git.at(sha).tree);
  const [head, { branch }] = [git.at(outcome.head), spec.assignment!];
  if (work.on!.length === 0 && !git.fetched.has(branch))
    git.local.set(branch, git.commit([git.at(work.onto)], head.tree, 'update', { updateOf: head }));
  const sameTree = isSame(start, spec.job.base) && isSame(head, work.sha!);
  return { ...outcome, head: git.local.get(branch)!.sha, base: work.onto, ...(sameTree && { sameTree }) };
}

function candidate(git: Git, spec: JobSpec, work: Extract<Work, { kind: 'candidate' }>, odd = false): Outcome {
  const [head, tip] = [git.at(work.sha), git.at(spec.job.base)];
  const parent = git.commit([tip], git.treeAt(work.onto), 'update');
  const merged = git.merge(head, parent);
  if (merged.conflicts.length > 0) return { kind: 'conflict', files: merged.conflicts };
  const own = `src/${spec.assignment!.task.id}`;
  if (odd && merged.tree[own] !== parent.tree[own]) merged.tree = edited(merged.tree, { [own]: ODDLY_MERGED });
  const { tree } = withMark(git, spec, git.commit([parent], merged.tree, 'update'));
  const commit = git.commit([parent], tree, 'update', { stacks: head });
  git.local.set(candidateBranch(spec.assignment!.branch, spec.job.id), commit);

  const isClean = (one: Commit) => git.plainMerge(one, parent).conflicts.length === 0;
  const updated = () => git.commit([head, tip], git.merge(head, tip).tree, 'update');
  const merges = isClean(head)
    ? tree === merged.tree
      ? 'plainly'
      : 'later'
    : isClean(updated())
      ? 'updated'
      : 'later';
  return { kind: 'built', commit: commit.sha, parent: parent.sha, tree: git.treeId(tree), merges };
}

function withMark(git: Git, { assignment }: JobSpec, commit: Commit) {
  const { id } = assignment!.task;
  const reverted = `done/${assignment!.reverts?.task}`;
  if (reverted in commit.tree)
    return git.commit([commit], edited(commit.tree, { [reverted]: undefined }), 'update', { updateOf: commit });
  if (!(`task/${id}` in commit.tree) || `done/${id}` in commit.tree) return commit;
  return git.commit([commit], edited(commit.tree, { [`done/${id}`]: 'x' }), 'update', { updateOf: commit });
}
