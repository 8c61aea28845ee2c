import type { JobSpec } from '../../src/engine/dispatch/job-spec.ts';
import type { Outcome } from '../../src/model/job.ts';
import { HOUR, MINUTE, SECOND } from '../../src/model/time.ts';
import { world } from '../support/world.ts';
import { defect, defectsIn, PROTECTED, SECRET, rival, taskFile, TESTS } from './fakes/codebase.ts';
import { type Commit, edited, type Edits, type Tree } from './fakes/git.ts';
import type { Rules } from './fakes/hosted-forge.ts';
import type { Random } from './random.ts';
import { newSite } from './site.ts';

/** While `stormy`, things go wrong at random. Until the owner is `back`, some tasks are beyond their fixers. */
export interface Weather {
  stormy: boolean;
  back: boolean;
}

const FAMILIES = ['qwen', 'anthropic', 'openai'];
const MINUTES = {
  implement: 12,
  fix: 6,
  review: 4,
  verify: 3,
  audit: 5,
  hardware: 20,
  'check-base': 3,
  'hand-back': 0.2,
  revert: 0.2,
  update: 0.2,
  candidate: 0.2,
};

/** What takes less time where there is a train, so that changes reach it together. */
const HURRIED = new Set(['implement', 'audit', 'review']);

/** A small project with a random roadmap, config and forge. */
export function randomSite(random: Random, weather: Weather, { withTrain, withChains }: Record<string, boolean>) {
  // Changes only meet in a train if several are under way.
  const train = withTrain ? random.pick([2, 3, 8, 8])! : 1;
  const crowd = train > 1 ? 2 : 0;
  const ids = Array.from({ length: random.between(2 + crowd, 5 + crowd / 2) }, (_, index) => `T${index + 1}`);
  const roadmap = ids.map((id, index) => {
    const after = ids.slice(0, index).filter(() => random.chance(withChains ? 0.5 : crowd ? 0.1 : 0.2));
    const [[path, text]] = Object.entries(taskFile(id, after));
    return { [path]: withChains && random.chance(0.3) ? `${text}shares` : text };
  });
  const stubborn = ids.filter(() => random.chance(0.15));
  const doneAlready = ids.filter(() => random.chance(0.08)).map((id) => ({ [`src/${id}`]: 'from the start' }));
  const { config } = world([], {
    harnesses: Object.fromEntries(FAMILIES.map((lineage) => [lineage, { kind: 'command', command: 'agent', lineage }])),
    roles: { implementer: FAMILIES.slice(0, random.between(1, 2)), reviewer: FAMILIES.slice(1) },
    protected: [PROTECTED],
    order: random.pick(['priority', 'critical-path']),
    caps: {
      implementers: random.between(1, 3) + crowd,
      fixers: 1,
      reviewers: random.between(1, 2) + crowd,
      open: random.between(2, 6) + crowd,
    },
    limits: {
      fix_rounds: random.between(1, 3),
      clash_rounds: random.pick([1, 1, 5]),
      check_reruns: random.pick([0, 1, 1, 2]),
      queue_timeout: random.pick(['3h', '15m']),
    },
    merge: {
      auto: random.chance(withChains ? 0.5 : 0.9),
      up_to_date: random.chance(0.85),
      train,
      stack: withChains ? random.pick([8, 1, 2, 8, 8, 8]) : 0,
    },
    hardware: random.chance(crowd ? 0.45 : 0.35)
      ? { command: 'measure', batch: Math.min(train, random.pick([1, 2, 2, 3, 4])!) }
      : undefined,
    budget: random.chance(0.15)
      ? { per_day: { usd: random.between(8, 25) }, per_task: { usd: random.between(4, 12) } }
      : {},
  });
  const ci = ({ tree }: Commit) => ({
    starts: random.pick([0, 0, 20 * SECOND])!,
    ends: random.between(MINUTE, 9 * MINUTE),
    pass: defectsIn(tree, 'ci').length === 0 && !(weather.stormy && random.chance(0.1)),
  });
  const site = newSite({
    config,
    files: edited({ api: 'first', shared: 'first' }, Object.assign({}, ...roadmap, ...doneAlready)),
    ci: random.chance(0.55) ? ci : undefined,
    checklist: random.chance(0.5),
    rules: {
      checks: random.chance(0.5),
      upToDate: random.chance(0.15),
      secretive: random.chance(0.5),
      queue: random.chance(0.2),
      onCandidates: random.pick<Rules['onCandidates']>(['nothing', 'lint', 'lint', ...Array(17)]),
      labelsCandidates: random.chance(0.1),
    },
    behaviour: {
      duration: ({ job: { work } }) =>
        work.kind === 'watch'
          ? 10 * MINUTE
          : random.between(SECOND, (MINUTES[work.kind] * MINUTE) / (crowd && HURRIED.has(work.kind) ? 6 : 1)),
      mishap(spec): Outcome | undefined {
        if (!weather.stormy) return undefined;
        // The work is done, and the supervisor dies before it can say so.
        if (random.chance(0.06)) site.runner.live.get(spec.job.id)!.orphaned = true;
        return random.chance(0.08) ? mishap(spec, random, site.now()) : undefined;
      },
      draft: (task, tree) => ({
        // Two such prerequisites make a start that fails.
        ...(withChains && tree[`task/${task}`]?.includes('|:') && random.chance(0.4) && rival('checks', task, 'first')),
        ...draft(task, tree, random, crowd ? 0.05 : 0.12),
      }),
      mergesOddly: () => weather.stormy && random.chance(0.1),
      flakes: () => weather.stormy && random.chance(0.15),
      mends: (task) => weather.back || !stubborn.includes(task),
    },
  });
  return site;
}

function draft(task: string, tree: Tree, random: Random, quirky: number): Edits {
  // Some find their task done, and a few only say so.
  if (tree[`src/${task}`] === 'from the start' || random.chance(0.04)) return {};
  const quirks: Edits[] = [
    ...(['checks', 'ci', 'review', 'hardware'] as const).map((gate) => defect(gate, task)),
    { shared: task },
    { shared: task },
    { api: task },
    { [SECRET + task]: 'a key' },
    { [`calls/${task}`]: tree.api },
    { [`${PROTECTED}/${task}.yml`]: 'edited' },
    ...Object.values(TESTS).map((folder) => ({ [folder + task]: 'edited' })),
  ];
  const rivals = (['checks', 'ci', 'hardware'] as const)
    .filter(() => random.chance(0.2))
    .map((gate) => rival(gate, task));
  return Object.assign(
    { [`src/${task}`]: String(random.next()) },
    tree[`task/${task}`]?.includes(':shares') && { shared: task },
    ...rivals,
    ...quirks.filter(() => random.chance(quirky)),
  );
}

function mishap({ job }: JobSpec, random: Random, now: number): Outcome {
  const agent = job.agents.at(-1);
  const subject = job.work.kind === 'hardware' ? 'hardware' : agent && `harness:${agent.alias}`;
  if (subject && random.chance(0.5)) {
    const until = random.chance(0.5) ? now + random.between(MINUTE, HOUR) : undefined;
    const cause = random.pick(['limit', 'login', 'outage'] as const)!;
    return { kind: 'unavailable', unavailable: { subject, cause, detail: cause, until }, edited: false };
  }
  const asks = agent && agent.role !== 'reviewer' && random.chance(0.3);
  return asks ? { kind: 'blocked', reason: 'which way?' } : { kind: 'failed', reason: 'it broke down' };
}
