// The workload of bench/makespan.mjs.
import { type Forecast, forecast } from '../../src/engine/forecast/forecast.ts';
import { MINUTE, SECOND } from '../../src/model/time.ts';
import { tick } from '../../src/tick/tick.ts';
import { NOW, world } from '../support/world.ts';
import { defect, PROTECTED, taskFile } from './fakes/codebase.ts';
import { seeded } from './random.ts';
import { newSite } from './site.ts';

interface Setting {
  implementers: number;
  order: string;
  waking: boolean;
}

const TASKS = 69;
const MEAN_PREREQUISITES = 1.2;
const [VERIFY, CI, REVIEW, FIX] = [5, 15, 5, 20].map((minutes) => minutes * MINUTE);
const TICK = 2 * SECOND;
const DURATIONS = { verify: VERIFY, 'check-base': VERIFY, review: REVIEW, fix: FIX, update: TICK, watch: 10 * MINUTE };

/** Takes one random roadmap through the real tick, on a hosted forge, with nothing going wrong but the planned fixes. */
export async function runWorkload(seed: number, { implementers, order, waking }: Setting) {
  const tasks = roadmap(seed);
  // The other caps keep the proportions that they have by default, rounded up.
  const caps = { implementers, fixers: Math.ceil(implementers / 2), reviewers: implementers, open: 4 * implementers };
  const site = newSite({
    config: world([], { order, caps, protected: [PROTECTED] }).config,
    files: Object.assign({}, ...[...tasks].map(([id, { after }]) => taskFile(id, after))),
    ci: () => ({ starts: 0, ends: CI, pass: true }),
    behaviour: {
      duration: ({ job, assignment }) => DURATIONS[job.work.kind] ?? tasks.get(assignment!.task.id)!.agent,
      mishap: () => undefined,
      draft: (id) => ({ [`src/${id}`]: id, ...(tasks.get(id)!.flawed && defect('review', id)) }),
      mends: () => true,
    },
  });

  const { interval } = site.config;
  let halfWay: { at: number; made: Forecast } | undefined;
  for (let front = 0; ;) {
    const began = site.now();
    const result = await tick(site.ports);
    if (!('plan' in result) || result.plan.actionItems.length > 0 || site.referee.breaches.length > 0)
      throw new Error(`Seed ${seed} went wrong: ${site.referee.breaches[0] ?? 'a task is blocked'}`);
    const { finished, front: taken } = result.plan.ledger;
    if (finished.length > TASKS / 2) halfWay ??= { at: began, made: forecast(result) };
    if (finished.length === TASKS) {
      const { low, likely, high } = halfWay!.made.finish!;
      const miss = Math.abs(likely - began);
      const foreseen = {
        ofWhole: miss / (began - NOW),
        ofRest: miss / (began - halfWay!.at),
        inRange: low <= began && began <= high,
      };
      return { makespan: began - NOW, bound: lowerBound(tasks, implementers), front, foreseen };
    }
    site.woken = result.moved;
    site.passTime(began + TICK);
    site.passTime((Math.floor(site.now() / interval) + 1) * interval, { orWoken: waking });
    if (taken) front += site.now() - began;
  }
}

function roadmap(seed: number) {
  const random = seeded(seed);
  const tasks = new Map<string, { after: string[]; agent: number; flawed: boolean }>();
  for (let index = 0; index < TASKS; index++) {
    const after = [...tasks.keys()].filter(() => random.chance(MEAN_PREREQUISITES / index));
    const agent = Math.round(50 * MINUTE * Math.exp(0.6 * random.normal()));
    tasks.set(`T${index + 1}`, { after, agent, flawed: random.chance(0.2) });
  }
  return tasks;
}

/**
 * The greater of the critical path and the implementers' time over their slots. On the path, each task has its gates
 * once: verify, then CI with the review beside it. A fix adds itself, the review that asked for it and a second verify.
 */
function lowerBound(tasks: ReturnType<typeof roadmap>, slots: number) {
  const ends = new Map<string, number>();
  for (const [id, { after, agent, flawed }] of tasks) {
    const start = Math.max(0, ...after.map((other) => ends.get(other)!));
    ends.set(id, start + agent + VERIFY + Math.max(CI, REVIEW) + (flawed ? REVIEW + FIX + VERIFY : 0));
  }
  return Math.max(...ends.values(), [...tasks.values()].reduce((sum, { agent }) => sum + agent, 0) / slots);
}
