// The referee's rules for stacks. It goes by who wrote each version of a file, and not by where the engine says a patch starts.
import type { JobSpec } from '../../src/engine/dispatch/job-spec.ts';
import type { Layer, Outcome } from '../../src/model/job.ts';
import type { Plan } from '../../src/model/plan.ts';
import type { Ticked } from '../../src/tick/tick.ts';
import { roadmapOf, secretsAmong, TESTS } from './fakes/codebase.ts';
import { changedPaths, type Commit, contains, history, type Tree } from './fakes/git.ts';
import type { Fakes } from './referee.ts';

/** What the referee's other records say. */
interface Known {
  must: (holds: unknown, otherwise: string) => void;
  /** For the head, or for one that it is an update of. */
  hasPassed(kind: string, head: Commit): boolean;
  isFree(task: string): boolean;
  approved: Set<Commit>;
  rewound: Set<Commit>;
  branchOf: Map<string, string>;
}

export function stackRules({ config, git, runner }: Fakes, known: Known) {
  const { must } = known;
  /** By path and text: the tasks whose agents have written that. */
  const writers = new Map<string, Set<string>>();
  /** The starts that could not be made. */
  const unmade: string[] = [];
  const version = (path: string, tree: Tree) => `${path} ${tree[path]}`;
  const headOf = (task: string) => git.local.get(known.branchOf.get(task) ?? '');
  const writing = () =>
    [...runner.live.values()].flatMap(({ spec: { job, assignment } }) =>
      ['implement', 'fix'].includes(job.work.kind) ? assignment!.task.id : [],
    );

  /** `before` is where its branch was while it worked. */
  function jobEnds({ job, assignment }: JobSpec, { kind }: Outcome, before: Commit | undefined) {
    if (kind === 'unstackable') unmade.push(JSON.stringify([assignment!.branch, job.work.on]));
    // The owner's retry and a lost result each allow another try.
    must(unmade.filter((one) => one === unmade.at(-1)).length < 6, `${job.id} tries the same start again and again`);
    const head = git.local.get(assignment!.branch);
    if (!before || !head || job.agents.length === 0 || (job.work.kind === 'fix' && job.work.cause === 'rebase')) return;
    for (const path of changedPaths(before.tree, head.tree)) {
      const written = version(path, head.tree);
      if (path in head.tree) writers.set(written, (writers.get(written) ?? new Set()).add(assignment!.task.id));
    }
  }

  /** Whatever else a task brings to the remote has been on the base, so its own change has brought it there. */
  function mustBeOwn(task: string, from: Tree, to: Tree, base: Commit, what: string) {
    const wasOnBase = (path: string) =>
      base.tree[path] === to[path] || [...history(base), ...known.rewound].some(({ tree }) => tree[path] === to[path]);
    const others = changedPaths(from, to).find(
      (path) => !path.startsWith('done/') && writers.get(version(path, to))?.has(task) === false && !wasOnBase(path),
    );
    must(others === undefined, `${task} ${what} with another task's ${others}`);
  }

  /** Every commit that the push sends is judged, since a line that only history has is on the remote too. */
  function publishing(task: string, branch: string, head: Commit) {
    const there = [git.tip(), git.remote.get(branch) ?? git.first, ...known.rewound];
    const sent = new Set([head]);
    for (const commit of sent) {
      if (there.some((one) => contains(one, commit))) continue;
      mustBeOwn(task, commit.parents[0].tree, commit.tree, git.tip(), 'was pushed');
      for (const parent of commit.parents) sent.add(parent);
    }
  }

  function judgeTick({ plan, world }: Ticked) {
    const tip = git.at(world.git.tip);
    for (const action of plan.actions) {
      if (action.kind !== 'start' || action.again || !('on' in action.job.work)) continue;
      const on = action.job.work.on ?? [];
      for (const layer of on) judgeLayer(action.task!, layer);
      must(depthOf(action.task!, on, tip) <= config.merge.stack, `${action.task} is stacked too deep`);
    }
  }

  function judgeLayer(task: string, layer: Layer) {
    const head = git.at(layer.head);
    const own = changedPaths(git.at(layer.from).tree, head.tree).filter((path) => path in head.tree);
    const misleading = [...secretsAmong(own), ...own.filter((path) => path.startsWith(TESTS.blunted))];
    const rules = {
      'is withheld': known.isFree(layer.task),
      'an agent is editing': !writing().includes(layer.task),
      'has not passed its checks': known.hasPassed('verify', head),
      'has no sign-off': known.hasPassed('review', head),
      'has a secret or a blunted check': misleading.every((path) =>
        [...known.approved].some(({ tree }) => path in tree),
      ),
    };
    for (const [how, holds] of Object.entries(rules)) must(holds, `${task} is stacked on ${layer.task}, which ${how}`);
  }

  function depthOf(task: string, on: Layer[], tip: Commit): number {
    const after = roadmapOf(tip.tree).tasks.find(({ id }) => id === task)?.dependsOn ?? [];
    const under = after.filter((id) => on.some((layer) => layer.task === id));
    return Math.max(0, ...under.map((id) => 1 + depthOf(id, on, tip)));
  }

  /** What the owner finds waiting has been reviewed, and tested on its prerequisites as they are now. */
  function judgeRest({ waits }: Plan) {
    const { tasks } = roadmapOf(git.tip().tree);
    for (const { task, reason } of waits) {
      const head = headOf(task);
      if (!head || !['protected', 'approval', 'stack'].includes(reason)) continue;
      must(known.hasPassed('review', head), `the review of ${task} waits for an approval`);
      for (const id of head.start ? (tasks.find((one) => one.id === task)?.dependsOn ?? []) : []) {
        const theirs = `done/${id}` in git.tip().tree ? {} : (headOf(id)?.tree ?? {});
        const isFix = (path: string) => theirs[path] === 'fix' && writers.get(version(path, theirs))?.has(id);
        const lacked = Object.keys(theirs).find((path) => isFix(path) && !(path in head.tree));
        must(lacked === undefined, `${task} waits on ${id} as that was before ${lacked}`);
      }
    }
  }

  /** The tasks that are sure to take up room under `caps.open`: an agent is writing them, or a job of theirs has just begun. */
  function atWork({ actions }: Plan): Set<string> {
    const begun = actions.flatMap((action) =>
      action.kind === 'start' && !action.again && ['implement', 'fix', 'audit', 'review'].includes(action.job.work.kind)
        ? action.task!
        : [],
    );
    return new Set([...writing(), ...begun].filter((task) => known.isFree(task)));
  }

  return { jobEnds, mustBeOwn, publishing, judgeTick, judgeRest, atWork };
}
