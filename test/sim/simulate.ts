import { outlook } from '../../src/engine/explain/outlook.ts';
import type { Ports } from '../../src/engine/ports.ts';
import { ledgerSchema } from '../../src/model/ledger.ts';
import type { Plan } from '../../src/model/plan.ts';
import { MINUTE, SECOND } from '../../src/model/time.ts';
import { tick, type Ticked } from '../../src/tick/tick.ts';
import { NOW } from '../support/world.ts';
import { editWithheld } from './edit-withheld.ts';
import { roadmapOf } from './fakes/codebase.ts';
import { history } from './fakes/git.ts';
import { faultyPorts, happen, Injected } from './faults.ts';
import { meddle, meddleWithStack, meddleWithTrain, obey, stackBottoms } from './owner.ts';
import { seeded } from './random.ts';
import { randomSite } from './scenario.ts';
import type { Site } from './site.ts';
import { isCandidate } from './train-rules.ts';

const TICKS_TO_SETTLE = 600;
const TICKS_TO_BOARD = 90;
const OWNER_VISITS = 25;

/**
 * One life of a project, in three acts: a storm of faults; a calm, in which each task must end done or blocked with an
 * action item; and the owner's return, in which doing what the items say must get every task done. Even
 * seeds have a merge train, and every third has long chains of tasks, so that they stack.
 */
export async function simulate(seed: number) {
  const random = seeded(seed);
  const weather = { stormy: true, back: false };
  const site = randomSite(random, weather, { withTrain: seed % 2 === 0, withChains: seed % 3 === 0 });
  const { breaches, must } = site.referee;
  const trace: string[] = [];
  const log = (line: string) => void trace.push(`${((site.now() - NOW) / MINUTE).toFixed(1)}m ${line}`);
  const waking = random.chance(0.8);
  let ticks = 0;

  async function turn(ports: Ports) {
    const result = await tick(ports).catch((error: unknown) =>
      must(error instanceof Injected, (error as Error).stack!),
    );
    const ticked = result && 'plan' in result ? result : undefined;
    ticks++;
    for (const { task = 'main', kind, message } of ticked?.events ?? []) log(`${task} ${kind}: ${message}`);
    if (ticked) judgeTick(site, ticked);
    site.woken ||= ticked?.moved ?? false;
    site.passTime(site.now() + SECOND);
    site.passTime(site.now() + site.config.interval, { orWoken: waking });
    site.woken = false;
    // A budget is spent until midnight, and ticks that only find that out again show nothing.
    const midnight = ticked?.plan.waits.find(({ reason }) => reason === 'budget')?.until;
    if (midnight && !ticked.moved && ticked.events.length === 0 && site.nextEvent() === Infinity)
      site.passTime(midnight);
    return ticked;
  }

  async function settle(): Promise<Plan | undefined> {
    let last: Ticked | undefined;
    for (let left = TICKS_TO_SETTLE; left > 0 && breaches.length === 0; left--) {
      const quiet = site.nextEvent() === Infinity;
      last = await turn(site.ports);
      if (quiet && last && !last.moved && last.events.length === 0 && isAtRest(last)) return last.plan;
    }
    must(breaches.length > 0, `it never comes to rest: ${JSON.stringify(last?.plan.waits)}`);
    return undefined;
  }

  // A storm from the start would mostly be over before a train, or a batch, had formed.
  weather.stormy = false;
  for (let left = seed % 2 === 0 && random.chance(0.8) ? TICKS_TO_BOARD : 0; left > 0; left--) {
    const ticked = await turn(site.ports);
    const inBatch = [...site.runner.live.values()].some(({ spec }) => spec.job.work.batch);
    if (!ticked || isAtRest(ticked)) break;
    if ((site.config.hardware?.batch ?? 1) > 1 ? inBatch : ticked.plan.queue.length > 1) break;
  }
  for (let left = seed % 6 === 3 ? TICKS_TO_BOARD : 0; left > 0 && stackBottoms(site).length === 0; left--) {
    const ticked = await turn(site.ports);
    if (!ticked || isAtRest(ticked)) break;
  }
  weather.stormy = true;

  const rate = random.pick([0.003, 0.01, 0.03])!;
  for (let left = random.between(10, 60); left > 0 && breaches.length === 0; left--) {
    if (random.chance(rate * 4)) happen(site, random, log);
    if (random.chance(site.referee.owner.mode === 'running' ? rate * 3 : 0.4)) log((await meddle(site, random)) ?? '');
    const edit = editWithheld(site, random);
    if (edit) log(edit);
    const pulled = await meddleWithTrain(site, random);
    if (pulled) log(pulled);
    const shaken = await meddleWithStack(site, random);
    if (shaken) log(shaken);
    await turn(faultyPorts(site, random, rate, log));
  }
  weather.stormy = false;
  log('the faults stop');
  let plan = await settle();
  weather.back = true;
  for (let visits = 0; plan; visits++) {
    judgeRest(site, plan);
    if (plan.tasks.every(({ state }) => state === 'done' || state === 'skipped')) break;
    must(visits < OWNER_VISITS, `following the action items does not help: ${JSON.stringify(plan.actionItems)}`);
    log(await obey(site, plan, random));
    plan = await settle();
  }
  return { breaches, trace, ticks };
}

