import { hardwareKey } from '../../src/engine/gates/hardware.ts';
import { verifyKey } from '../../src/engine/gates/verify.ts';
import { candidateBranch } from '../../src/model/branches.ts';
import type { Ci, Demands } from '../../src/model/forge.ts';
import type { Outcome } from '../../src/model/job.ts';
import { addJob, ci, mergeable, moveBase, pull, sha, world } from './world.ts';

/** The tree of the base with these tasks in it. */
export const treeOf = (...tasks: string[]) => sha(`tree ${tasks.join('')}`);

/** For each change of a stored ledger whose candidate has passed the checks, the job that ran them. */
export const passedCandidates = ({ changes }) =>
  changes.flatMap(
    ({ jobs }) =>
      jobs.find(({ work, result }) => work.kind === 'verify' && work.candidate && result?.outcome.pass) ?? [],
  );

/** T1 is at the front, on its own head, and the others have each passed as a candidate behind it. */
export function train(length = 3, config: object = {}, demands?: Partial<Demands>) {
  const base = world([], { merge: { train: 8 }, ...config }, { hosted: demands !== undefined });
  const w = { ...base, git: { ...base.git, tree: treeOf(), candidates: new Map<string, { head: string }>() } };
  if (demands) w.forge.demands = { checks: false, upToDate: false, queue: false, ...demands };
  const tasks = Array.from({ length }, (_, index) => `T${index + 1}`);
  w.ledger.train = { cars: tasks };
  w.ledger.front = { task: 'T1', since: w.now, updates: 0 };

  const cars = tasks.map((id, place) => {
    const own = mergeable(w, id);
    const { change, facts } = own;
    const [ahead, commit] = [tasks.slice(0, place), place === 0 ? facts.head : sha(`${id} candidate`)];
    facts.tree = treeOf(id);
    const candidate = place === 0 ? undefined : { head: facts.head, parent: sha('ahead'), ahead };
    const ran = (kind: 'verify' | 'hardware', key: string, outcome?: Outcome, batch?: string[]) =>
      addJob(w, change.jobs, { kind, sha: commit, key, candidate, batch }, outcome);
    const car = {
      ...own,
      commit,
      branch: '',
      built: { kind: 'built', commit, parent: sha('ahead'), tree: treeOf(...ahead, id), merges: 'plainly' } as Outcome,
      checked(pass?: boolean) {
        const diff = {
          base: sha('ahead'),
          files: ['src/a.js'],
          deletedTests: [],
          skips: [],
          screened: [],
          marked: true,
        };
        const checks = [{ source: 'check' as const, command: 'npm test', pass: pass === true, ms: 1 }];
        return ran(
          'verify',
          verifyKey(w.config, own.task),
          pass === undefined ? pass : { kind: 'checked', pass, checks, diff },
        );
      },
      onHardware: (pass: boolean, batch?: string[]) =>
        ran('hardware', hardwareKey(w.config.hardware), { kind: 'measured', pass, numbers: '', artifacts: '' }, batch),
      posted(state: Ci['state'], rest: Partial<Ci> = {}) {
        change.candidate = { branch: car.branch, pr: 100 + place, at: w.now - 1000 };
        const others = w.forge.pulls.filter(({ branch }) => branch !== car.branch);
        w.forge.pulls = [
          ...others,
          pull(100 + place, { branch: car.branch, head: commit, title: id, ci: ci(state, rest) }),
        ];
      },
    };
    if (place === 0) return car;
    const job = addJob(
      w,
      change.jobs,
      { kind: 'candidate', sha: facts.head, onto: treeOf(...ahead), ahead },
      car.built,
    );
    car.branch = candidateBranch(change.branch, job.id);
    w.git.candidates.set(car.branch, { head: commit });
    car.checked(true);
    if (demands) car.posted('pass');
    return car;
  });

  /** The front has merged. */
  function mergeFront() {
    const { task } = w.ledger.changes.shift();
    w.roadmap.tasks.find(({ id }) => id === task).status = 'done';
    w.forge.pulls = w.forge.pulls.filter(({ branch }) => branch !== `orchestrator/${task}`);
    moveBase(w, `after ${task}`);
    w.git.tree = treeOf(...tasks.slice(0, tasks.indexOf(task) + 1));
  }
  return { w, cars, mergeFront };
}
