// The workload of bench/makespan.mjs.
import { mendsClash } from '../../src/engine/change/failures/clash.ts';
import { type Forecast, forecast } from '../../src/engine/forecast/forecast.ts';
import { outlook } from '../../src/engine/explain/outlook.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/model/time.ts';
import { look, tick } from '../../src/tick/tick.ts';
import { NOW, world } from '../support/world.ts';
import { defect, defectsIn, PROTECTED, rival, taskFile, TESTS } from './fakes/codebase.ts';
import type { Rules } from './fakes/hosted-forge.ts';
import { storeInMemory } from './fakes/store.ts';
import { command } from './owner.ts';
import { seeded } from './random.ts';
import { newSite, type Site } from './site.ts';

interface Setting {
  implementers: number;
  order: string;
  waking: boolean;
  tasks?: number;
  /** `merge.train`, if not its default. */
  train?: number;
  /** `merge.stack`, if not its default. */
  stack?: number;
  /** Each task comes after the one before it, and after no other. */
  chain?: boolean;
  /** `merge.auto` is off. */
  approving?: boolean;
  /** The share of changes that edit a protected path, and so are held for an approval. */
  held?: number;
  /** The share of changes that the owner sends back once, in place of approving them. */
  revised?: number;
  /** Each revision edits lines that the tasks after it edit too. */
  revisionsConflict?: boolean;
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
/** The owner starts the run on leaving at 18:00, and looks at 09:00 and at 18:00. */
const [LEAVES, LOOKS] = [18 * HOUR, [9 * HOUR, 18 * HOUR]];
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
  const { implementers, order, waking, train, stack, approving, batch, checklist, rules } = setting;
  const tasks = roadmap(seed, setting);
  const hardware = batch && { command: 'measure', timeout: '2h', batch };
  // The other caps keep the proportions that they have by default, rounded up.
  const caps = { implementers, fixers: Math.ceil(implementers / 2), reviewers: implementers, open: 4 * implementers };
  const merge = { train, stack, auto: !approving };
  const agents = { runs: 0, time: 0 };
  const site = newSite({
    config: world([], { order, caps, protected: [PROTECTED], merge, hardware }).config,
    files: Object.assign({}, ...[...tasks].map(([id, { after }]) => taskFile(id, after))),
    ci: ({ tree }) => ({ starts: 0, ends: CI, pass: defectsIn(tree, 'ci').length === 0 }),
    checklist,
    rules,
    store: storeInMemory(),
    behaviour: {
      duration({ job, assignment }) {
        const duration = DURATIONS[job.work.kind] ?? tasks.get(assignment!.task.id)!.agent;
        agents.runs += job.agents.length;
        if (job.agents.length > 0) agents.time += duration;
        return duration;
      },
      mishap: () => undefined,
      draft: (id) => ({
        [`src/${id}`]: id,
        [TESTS.sound + id]: id,
        ...(tasks.get(id)!.flawed && defect('review', id)),
        ...(tasks.get(id)!.held && { [`${PROTECTED}/${id}`]: id }),
        ...(setting.revisionsConflict && Object.fromEntries(tasks.get(id)!.after.map((on) => [`use/${on}/${id}`, id]))),
        ...Object.assign({}, ...clashingNow().map((other) => rival('checks', other === id ? id : 'others', other))),
      }),
      mends: () => true,
      perform({ job: { work }, assignment }, usual) {
        if (setting.revisionsConflict && work.kind === 'fix' && work.failure.request !== undefined) {
          const { task, branch } = assignment!;
          const users = [...tasks].filter(([, { after }]) => after.includes(task.id));
          const edits = Object.fromEntries(users.map(([id]) => [`use/${task.id}/${id}`, 'revised']));
          site.git.local.set(branch, site.git.edit(site.git.local.get(branch)!, edits, 'fixer'));
        }
        return usual();
      },
    },
  });

  /** Each of these fails on top of any change that is drafted while it is. */
  const clashingNow = (): string[] =>
    [...site.runner.live.values()]
      .flatMap(({ spec: { job, assignment } }) => (job.work.kind === 'implement' ? assignment!.task.id : []))
      .filter((id) => tasks.get(id)!.clashes);