/** As for `run --until-idle`, a tick that could not read the forge has not shown that nothing is left to do. */
function isAtRest({ plan, failures }: Ticked) {
  return failures.length === 0 && !plan.stuck && ['done', 'owner'].includes(outlook(plan).kind);
}

function judgeTick({ referee: { must, owner, train, stacks }, config, git, hosted }: Site, ticked: Ticked) {
  const { plan, world, failures } = ticked;
  train.judgeTick(ticked);
  stacks.judgeTick(ticked);
  for (const { task } of plan.train) must(!owner.held.has(task), `${task} is held, and others are tested on top of it`);
  for (const pull of failures.length === 0 ? (hosted?.open() ?? []) : []) {
    const [task] = pull.title.split(':');
    const withheld = owner.held.has(task) || owner.cancelled.has(task);
    must(!withheld || !hosted!.queue.has(pull), `${task} is withheld, and still in the forge's queue`);
  }
  for (const { task, branch } of hosted ? plan.ledger.changes : []) {
    if (!plan.waits.some((wait) => wait.task === task && wait.reason === 'approval')) continue;
    const { tree, start } = git.at(world.git.branches.get(branch)!.head!);
    must(start || hosted!.hasPassed(tree), `${task} is put to the owner before CI has passed`);
  }
  const known = new Set(world.ledger.changes.map(({ branch }) => branch));
  const fresh = plan.ledger.changes.filter(({ branch, brief }) => !known.has(branch) && brief === undefined);
  if (fresh.length === 0) return;
  const { size } = stacks.atWork(plan);
  must(size <= config.caps.open, `${size} changes are open, which exceeds the cap`);
  must(owner.mode === 'running', `a task was dispatched while ${owner.mode}`);
}

function judgeRest({ referee: { must, owner, train, stacks }, git, runner, store }: Site, plan: Plan) {
  const told = (command: string) => plan.actionItems.some((item) => item.command.startsWith(command));
  const explained = (id: string, seen: string[]): boolean => {
    if (owner.cancelled.has(id) || plan.actionItems.some(({ task }) => task === id)) return true;
    if (owner.overtaken.has(id) && plan.tasks.some((task) => task.id === id && task.state === 'skipped')) return true;
    const { reason, on = [] } = plan.waits.find(({ task }) => task === id) ?? {};
    // One item names all the tasks that may be the same one.
    if (reason === 'renamed')
      return plan.actionItems.some(({ message }) => message.split('renumbered. ')[1]?.includes(id));
    if (reason === 'paused' || reason === 'draining') return told('orchestrator resume');
    if (reason === 'base-red' && on.length === 0)
      return told('orchestrator retry repair-') || told('orchestrator resume');
    // The slots are all taken by changes that are judged in their turn.
    if (reason === 'cap') return plan.tasks.some(({ state }) => state === 'active');
    return on.some((other) => !seen.includes(other) && explained(other, [...seen, id]));
  };
  for (const { id, status } of roadmapOf(git.tip().tree).tasks) {
    const wait = plan.waits.find(({ task }) => task === id);
    must(status === 'done' || explained(id, []), `${id} stalls in silence: ${JSON.stringify(wait)}`);
  }
  const ledger = ledgerSchema.parse(store.saved());
  for (const { sha, squashOf } of history(git.tip()))
    must(!squashOf || ledger.finished.some(({ commit }) => commit === sha), `the merge ${sha} is not on record`);
  const accounted = [...ledger.changes, ...ledger.finished.flatMap(({ leftover }) => leftover ?? [])];
  if (owner.mode !== 'paused') train.judgeRest();
  stacks.judgeRest(plan);
  for (const branch of [...git.local.keys()].filter((name) => !isCandidate(name)))
    must(
      accounted.some((one) => one.branch === branch),
      `${branch} is left behind, and nobody is told`,
    );
  must(runner.live.size === 0, 'a process is left behind');
}
