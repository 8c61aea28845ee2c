// Sound tasks, and one long outage that no owner attends to.
import type { JobSpec } from '../../src/engine/dispatch/job-spec.ts';
import type { Outcome } from '../../src/model/job.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/model/time.ts';
import { tick } from '../../src/tick/tick.ts';
import { NOW, world } from '../support/world.ts';
import { roadmapOf, taskFile, TESTS } from './fakes/codebase.ts';
import { seeded } from './random.ts';
import { newSite } from './site.ts';

/** `world`: the checks fail on every commit, here and in CI. */
export type Outage = 'provider' | 'disk' | 'ci' | 'world';

const TASKS = 8;
const MINUTES = { implement: 40, fix: 10, review: 5, verify: 5, audit: 5, 'check-base': 5 };

/** What the tasks were charged, and what the owner was told, is read from the fakes and the plans' action items. */
export async function runOutage(outage: Outage, seed: number) {
  const random = seeded(seed);
  const [delay, length] = [random.between(MINUTE, HOUR), random.between(HOUR, random.pick([3 * HOUR, DAY])!)];
  // The world mostly waits for the first merge. A base that fails before anything has passed on it cannot be told from
  // a red one, so its repair may have fixers.
  const neverGreen = outage === 'world' && seed % 3 === 0;
  let from = outage === 'world' && !neverGreen ? Infinity : NOW + delay;
  const isOut = (kind: Outage): boolean => kind === outage && from <= site.now() && site.now() < from + length;
  const ids = Array.from({ length: TASKS }, (_, index) => `T${index + 1}`);
  const roadmap = ids.map((id, index) =>
    taskFile(
      id,
      ids.slice(0, index).filter(() => random.chance(0.25)),
    ),
  );
  const hosted = outage === 'ci' || random.chance(0.5);
  const fixers: string[] = [];

  function mishap({ job, assignment }: JobSpec): Outcome | undefined {
    const agent = job.agents.at(-1);
    if (isOut('world') && assignment?.repairs && job.work.kind === 'implement' && seed % 2 === 0)
      return { kind: 'blocked', reason: 'it is an outage' };
    const subject =
      isOut('disk') && job.work.kind !== 'watch' ? 'machine' : isOut('provider') && agent && `harness:${agent.alias}`;
    if (!subject) return undefined;
    const cause = subject === 'machine' ? 'crash' : random.pick(['crash', 'outage'] as const)!;
    return { kind: 'unavailable', unavailable: { subject, cause, detail: 'it is down' }, edited: false };
  }

  const site = newSite({
    config: world([], { caps: { implementers: random.between(1, 3) }, merge: { train: random.pick([1, 4]) } }).config,
    files: Object.assign({}, ...roadmap),
    ci: hosted
      ? () => ({ starts: 0, ends: isOut('ci') ? SECOND : 8 * MINUTE, pass: !isOut('world'), unstarted: isOut('ci') })
      : undefined,
    behaviour: {
      duration({ job, assignment }) {
        if (job.work.kind === 'fix' && !(neverGreen && assignment?.repairs)) fixers.push(job.id);
        return job.work.kind === 'watch'
          ? 10 * MINUTE
          : random.between(SECOND, (MINUTES[job.work.kind] ?? 0.1) * MINUTE);
      },
      mishap,
      draft: (id) => ({ [`src/${id}`]: id, [TESTS.sound + id]: id }),
      mends: () => true,
      flakes: () => isOut('world'),
    },
  });

  const left = () => roadmapOf(site.git.tip().tree).tasks.filter(({ status }) => status !== 'done').length;
  const [charged, trace] = [new Set<string>(), [] as string[]];
  let told = false;
  while (left() > 0 && site.now() < NOW + length + DAY) {
    const ticked = await tick(site.ports);
    if (!('plan' in ticked)) throw new Error('the lock is held');
    for (const { task = 'main', kind, message } of ticked.events)
      trace.push(`${((site.now() - NOW) / MINUTE).toFixed(1)}m${isOut(outage) ? '!' : ''} ${task} ${kind}: ${message}`);
    const { actionItems, ledger } = ticked.plan;
    if (from === Infinity && left() < TASKS) from = site.now() + delay / 4;
    told ||= actionItems.length > 0;
    for (const { task, message } of actionItems) if (task && ids.includes(task)) charged.add(`${task}: ${message}`);
    for (const { task, jobs } of ledger.changes)
      if (jobs.some(({ result }) => result?.outcome.kind === 'failed')) charged.add(`${task} lost an attempt`);
    site.woken = ticked.moved;
    site.passTime(site.now() + SECOND);
    site.passTime(site.now() + site.config.interval, { orWoken: true });
  }
  return { left: left(), fixers, charged: [...charged], breaches: site.referee.breaches, told, trace };
}
