import type { Config } from '../../src/config/config.ts';
import type { Ports } from '../../src/engine/ports.ts';
import { forgeDigest } from '../../src/model/digest.ts';
import { SECOND } from '../../src/model/time.ts';
import { NOW } from '../support/world.ts';
import { type Commit, fakeGit, type Tree } from './fakes/git.ts';
import { fakeHostedForge, type Rules, type Run } from './fakes/hosted-forge.ts';
import { fakeLocalForge } from './fakes/local-forge.ts';
import { fakeRepository, fakeSource } from './fakes/repository.ts';
import { fakeRunner } from './fakes/runner.ts';
import { fakeStore } from './fakes/store.ts';
import { type Behaviour, fakeWorker } from './fakes/worker.ts';
import { newReferee } from './referee.ts';

export interface Setting {
  config: Config;
  files: Tree;
  behaviour: Behaviour;
  /** Makes the forge a hosted one. Its times count from the push. */
  ci?: (commit: Commit) => Run;
  rules?: Rules;
  /** Marks on neighbouring tasks conflict. */
  checklist?: boolean;
  store?: ReturnType<typeof fakeStore>;
}

export type Site = ReturnType<typeof newSite>;

/** The longest pause of the real watch job. */
const WATCH_POLL = 20 * SECOND;

/** One repository on one machine: the fakes, their clock, and the referee who sees all that they are asked to do. */
export function newSite({ config, files, behaviour, ci, rules, checklist, store = fakeStore() }: Setting) {
  let time = NOW;
  const now = () => time;
  const git = fakeGit(files, { checklist });
  const runCi = (commit: Commit) => {
    const run = ci!(commit);
    return { ...run, starts: time + run.starts, ends: time + run.ends };
  };
  const hosted = ci && fakeHostedForge(git, now, runCi, rules);
  const worker = fakeWorker(git, behaviour);
  const runner = fakeRunner(now, {
    begin(spec) {
      referee.jobBegins(spec);
      return worker.begin(spec);
    },
    finish(spec) {
      const before = git.local.get(spec.assignment?.branch ?? '');
      const outcome = worker.finish(spec);
      if (spec.assignment) referee.stacks.jobEnds(spec, outcome, before);
      return referee.jobEnds(spec, outcome);
    },
  });
  const referee = newReferee({ config, git, store, runner, hosted, now });

  const ports: Ports = referee.watching({
    config,
    clock: { now, utcOffset: () => 0 },
    store: store.port,
    repository: fakeRepository(git),
    source: fakeSource(git),
    forge: hosted?.port ?? fakeLocalForge(git),
    runner: runner.port,
    machine: { guard: async () => undefined, hardwareHolder: async () => undefined },
    reporter: {
      draft: async () => '',
      publish: async () => '',
      aborted: async () => {},
      describe: async ({ task, title }) => ({ title: `${task}: ${title}`, pullRequest: '', commit: '' }),
    },
  });

  /** When a job or a CI run next has something to show. */
  function nextEvent() {
    for (const process of runner.live.values()) {
      const { job, tracked = [] } = process.spec;
      if (job.work.kind !== 'watch' || process.orphaned || process.ends <= time + WATCH_POLL) continue;
      if (forgeDigest(hosted!.snapshot({ tracked })) !== job.work.digest) process.ends = time + WATCH_POLL;
    }
    return Math.min(runner.nextEnd(), hosted?.nextNews() ?? Infinity);
  }

  /** Moves the clock to `end`, or with `orWoken` only until a job's end asks for a tick. */
  function passTime(end: number, { orWoken = false } = {}) {
    while (time < end && !(orWoken && site.woken)) {
      time = Math.max(time, Math.min(end, nextEvent()));
      if (rules?.queue) hosted?.notice();
      if (runner.finishDue()) site.woken = true;
    }
  }

  const site = { config, git, store, hosted, runner, referee, ports, now, nextEvent, passTime, woken: false };
  return site;
}
