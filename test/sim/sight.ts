// What the orchestrator has had a fair chance to learn, going by what its ports showed it and not by what it wrote down.
import type { Ports } from '../../src/engine/ports.ts';
import type { Commit, Git } from './fakes/git.ts';
import type { FakeRunner } from './fakes/runner.ts';

/** One holding of the lock, by a tick or by a command. */
export interface Look {
  /** The base's tip, as it was shown. */
  tip?: Commit;
  /** It was a tick that read the forge, and no fault was injected into it. */
  clear: boolean;
  /** The tasks that had a job during it, and so could not be closed. */
  busy: Set<string | undefined>;
}

export function newSight(git: Git, runner: FakeRunner, afterLook: (look: Look) => void) {
  let look: Look | undefined;
  let [isTick, disturbed] = [false, false];
  const taskOfJob = new Map<string, string | undefined>();
  const sight = {
    /** The last tip that was shown to a holder of the lock who then saved the ledger. */
    lastTip: git.first,
    disturb: () => void (disturbed = true),
    watching: ({ store, machine, forge, repository, runner: port, ...rest }: Ports): Ports => ({
      ...rest,
      machine: { ...machine, guard: () => ((isTick = true), machine.guard()) },
      store: {
        ...store,
        async lock(timeout) {
          const release = await store.lock(timeout);
          if (!release) return undefined;
          const mine: Look = { clear: false, busy: new Set() };
          [look, isTick, disturbed] = [mine, false, false];
          return async () => {
            look = undefined;
            afterLook({ ...mine, clear: mine.clear && !disturbed });
            await release();
          };
        },
        async save(ledger) {
          await store.save(ledger);
          sight.lastTip = look?.tip ?? sight.lastTip;
        },
      },
      forge: {
        ...forge,
        observe(query) {
          if (look) look.clear = isTick;
          return forge.observe(query);
        },
      },
      repository: {
        ...repository,
        observe(ledger) {
          if (look) look.tip = git.fetched.get('main');
          return repository.observe(ledger);
        },
      },
      runner: {
        observe(jobs) {
          for (const { spec } of runner.live.values()) look?.busy.add(spec.assignment?.task.id);
          return port.observe(jobs);
        },
        start(spec) {
          taskOfJob.set(spec.job.id, spec.assignment?.task.id);
          look?.busy.add(spec.assignment?.task.id);
          return port.start(spec);
        },
        end(job, as) {
          // A job that was never spawned may be any task's.
          if (!taskOfJob.has(job.id)) disturbed = true;
          return port.end(job, as);
        },
      },
    }),
  };
  return sight;
}