  const { interval } = site.config;
  if (approving || setting.held) site.passTime(Math.floor(NOW / DAY) * DAY + LEAVES);
  const start = site.now();
  const toRevise = new Set([...tasks].filter(([, { revised }]) => revised).map(([id]) => id));
  let halfWay: { at: number; made: Forecast } | undefined;
  for (let [clashes, due] = [0, lookAfter(start)]; ;) {
    const began = site.now();
    if (began >= due) {
      if (approving || setting.held) await approveAll(site, toRevise);
      due = lookAfter(began);
    }
    const result = await tick(site.ports);
    const items = 'plan' in result ? result.plan.actionItems.filter(({ remedy }) => remedy?.verb !== 'approve') : [];
    const wrong = site.referee.breaches[0] ?? items[0]?.message ?? (began - start > 100 * DAY && 'it does not end');
    if (!('plan' in result) || wrong) throw new Error(`Seed ${seed} went wrong: ${wrong}`);
    const { finished } = result.plan.ledger;
    clashes += result.plan.actions.filter((one) => one.kind === 'start' && mendsClash(one.job.work)).length;
    if (finished.length > tasks.size / 2) halfWay ??= { at: began, made: forecast(result) };
    if (finished.length === tasks.size) {
      const { low, likely, high } = halfWay!.made.finish!;
      const miss = Math.abs(likely - began);
      const foreseen = {
        ofWhole: miss / (began - start),
        ofRest: miss / (began - halfWay!.at),
        inRange: low <= began && began <= high,
        width: (high - low) / (began - halfWay!.at),
      };
      const bound = lowerBound(tasks, implementers, batch ? HARDWARE : 0);
      const ciRuns = site.hosted!.runsBeforeMerging / tasks.size;
      const [modelRuns, agentTime] = [agents.runs / tasks.size, agents.time];
      return { makespan: began - start, bound, foreseen, ciRuns, clashes, modelRuns, agentTime };
    }
    site.woken = result.moved;
    site.passTime(began + TICK);
    // Ticks that only find again that all is waiting for the owner would show nothing.
    const idle = !result.moved && result.plan.actions.length === 0 && outlook(result.plan).kind === 'owner';
    const next = idle ? due : (Math.floor(site.now() / interval) + 1) * interval;
    site.passTime(next, { orWoken: waking });
  }
}

function lookAfter(time: number) {
  const midnight = Math.floor(time / DAY) * DAY;
  return [...LOOKS, DAY + LOOKS[0]].map((offset) => midnight + offset).find((at) => at > time)!;
}

/** One sitting, which takes no time: each change that asks for an approval gets it, or else its one revision. */
async function approveAll(site: Site, toRevise: Set<string>) {
  for (const { task, remedy } of (await look(site.ports)).plan.waits) {
    if (remedy?.verb !== 'approve') continue;
    await command(site, toRevise.delete(task) ? { verb: 'revise', task, text: 'do more' } : { verb: 'approve', task });
  }
}

function roadmap(seed: number, { tasks: count = 69, chain, clashing = 0, held = 0, revised = 0 }: Setting) {
  // What befalls a change is drawn apart, so that the roadmap is the same with and without it.
  const [random, fate] = [seeded(seed), seeded(-seed)];
  type Fate = Record<'flawed' | 'clashes' | 'held' | 'revised', boolean>;
  const tasks = new Map<string, { after: string[]; agent: number } & Fate>();
  for (let index = 0; index < count; index++) {
    const earlier = [...tasks.keys()];
    const after = chain ? earlier.slice(-1) : earlier.filter(() => random.chance(MEAN_PREREQUISITES / index));
    const agent = Math.round(50 * MINUTE * Math.exp(0.6 * random.normal()));
    const lot = fate.next();
    const befalls = { clashes: lot < clashing, held: lot < held, revised: lot < revised };
    tasks.set(`T${index + 1}`, { after, agent, flawed: random.chance(0.2), ...befalls });
  }
  return tasks;
}

/**
 * The greater of the critical path and the implementers' time over their slots. On the path, each task has its gates
 * once: verify, then CI with the review beside it. A fix adds itself, the review that asked for it and a second verify.
 * The audit and the owner are left out. A task starts only once its prerequisites have merged, so stacks can beat it.
 */
function lowerBound(tasks: ReturnType<typeof roadmap>, slots: number, hardware: number) {
  const ends = new Map<string, number>();
  for (const [id, { after, agent, flawed }] of tasks) {
    const start = Math.max(0, ...after.map((other) => ends.get(other)!));
    ends.set(id, start + agent + VERIFY + Math.max(CI, REVIEW) + hardware + (flawed ? REVIEW + FIX + VERIFY : 0));
  }
  return Math.max(...ends.values(), [...tasks.values()].reduce((sum, { agent }) => sum + agent, 0) / slots);
}
