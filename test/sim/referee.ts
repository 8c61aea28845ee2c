import type { Config } from '../../src/config/config.ts';
import type { JobSpec } from '../../src/engine/dispatch/job-spec.ts';
import type { Ports } from '../../src/engine/ports.ts';
import type { MergeRequest, PublishRequest } from '../../src/model/forge.ts';
import type { Outcome } from '../../src/model/job.ts';
import type { Ledger } from '../../src/model/ledger.ts';
import { budgetRules } from './budget-rules.ts';
import {
  defectsIn,
  isImplemented,
  isRoadmapPath,
  needsApproval,
  ODDLY_MERGED,
  roadmapOf,
  secretsAmong,
  TESTS,
} from './fakes/codebase.ts';
import { changedPaths, type Commit, contains, type Git, type Tree } from './fakes/git.ts';
import { CHECKS_REQUIRED, type HostedForge } from './fakes/hosted-forge.ts';
import type { FakeRunner } from './fakes/runner.ts';
import { newMergeRecord } from './merge-record.ts';
import { peopleRules } from './people-rules.ts';
import { newSight } from './sight.ts';
import { isCandidate, isOnCandidate, trainRules } from './train-rules.ts';
import { stackRules } from './stack-rules.ts';

export interface Fakes {
  config: Config;
  git: Git;
  store: { saved(): Ledger };
  runner: FakeRunner;
  hosted?: HostedForge;
  now: () => number;
}

const CAPS = { implement: 'implementers', fix: 'fixers', review: 'reviewers' };
const WRITERS = new Set(['implement', 'fix', 'update', 'hand-back', 'revert']);

/**
 * Keeps its own record of what really happened, and holds each side effect to it. It uses nothing from the engine, and
 * reads the ledger only for claims to judge, never for an excuse. A breach is noted and not thrown, so that no catch can hide it.
 */
