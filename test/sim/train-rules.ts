// The referee's rules for the merge train, and its record of which trees have passed what.
import { trainLength } from '../../src/config/train.ts';
import type { JobSpec } from '../../src/engine/dispatch/job-spec.ts';
import type { MergeRequest, MergeResult, PublishRequest } from '../../src/model/forge.ts';
import type { Outcome } from '../../src/model/job.ts';
import type { Ticked } from '../../src/tick/tick.ts';
import { defectsIn, type Gate, isRoadmapPath } from './fakes/codebase.ts';
import { type Commit, contains, type Tree } from './fakes/git.ts';
import type { Fakes } from './referee.ts';

export const isCandidate = (branch: string) => branch.includes('/_train-');

/** Whether a job builds or tests a candidate, going by the commits and not by what the engine calls it. */
export function isOnCandidate({ git }: Pick<Fakes, 'git'>, { work }: JobSpec['job']) {
  return (
    work.kind === 'candidate' || ('sha' in work && work.sha !== undefined && git.at(work.sha).stacks !== undefined)
  );
}

export function trainRules({ config, git, hosted }: Fakes, must: (holds: unknown, otherwise: string) => void) {
  const batch = config.hardware?.batch ?? 1;
  const length = trainLength(config);
  /** `<kind> <tree>`, and the same with the task's text. */
  const passed = new Set<string>();
  const failures = new Map<string, number>();
  /** Every candidate that was built: its task, and its tree with the one under it. */
  const built: Array<{ task: string; commit: Commit; tree: string; onto: string }> = [];
  const pushed = new Set<Commit>();
  const tidied = new Set<string>();
  /** `<task> <tree under it>`, for each candidate that a job failed to build or to test. */
  const brokeDown = new Set<string>();
  /** The tasks whose last merge the forge refused. */
  const refused = new Set<string>();
  const key = (kind: string, tree: Tree) => `${kind} ${git.treeId(tree)}`;

  function jobEnds({ job: { work }, assignment }: JobSpec, outcome: Outcome) {
    if (work.kind === 'candidate' && outcome.kind === 'built')
      built.push({ task: assignment!.task.id, commit: git.at(outcome.commit), tree: outcome.tree, onto: work.onto });
    const onto = work.kind === 'candidate' ? work.onto : built.find(({ commit }) => commit.sha === work.sha)?.onto;
    if (outcome.kind === 'failed') brokeDown.add(`${assignment!.task.id} ${onto}`);
    if (!('key' in work) || !('pass' in outcome)) return;
    const tested = key(work.kind, git.at(work.sha).tree);
    if (outcome.pass) passed.add(tested).add(`${tested} ${assignment!.task.fingerprint}`);
    // What is found by reading the change would be found again, so it needs no rerun.
    else if (outcome.checks?.some(({ source }) => source === 'roadmap')) failures.set(tested, Infinity);
    else failures.set(tested, (failures.get(tested) ?? 0) + 1);
  }

  function publishing({ branch, sha, title }: PublishRequest) {
    const commit = git.at(sha);
    if (!isCandidate(branch)) {
      pushed.add(commit);
      // Once a person has merged a candidate, it is the base's own.
      const mixed = built.some((one) => contains(commit, one.commit) && !git.wasOnBase(one.commit));
      must(!mixed, `${title} has another change in its branch`);
      return;
    }
    const cleared = (head: Commit): boolean =>
      pushed.has(head) || (head.updateOf !== undefined && cleared(head.updateOf));
    must(cleared(commit.stacks!), `${title} was pushed as a candidate before it was cleared for pushing`);
  }

  /** Whether the hardware has passed this tree, or the last of a batch that is all free to merge after it. */
  function passedHardware(tree: string, isFree: (task: string) => boolean, room = batch): boolean {
    if (passed.has(`hardware ${tree}`)) return true;
    const next = built.filter(({ onto, task, tree: made }) => onto === tree && made !== tree && isFree(task));
    return batch > 1 && next.some((one) => room > weight(one) && passedHardware(one.tree, isFree, room - weight(one)));
  }

  /** A change that only marks its task needs no hardware, and takes no room in a batch. */
  const weight = ({ commit }: { commit: Commit }) =>
    git.ownPaths(commit, commit.parents[0]).every(isRoadmapPath) ? 0 : 1;

  function judgeTick({ plan, world }: Ticked) {
    must(plan.train.length <= length, `the train has ${plan.train.length} cars`);
    for (const { task, adopted, left } of plan.ledger.changes) {
      must(!isCandidate(adopted?.branch ?? ''), `a candidate was adopted as ${task}`);
      const before = world.ledger.changes.find((change) => change.task === task)?.left;
      if (left?.reason === 'failed' && left.onto !== before?.onto) judgeBlame(task, left.onto, git.at(world.git.tip));
    }
  }

  /** A change is blamed only for a gate that its candidate failed, reruns too, and that those ahead have no defect for. */
  function judgeBlame(task: string, onto: string, tip: Commit) {
    if (brokeDown.has(`${task} ${onto}`)) return;
    const candidates = built.filter((one) => one.task === task && one.onto === onto);
    const reruns = config.limits.check_reruns;
    const hasFailed = {
      checks: ({ tree }) => (failures.get(`verify ${tree}`) ?? 0) > reruns,
      ci: ({ commit }) => Number(hosted?.ciOf(commit).attempt ?? 0) > reruns,
      hardware: ({ tree }) => failures.has(`hardware ${tree}`),
    };
    const failed = (['checks', 'ci', 'hardware'] as const).filter((gate) => candidates.some(hasFailed[gate]));
    must(failed.length > 0, `${task} was blamed before its reruns`);
    const isOwn = (gate: Gate) => defectsIn(git.treeAt(onto), gate).every((path) => path in tip.tree);
    must(failed.length === 0 || failed.some(isOwn), `${task} was blamed for a change ahead of it, at ${failed.join()}`);
  }

  function mergeAnswered({ title }: MergeRequest, { state }: MergeResult) {
    refused[state === 'refused' ? 'add' : 'delete'](title.split(':')[0]);
  }

  /** A change whose merge the forge still refuses keeps its candidate. */
  function judgeRest() {
    const isLeft = (branch: string) =>
      isCandidate(branch) && !(hosted?.refusing && [...refused].some((task) => branch.includes(`/_train-${task}-`)));
    // Once the owner has deleted their copy, nothing shows where a person's push has taken the forge's.
    const remote = [...git.remote].flatMap(([name, { author }]) =>
      author === 'person' && tidied.has(name) ? [] : name,
    );
    const left = [...git.local.keys(), ...remote, ...(hosted?.open().map(({ branch }) => branch) ?? [])];
    must(!left.some(isLeft), `the candidate ${left.find(isLeft)} is left behind`);
  }

  return {
    length,
    tidied,
    jobEnds,
    publishing,
    mergeAnswered,
    judgeTick,
    judgeRest,
    passedHardware,
    passedChecks: (tree: Tree, text?: string) => passed.has([key('verify', tree), ...(text ? [text] : [])].join(' ')),
    failures: (kind: string, tree: Tree) => failures.get(key(kind, tree)) ?? 0,
  };
}
