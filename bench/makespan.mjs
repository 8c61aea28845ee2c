// How long a roadmap takes in the simulator, against a bound that no scheduler can beat without stacks.
// Alone, with every case or some: node bench/makespan.mjs [part of a name]
import { fileURLToPath } from 'node:url';
import { importBundled } from '../test/sim/bundle.mjs';
import { mean } from './support/measure.mjs';

const SEEDS = 20;
const USUAL = { order: 'critical-path', waking: true };
const TEN = { implementers: 10 };
/** In roadmap order, so that neighbouring lines are under way together. */
const CHECKLIST = { ...TEN, order: 'priority', checklist: true, rules: { checks: true } };

const CHAIN = { tasks: 30, chain: true, implementers: 3 };
const APPROVED_CHAIN = { ...CHAIN, approving: true };
const APPROVED = { implementers: 3, approving: true };

/**
 * Each with its target. A `serial` one is also run with `merge.train: 1`, and an `unstacked` one with `merge.stack: 0`,
 * and compared.
 */
const HEADLINES = [
  { name: '3 implementers', implementers: 3, limit: 1.08 },
  { name: '10 implementers', ...TEN, limit: 1, serial: true, unstacked: true },
  { name: '10 implementers, a tenth of the changes failing on top of others', ...TEN, clashing: 0.1, limit: 1.25 },
  { name: '3 implementers, 90 minutes of hardware, batches of 8', implementers: 3, batch: 8, limit: 1.4 },
  { name: '10 implementers, one checklist and required checks', ...CHECKLIST, serial: true },
  { name: '30 in a chain, a tenth held', ...CHAIN, held: 0.1, limit: 1.1, unstacked: true },
  { name: '30 in a chain, each approved', ...APPROVED_CHAIN, limit: 1.4, unstacked: true },
];

/** A case of 69 tasks costs about a minute, and that of 300 about ten, so `npm run bench` leaves these out. */
const OTHERS = [
  { name: '300 tasks, 30 implementers', tasks: 300, implementers: 30, limit: 1 },
  { name: '3 implementers, each approved', ...APPROVED, limit: 1.75, unstacked: true },
  { name: '30 in a chain, a tenth revised', ...APPROVED_CHAIN, revised: 0.1, unstacked: true },
  {
    name: '30 in a chain, a tenth revised so that they conflict',
    ...APPROVED_CHAIN,
    revised: 0.1,
    revisionsConflict: true,
    unstacked: true,
  },
  { name: '3 implementers, a train of 3', implementers: 3, train: 3 },
  { name: '3 implementers, order: priority', implementers: 3, order: 'priority' },
  { name: '3 implementers, ten-minute ticks only', implementers: 3, waking: false },
  { name: '10 implementers, ten-minute ticks only', ...TEN, waking: false, serial: true },
  { name: "10 implementers, the forge's own queue", ...TEN, rules: { checks: true, queue: true } },
];

const hours = (runs, figure) => `${(mean(runs, (run) => run[figure]) / 3_600_000).toFixed(1)} h`;

export async function measure(cases = HEADLINES) {
  const { runWorkload } = await importBundled(fileURLToPath(new URL('../test/sim/workload.ts', import.meta.url)));
  const runAll = async (setting) => {
    const runs = [];
    for (let seed = 1; seed <= SEEDS; seed++) runs.push(await runWorkload(seed, { ...USUAL, ...setting }));
    return runs;
  };
  const rows = [];
  for (const setting of cases) {
    const runs = await runAll(setting);
    rows.push({
      figure: `Makespan, ${setting.name}`,
      measured: `${hours(runs, 'makespan')} and ${mean(runs, (run) => run.modelRuns).toFixed(2)} model runs a task`,
      baseline: hours(runs, 'bound'),
      value: mean(runs, (run) => run.makespan / run.bound),
      unit: 'x',
      limit: setting.limit,
    });
    if (setting.serial) rows.push(...againstSerial(setting, runs, await runAll({ ...setting, train: 1 })));
    if (setting.unstacked) rows.push(...againstUnstacked(setting, runs, await runAll({ ...setting, stack: 0 })));
    rows.push(...forecastRows(runs));
  }
  return rows;
}

function againstSerial({ checklist }, runs, serial) {
  const ratio = (figure) => mean(runs, (run) => run[figure]) / mean(serial, (run) => run[figure]);
  const ciRuns = (some) => mean(some, (run) => run.ciRuns).toFixed(2);
  const time = { measured: hours(runs, 'makespan'), baseline: hours(serial, 'makespan'), value: ratio('makespan') };
  const ci = { measured: ciRuns(runs), baseline: ciRuns(serial), value: ratio('ciRuns') };
  return [
    { figure: 'The same, against the serial queue', ...time, unit: 'x', limit: 1 },
    { figure: 'Its CI runs a task, against the serial queue', ...ci, unit: 'x', limit: checklist ? undefined : 1 },
  ];
}

function againstUnstacked({ revised }, runs, unstacked) {
  const ratio = (figure) => mean(runs, (run) => run[figure]) / mean(unstacked, (run) => run[figure]);
  const compare = (figure, show) => ({
    measured: show(runs, figure),
    baseline: show(unstacked, figure),
    value: ratio(figure),
    unit: 'x',
  });
  const count = (some, figure) => mean(some, (run) => run[figure]).toFixed(3);
  return [
    {
      figure: 'The same without stacks',
      measured: hours(unstacked, 'makespan'),
      value: mean(unstacked, (run) => run.makespan / run.bound),
      unit: 'x',
    },
    {
      figure: 'Its model runs a task, against no stacks',
      ...compare('modelRuns', count),
      limit: revised ? undefined : 1.05,
    },
    { figure: "Its agents' time, against no stacks", ...compare('agentTime', hours) },
  ];
}

function forecastRows(runs) {
  const inRange = runs.filter((run) => run.foreseen.inRange).length;
  const error = (share) =>
    100 * runs.map((run) => run.foreseen[share]).sort((a, b) => a - b)[Math.ceil(0.9 * SEEDS) - 1];
  const width = 100 * mean(runs, (run) => run.foreseen.width);
  return [
    {
      figure: 'Its forecast at half-way: the error that nine seeds of ten stay within',
      measured: `${error('ofRest').toFixed(0)}% of the time then left`,
      value: error('ofWhole'),
      unit: '%',
      limit: 25,
    },
    {
      figure: "The runs that ended outside that forecast's range",
      measured: `it held in ${inRange} of ${SEEDS}, and was ${width.toFixed(0)}% as wide as the time then left`,
      value: (100 * (SEEDS - inRange)) / SEEDS,
      unit: '%',
      limit: 20,
    },
  ];
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const setting of [...HEADLINES, ...OTHERS].filter(({ name }) => name.includes(process.argv[2] ?? ''))) {
    for (const { figure, measured, baseline, value, unit } of await measure([setting]))
      console.log(
        `${figure}: ${value.toFixed(unit === 'x' ? 3 : 0)}${unit} (${[measured, baseline].filter(Boolean).join(' against ')})`,
      );
  }
}
