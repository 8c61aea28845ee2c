// The referee's rules for the merge train, and its record of which trees have passed what.
import { trainLength } from '../../src/config/train.ts';
import type { JobSpec } from '../../src/engine/dispatch/job-spec.ts';
import type { PublishRequest } from '../../src/model/forge.ts';
import type { Outcome } from '../../src/model/job.ts';
import type { Plan } from '../../src/model/plan.ts';
import type { Ticked } from '../../src/tick/tick.ts';
import { defectsIn, isRoadmapPath } from './fakes/codebase.ts';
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
  const key = (kind: string, tree: Tree) => `${kind} ${git.treeId(tree)}`;

  function jobEnds({ job: { work }, assignment }: JobSpec, outcome: Outcome) {
    if (work.kind === 'candidate' && outcome.kind === 'built')
      built.push({ task: assignment!.task.id, commit: git.at(outcome.commit), tree: outcome.tree, onto: work.onto });
    if (!('key' in work) || !('pass' in outcome)) return;
    const tested = key(work.kind, git.at(work.sha).tree);
    if (outcome.pass) passed.add(tested).add(`${tested} ${assignment!.task.fingerprint}`);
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
      if (left?.reason !== 'failed' || left.onto === before?.onto || left.onto === world.git.tree) continue;
      const gate = left.detail.startsWith('hardware') ? 'hardware' : left.detail.startsWith('test') && 'checks';
      const under = git.treeAt(left.onto);
      const inherited = gate ? defectsIn(under, gate).filter((path) => !(path in git.at(world.git.tip).tree)) : [];
      must(inherited.length === 0, `${task} was blamed for a change ahead of it`);
      const runs = built.findLast((one) => one.task === task && one.onto === left.onto);
      const rerun = gate !== 'checks' || (failures.get(`verify ${runs?.tree}`) ?? 0) > config.limits.check_reruns;
      must(rerun, `${task} was blamed before its reruns`);
    }
  }

  /** A change whose merge the forge refuses is still in the train, and keeps its candidate. */
  function judgeRest({ train }: Plan) {
    const isLeft = (branch: string) =>
      isCandidate(branch) && !train.some(({ task }) => branch.includes(`/_train-${task}-`));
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
    judgeTick,
    judgeRest,
    passedHardware,
    passedChecks: (tree: Tree, text?: string) => passed.has([key('verify', tree), ...(text ? [text] : [])].join(' ')),
    failures: (kind: string, tree: Tree) => failures.get(key(kind, tree)) ?? 0,
  };
}