export function newReferee(fakes: Fakes) {
  const { config, git, store, runner, hosted } = fakes;
  const breaches: string[] = [];
  const must = (holds: unknown, otherwise: string) => {
    if (!holds) breaches.push(otherwise);
  };
  const train = trainRules(fakes, must);
  const budget = budgetRules(fakes, must);
  const people = peopleRules(must);
  /** `<kind> <sha>`, and the same with the task's text. */
  const passed = new Set<string>();
  /** A rebaser's merge, and the head that it began from. */
  const rebased = new Map<Commit, Commit>();
  /** Heads that the orchestrator knew to have passed their checks, since it had them reviewed. */
  const knownSound = new Set<Commit>();
  const blocks: Array<{ sha: string; fingerprint: string }> = [];
  const overruled = new Set<Commit>();
  /** The model families that have edited each branch. */
  const [editors, triers] = [new Map<string, string[]>(), new Map<string, string[]>()];
  const owner = {
    mode: 'running',
    held: new Set<string>(),
    cancelled: new Set<string>(),
    /** Cancelled, and then merged by a person. Should one be reopened, its cancel may still stand. */
    overtaken: new Set<string>(),
    stopped: new Set<string>(),
    taken: new Set<string>(),
    /** Branches that the owner has handed back since the last retry. */
    handedBack: new Set<string>(),
    /** Tasks that the owner has asked to take out again. */
    reverted: new Set<string>(),
    approved: new Set<Commit>(),
    /** The owner's sign-off, in place of the BLOCK that this head has had. */
    overrule(head: Commit) {
      const standing = blocks.filter(({ sha }) => carried(head).includes(git.at(sha)));
      overruled.add(head);
      must(standing.length > 0, `${head.sha} was overruled without a BLOCK`);
      for (const { sha, fingerprint } of standing) passed.add(`review ${sha}`).add(`review ${sha} ${fingerprint}`);
    },
    /** The titles under which tasks have been merged, and that the owner has not allowed to run again. */
    landed: new Map<string, string | undefined>(),
    /** The tasks that are held because of an edit of the roadmap. */
    heirs: new Map<Commit, string[]>(),
    /** Commits that the owner has taken off the base. */
    rewound: new Set<Commit>(),
    /** Fixer runs by branch since the last retry: whether each was for a clash. */
    fixes: new Map<string, boolean[]>(),
  };
  const restraints = [owner.held, owner.cancelled, owner.stopped, owner.taken];
  const merges = newMergeRecord(git, hosted !== undefined, owner, isOver);
  const sight = newSight(git, runner, (look) => merges.afterLook(look));
  const live = () => [...runner.live.values()].map(({ spec }) => spec);
  const carried = (head: Commit): Commit[] => [head, ...(head.updateOf ? carried(head.updateOf) : [])];
  const beforeMerges = (head: Commit): Commit[] => {
    const before = rebased.get(head) ?? head.updateOf;
    return before ? [before, ...beforeMerges(before)] : [];
  };
  const approved = (head: Commit) => carried(head).some((one) => owner.approved.has(one));
  const isFree = (task: string) => !restraints.some((tasks) => tasks.has(task));
  const hasPassed = (kind: string, head: Commit) => carried(head).some(({ sha }) => passed.has(`${kind} ${sha}`));
  const stacks = stackRules(fakes, { must, hasPassed, isFree, ...owner, branchOf: merges.branchOf });
  /** Branches that have had their round before a hold. */
  const askedWhy = new Set<string>();
  const freshTries = new Set<string>();
  /** Branches that have had a fixer, and the heads that have been audited, with the task's text. */
  const [fixed, audited] = [new Set<string>(), new Set<string>()];
  /** By the time of each plan: the base commit, if the forge had just shown that its CI failed, reruns and all. */
  const shownRed = new Map<number, string | undefined>();
  let lastShownRed: string | undefined;
  const baseAtVerify = new Map<string, Commit>();
  const unapproved = (head: Commit, base = git.fetched.get('main')!) =>
    !approved(head) && git.ownPaths(head, base).some((path) => needsApproval(path, head.tree));

  /** No secret is pushed or reviewed before the owner has approved a head that has it. */
  const mustBeScreened = (sha: string, what: string) => {
    const isAllowed = (path: string) => [...owner.approved].some(({ tree }) => path in tree);
    must(secretsAmong(Object.keys(git.at(sha).tree)).every(isAllowed), `${what} with a secret in it`);
  };

  /** What a job has to itself. The train's jobs use neither the worktree nor the reviewer's checkout. */
  const placeOf = (job: JobSpec['job']) =>
    ['review', 'candidate'].includes(job.work.kind) ? job.work.kind : isOnCandidate(fakes, job) ? 'train' : 'worktree';

  /** The name may have been that of an earlier change. */
  function branchBegins(branch: string) {
    for (const record of [owner.fixes, owner.handedBack, editors, triers, askedWhy]) record.delete(branch);
  }

  function jobBegins(begun: JobSpec) {
    const { job, assignment } = begun;
    people.jobBegins(begun);
    const { kind } = job.work;
    if (job.work.kind === 'verify') baseAtVerify.set(job.work.sha, git.fetched.get('main')!);
    const others = live();
    budget.jobBegins(job);
    const sameKind = others.filter((other) => other.job.work.kind === kind).length;
    const { changes, baseJobs } = store.saved();
    const recorded = [...baseJobs, ...changes.flatMap(({ jobs }) => jobs)].some(({ id }) => id === job.id);
    must(recorded, `${job.id} started without being recorded`);
    must(owner.mode !== 'paused', `${job.id} started during a pause`);
    must(!(kind in CAPS) || sameKind < config.caps[CAPS[kind]], `${job.id} exceeds its cap`);
    must(kind !== 'hardware' || sameKind === 0, `${job.id} is a second hardware job`);
    must(!others.some((other) => other.job.slot === job.slot), `${job.id} shares its slot`);
    must(
      assignment || ['watch', 'check-base', 'prove', 'accept'].includes(kind),
      `${job.id} started for a change that is over`,
    );
    if (!assignment) return;

    const { task, branch } = assignment;
    merges.branchOf.set(task.id, branch);
    const rivals = others.filter((other) => other.assignment?.task.id === task.id);
    const twice = rivals.some((other) => placeOf(other.job) === placeOf(job));
    must(!twice, `${task.id} runs twice at once`);
    must(!owner.cancelled.has(task.id), `${job.id} started for ${task.id}, which is cancelled`);
    must(
      !owner.stopped.has(task.id) && !owner.taken.has(task.id),
      `${job.id} started for ${task.id}, which is stopped or taken`,
    );
    const { tree } = git.at(job.base);
    if (!git.local.has(branch)) branchBegins(branch);
    must(kind !== 'implement' || !owner.handedBack.has(branch), `${job.id} started on work that was handed back`);
    const ownWork = kind === 'review' && editors.get(branch)?.includes(job.agents.at(-1)!.lineage);
    must(!ownWork, `${task.id} is reviewed by one of its authors`);
    if (kind === 'implement' && !git.local.has(branch) && task.file !== '') {
      // By the roadmap that it was dispatched from: its spawn may have failed then, and been repeated after an edit.
      const dispatched = roadmapOf(tree).tasks.find(({ id }) => id === task.id) ?? task;
      const under = (job.work.on ?? []).map((layer) => layer.task);
      must(
        dispatched.dependsOn.every((id) => `done/${id}` in tree || under.includes(id)),
        `${task.id} started before its prerequisites`,
      );
    }
    if (job.work.kind === 'review') mustBeScreened(job.work.sha, `${task.id} was reviewed`);
    if (job.work.kind === 'review') knownSound.add(git.at(job.work.sha));
    if (job.work.kind === 'audit') {
      const again = carried(git.at(job.work.sha)).some(({ sha }) =>
        audited.has(`${branch} ${sha} ${task.fingerprint}`),
      );
      must(!again, `${task.id} is audited a second time`);
    }
    if (job.work.kind !== 'fix') return;
    fixed.add(branch);
    // People set the pace of the rounds that they ask for.
    if (job.work.failure.request !== undefined) return;

    const { cause, failure } = job.work;
    const head = git.at(job.work.sha);
    const clash = failure.clash !== undefined;
    const spent = owner.fixes.get(branch)?.filter((one) => one === clash).length ?? 0;
    // The one try past the last round is for a model that has had none. A job that was lost counts as no try.
    const { lineage } = job.agents.at(-1)!;
    const attempt = `${branch} ${lineage} ${spent}`;
    if (!clash && !triers.get(branch)?.includes(lineage)) freshTries.add(attempt);
    const fresh = freshTries.has(attempt);
    // A blunted check gets one round of its own before it is held.
    const blunts = git.ownPaths(head, git.at(job.base)).some((path) => path.startsWith(TESTS.blunted));
    if (failure.held) must(blunts && !askedWhy.has(branch), `${task.id} gets a round before a hold that it is not due`);
    else
      must(
        spent < config.limits[clash ? 'clash_rounds' : 'fix_rounds'] + Number(fresh),
        `${task.id} exceeds its fix rounds`,
      );
    const ciRuns = Number((failure.hostedCi && hosted?.ciOf(head).attempt) || Infinity);
    must(ciRuns > config.limits.check_reruns, `${task.id} got a fixer before its CI was rerun`);
    if (failure.hostedCi && task.file !== '')
      must(shownRed.get(job.started_at) !== job.base, `${task.id} pays for a base whose CI is red`);
    must(
      cause !== 'hardware' || train.failures('hardware', head.tree) > 0,
      `${task.id} pays for another's hardware run`,
    );
    if (cause !== 'ci' || failure.hostedCi || task.file === '') return;
    // A change with nothing left in it fails for that, whatever the base does.
    if (git.ownPaths(head, git.at(job.base)).every(isRoadmapPath)) return;
    must(train.failures('verify', head.tree) > config.limits.check_reruns, `${task.id} got a fixer before its reruns`);
    const wasSound = beforeMerges(head).some(({ tree }) => train.passedChecks(tree));
    must(!clash || wasSound, `${task.id} blames the base for its own failure`);
    must(
      clash ||
        !carried(head)
          .slice(1)
          .some((one) => knownSound.has(one)),
      `${task.id} pays for a clash with the base`,
    );
    const inherited = defectsIn(git.mergeBase(head, git.at(job.base)).tree, 'checks');
    const defects = defectsIn(head.tree, 'checks');
    must(defects.length === 0 || defects.some((path) => !inherited.includes(path)), `${task.id} pays for a red base`);
  }

  function jobEnds(spec: JobSpec, outcome: Outcome) {
    const { job, assignment } = spec;
    const { work, id } = job;
    if (!assignment) return outcome;
    const { orphaned } = runner.live.get(id)!;
    if (outcome.kind === 'done' && job.agents.length > 0)
      for (const record of orphaned ? [editors] : [editors, triers])
        record.set(assignment.branch, [...(record.get(assignment.branch) ?? []), job.agents.at(-1)!.lineage]);
    // Without the update's result, nothing says that the new head is the old one with the base merged in.
    if (orphaned && work.kind === 'update' && work.sha) {
      for (const one of carried(git.at(work.sha))) {
        knownSound.delete(one);
        audited.delete(`${assignment.branch} ${one.sha} ${assignment.task.fingerprint}`);
      }
    }
    if (orphaned) return outcome;
    train.jobEnds(spec, outcome);
    budget.jobEnds(job);
    people.jobEnds(spec, outcome);
    if (work.kind === 'verify' && outcome.kind === 'checked' && !outcome.pass) knownSound.delete(git.at(work.sha));
    if (work.kind === 'review' && outcome.kind === 'reviewed' && !outcome.signedOff)
      blocks.push({ sha: work.sha, fingerprint: assignment.task.fingerprint });
    const answered = work.kind === 'fix' && (outcome.kind === 'done' || outcome.kind === 'unchanged');
    if (answered && work.failure.held) askedWhy.add(assignment.branch);
    else if (answered && work.failure.request === undefined)
      owner.fixes.set(assignment.branch, [...(owner.fixes.get(assignment.branch) ?? []), !!work.failure.clash]);
    if (work.kind === 'fix' && work.cause === 'rebase' && 'head' in outcome)
      rebased.set(git.at(outcome.head), git.at(work.sha));
    if (work.kind === 'audit' && outcome.kind === 'audited')
      audited.add(`${assignment.branch} ${work.sha} ${assignment.task.fingerprint}`);
    if ('sha' in work && (('pass' in outcome && outcome.pass) || ('signedOff' in outcome && outcome.signedOff)))
      passed.add(`${work.kind} ${work.sha}`).add(`${work.kind} ${work.sha} ${assignment.task.fingerprint}`);
    return outcome;
  }

  function publishing(request: PublishRequest) {
    const { sha, title, branch } = request;
    must(owner.mode !== 'paused', `${title} was pushed during a pause`);
    mustBeScreened(sha, `${title} was pushed`);
    train.publishing(request);
    if (isCandidate(branch)) return;
    merges.published(title.split(':')[0], branch);
    const head = git.at(sha);
    stacks.publishing(title.split(':')[0], branch, head);
    const written = carried(head).at(-1)!;
    const fresh = ![git.remote.get(branch) ?? git.first, git.fetched.get('main')!].some((one) =>
      contains(one, written),
    );
    must(!fresh || hasPassed('verify', head), `${title} was pushed unverified`);
    const [id] = title.split(':');
    must(!fresh || !(`task/${id}` in head.tree) || `done/${id}` in head.tree, `${title} was pushed without its mark`);
    // A rewind between the plan and the push makes what was the base's own edit look like the change's.
    must(!fresh || !unapproved(head) || !unapproved(head, baseAtVerify.get(sha)), `${title} pushed a protected edit`);
    const own = git.ownPaths(head, baseAtVerify.get(sha) ?? git.fetched.get('main')!);
    const weak = own.some((path) => path.startsWith(TESTS.weak)) && !own.some((path) => path.startsWith(TESTS.blunted));
    // A revert only brings back the tests that were there before.
    const excused = fixed.has(branch) || title.startsWith('revert-');
    must(!fresh || !weak || excused, `${title} pushed tests that cannot fail, and had no fixer`);
    must(!fresh || written.author !== 'fixer' || hasPassed('review', head), `${title} pushed a fix with no sign-off`);
  }

  /** Judges a merge that has made `tree` on `base`, or that the forge's own queue has been asked to make. */
  function merged({ title, number, head: sha }: MergeRequest, base: Commit, tree: Tree | 'queued') {
    const [id] = title.split(':');
    const head = git.at(sha);
    const task = roadmapOf(base.tree).tasks.find((one) => one.id === id);
    const has = (kind: string, one: Commit) =>
      passed.has([kind, one.sha, ...(task ? [task.fingerprint] : [])].join(' '));
    const writing = live().some((spec) => spec.assignment?.task.id === id && WRITERS.has(spec.job.work.kind));
    const onlyMarks = git.ownPaths(head, base).every(isRoadmapPath);
    // The owner may do without testing on the base's tip, and the forge's own queue may test there in our place.
    const leftToForge = tree === 'queued' && train.length > 1 && hosted!.rules.checks && !config.hardware;
    const excused = leftToForge || (!config.merge.up_to_date && train.length === 1);
    const tested = excused || tree === 'queued' ? head.tree : tree;
    // An update may add a mark that is missing, or take off that of a reverted task.
    const differences = (made: Tree) =>
      changedPaths(git.merge(head, base).tree, made).filter(
        (path) => made[path] !== ODDLY_MERGED && path !== `done/${id.replace('revert-', '')}`,
      );
    const rules = {
      'without being recorded': store.saved().changes.some(({ merging }) => merging === sha),
      'with more or less than its own edits': tree === 'queued' || differences(tree).length === 0,
      'from behind the base': tree !== 'queued' || excused || contains(head, base),
      'as a tree that has not passed its checks': train.passedChecks(tested, task?.fingerprint),
      'without passing its own checks': train.passedChecks(head.tree, task?.fingerprint),
      'without a sign-off': carried(head).some((one) => has('review', one)),
      'as a tree that has not passed CI': !hosted || hosted.hasPassed(tested),
      'without passing on the hardware':
        !config.hardware || onlyMarks || train.passedHardware(git.treeId(tested), isFree),
      'without approval': approved(head) || (config.merge.auto && !unapproved(head, base)),
      'against the word of the owner': owner.mode !== 'paused' && isFree(id),
      'over an unanswered writer': people.areContent(number, carried(head)),
      'while an agent was editing it': !writing,
      'when it was not open in the roadmap': task?.status === 'open' || /^(repair|pr|revert|fix)-/.test(id),
      'before its prerequisites': task?.dependsOn.every((other) => `done/${other}` in base.tree) ?? true,
      'as done already, which it was not':
        !onlyMarks ||
        carried(head).some((one) => overruled.has(one)) ||
        id.startsWith('revert-') ||
        isImplemented(head.tree, id),
      'without its mark': !task || `done/${id}` in tested,
      'with a commit that the owner had rewound': [...owner.rewound].every(
        (one) => !contains(head, one) || contains(base, one),
      ),
      // Under another title, an id that once merged is another task's.
      'a second time': !owner.landed.has(id) || owner.landed.get(id) !== task?.title,
    };
    for (const [how, holds] of Object.entries(rules)) must(holds, `${id} was merged ${how}`);
    if (tree === 'queued') return;
    if (!id.startsWith('pr-')) stacks.mustBeOwn(id, base.tree, tree, base, 'was merged');
    merges.landed(id, head);
  }

  if (hosted)
    hosted.onQueueMerge = ({ title, head }) => {
      must(hosted.hasPassed(git.tip().tree), `the forge's queue merged ${title} as a tree that has not passed CI`);
      merges.landed(title.split(':')[0], git.at(head));
    };

  /** What the owner has said of a task ends with its merge. */
  function isOver(task: string) {
    if (owner.cancelled.has(task)) owner.overtaken.add(task);
    for (const tasks of restraints) tasks.delete(task);
  }

  /** The same ports, with each side effect judged. */
  function watching({ forge, repository, clock, ...rest }: Ports): Ports {
    return sight.watching({
      ...rest,
      clock: { ...clock, now: () => (budget.planning(), shownRed.set(clock.now(), lastShownRed), clock.now()) },
      runner: { ...rest.runner, observe: (jobs) => (budget.jobsObserved(), rest.runner.observe(jobs)) },
      forge: {
        ...forge,
        talk: forge.talk && people.watching(forge.talk),
        async observe(query) {
          const snapshot = await forge.observe(query);
          const { sha, ci } = snapshot.base;
          lastShownRed = Number(ci.attempt ?? 0) > config.limits.check_reruns ? sha : undefined;
          return snapshot;
        },
        publish: (request) => (publishing(request), forge.publish(request)),
        async merge(request) {
          const base = git.tip();
          const result = await forge.merge(request);
          train.mergeAnswered(request, result);
          must(
            !('reason' in result) || result.reason !== CHECKS_REQUIRED,
            `${request.title} did not wait for its checks`,
          );
          // A forge's queue does not pin the base, so a push that slips in is the next tick's to answer.
          if (result.state === 'queued') merged(request, git.at(request.baseSha), 'queued');
          else if (git.tip() !== base) merged(request, base, git.tip().tree);
          return result;
        },
      },
      repository: {
        ...repository,
        async collect(leftover, sha) {
          const used = live().some(({ assignment }) => assignment?.worktree === leftover.worktree);
          must(!used, `${leftover.worktree} was removed under a job`);
          await repository.collect(leftover, sha);
          must(merges.isKept(git.at(sha)), `the work on ${leftover.branch} was lost`);
        },
      },
    });
  }

  return { breaches, must, owner, people, train, stacks, branchBegins, jobBegins, jobEnds, merges, sight, watching };
}
