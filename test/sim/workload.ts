// The workload of bench/makespan.mjs.
import { mendsClash } from '../../src/engine/change/failures/clash.ts';
import { type Forecast, forecast } from '../../src/engine/forecast/forecast.ts';
import { MINUTE, SECOND } from '../../src/model/time.ts';
import { tick } from '../../src/tick/tick.ts';
import { NOW, world } from '../support/world.ts';
import { defect, defectsIn, PROTECTED, rival, taskFile, TESTS } from './fakes/codebase.ts';
import type { Rules } from './fakes/hosted-forge.ts';
import { storeInMemory } from './fakes/store.ts';
import { seeded } from './random.ts';
import { newSite } from './site.ts';

interface Setting {
  implementers: number;
  order: string;
  waking: boolean;
  tasks?: number;
  /** `merge.train`, if not its default. */
  train?: number;
  /** Every change needs the hardware, in batches of this size. */
  batch?: number;
  /** The share of changes that pass alone, and fail on top of those that were drafted beside them. */
  clashing?: number;
  /** The tasks are neighbouring lines of one file. */
  checklist?: boolean;
  rules?: Rules;
}

const MEAN_PREREQUISITES = 1.2;
const [VERIFY, AUDIT, CI, REVIEW, FIX, HARDWARE] = [5, 5, 15, 5, 20, 90].map((minutes) => minutes * MINUTE);
const TICK = 2 * SECOND;
const DURATIONS = {
  verify: VERIFY,
  audit: AUDIT,
  hardware: HARDWARE,
  candidate: TICK,
  'check-base': VERIFY,
  review: REVIEW,
  fix: FIX,
  update: TICK,
  watch: 10 * MINUTE,
};

/** Takes one random roadmap through the real tick, on a hosted forge, with nothing going wrong but the planned fixes. */
export async function runWorkload(seed: number, setting: Setting) {
  const { implementers, order, waking, train, batch, checklist, rules } = setting;
  const tasks = roadmap(seed, setting);
  const hardware = batch && { command: 'measure', timeout: '2h', batch };
  // The other caps keep the proportions that they have by default, rounded up.
  const caps = { implementers, fixers: Math.ceil(implementers / 2), reviewers: implementers, open: 4 * implementers };
  const site = newSite({
    config: world([], { order, caps, protected: [PROTECTED], merge: { train }, hardware }).config,
    files: Object.assign({}, ...[...tasks].map(([id, { after }]) => taskFile(id, after))),
    ci: ({ tree }) => ({ starts: 0, ends: CI, pass: defectsIn(tree, 'ci').length === 0 }),
    checklist,
    rules,
    store: storeInMemory(),
    behaviour: {
      duration: ({ job, assignment }) => DURATIONS[job.work.kind] ?? tasks.get(assignment!.task.id)!.agent,
      mishap: () => undefined,
      draft: (id) => ({
        [`src/${id}`]: id,
        [TESTS.sound + id]: id,
        ...(tasks.get(id)!.flawed && defect('review', id)),
        ...Object.assign({}, ...clashingNow().map((other) => rival('checks', other === id ? id : 'others', other))),
      }),
      mends: () => true,
    },
  });

  /** Each of these fails on top of any change that is drafted while it is. */
  const clashingNow = (): string[] =>
    [...site.runner.live.values()]
      .flatMap(({ spec: { job, assignment } }) => (job.work.kind === 'implement' ? assignment!.task.id : []))
      .filter((id) => tasks.get(id)!.clashes);

  const { interval } = site.config;
  let halfWay: { at: number; made: Forecast } | undefined;
  for (let clashes = 0; ;) {
    const began = site.now();
    const result = await tick(site.ports);
    if (!('plan' in result) || result.plan.actionItems.length > 0 || site.referee.breaches.length > 0)
      throw new Error(`Seed ${seed} went wrong: ${site.referee.breaches[0] ?? 'a task is blocked'}`);
    const { finished } = result.plan.ledger;
    clashes += result.plan.actions.filter((one) => one.kind === 'start' && mendsClash(one.job.work)).length;
    if (finished.length > tasks.size / 2) halfWay ??= { at: began, made: forecast(result) };
    if (finished.length === tasks.size) {
      const { low, likely, high } = halfWay!.made.finish!;
      const miss = Math.abs(likely - began);
      const foreseen = {
        ofWhole: miss / (began - NOW),
        ofRest: miss / (began - halfWay!.at),
        inRange: low <= began && began <= high,
      };
      const bound = lowerBound(tasks, implementers, batch ? HARDWARE : 0);
      const ciRuns = site.hosted!.runsBeforeMerging / tasks.size;
      return { makespan: began - NOW, bound, foreseen, ciRuns, clashes };
    }
    site.woken = result.moved;
    site.passTime(began + TICK);
    site.passTime((Math.floor(site.now() / interval) + 1) * interval, { orWoken: waking });
  }
}

function roadmap(seed: number, { tasks: count = 69, clashing = 0 }: Setting) {
  // Clashes are drawn apart, so that the roadmap is the same with and without them.
  const [random, fate] = [seeded(seed), seeded(-seed)];
  const tasks = new Map<string, { after: string[]; agent: number; flawed: boolean; clashes: boolean }>();
  for (let index = 0; index < count; index++) {
    const after = [...tasks.keys()].filter(() => random.chance(MEAN_PREREQUISITES / index));
    const agent = Math.round(50 * MINUTE * Math.exp(0.6 * random.normal()));
    tasks.set(`T${index + 1}`, { after, agent, flawed: random.chance(0.2), clashes: fate.chance(clashing) });
  }
  return tasks;
}

/**
 * The greater of the critical path and the implementers' time over their slots. On the path, each task has its gates
 * once: verify, then CI with the review beside it. A fix adds itself, the review that asked for it and a second verify.
 * The audit is left out.
 */
function lowerBound(tasks: ReturnType<typeof roadmap>, slots: number, hardware: number) {
  const ends = new Map<string, number>();
  for (const [id, { after, agent, flawed }] of tasks) {
    const start = Math.max(0, ...after.map((other) => ends.get(other)!));
    ends.set(id, start + agent + VERIFY + Math.max(CI, REVIEW) + hardware + (flawed ? REVIEW + FIX + VERIFY : 0));
  }
  return Math.max(...ends.values(), [...tasks.values()].reduce((sum, { agent }) => sum + agent, 0) / slots);
}
