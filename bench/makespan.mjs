// How long a roadmap takes in the simulator, against a bound that no scheduler can beat. Alone: node bench/makespan.mjs
import { fileURLToPath } from 'node:url';
import { importBundled } from '../test/sim/bundle.mjs';

const SEEDS = 20;
const CASES = [3, 10].flatMap((implementers) =>
  [true, false].flatMap((waking) => ['critical-path', 'priority'].map((order) => ({ implementers, order, waking }))),
);

/** Each case costs about half a minute, so `npm run bench` takes three of them. */
const HEADLINES = CASES.filter(
  ({ implementers, order, waking }) => order === 'critical-path' && (waking || implementers === 3),
);

export async function measure(cases = HEADLINES) {
  const { runWorkload } = await importBundled(fileURLToPath(new URL('../test/sim/workload.ts', import.meta.url)));
  const rows = [];
  for (const setting of cases) {
    const runs = [];
    for (let seed = 1; seed <= SEEDS; seed++) runs.push(await runWorkload(seed, setting));
    const mean = (figure) => runs.reduce((sum, run) => sum + figure(run), 0) / SEEDS;
    const hours = (figure) => `${(mean(figure) / 3_600_000).toFixed(1)} h`;
    const { implementers, order, waking } = setting;
    rows.push({
      figure: `Makespan, ${implementers} implementers, order: ${order}, ${waking ? 'waking' : 'ten-minute ticks only'}`,
      measured: hours((run) => run.makespan),
      baseline: hours((run) => run.bound),
      value: mean((run) => run.makespan / run.bound),
      unit: 'x',
      limit: setting === CASES[0] ? 1.1 : undefined,
      worst: Math.max(...runs.map((run) => run.makespan / run.bound)),
      front: hours((run) => run.front),
    });
    const inRange = runs.filter((run) => run.foreseen.inRange).length;
    const error = (share) =>
      100 * runs.map((run) => run.foreseen[share]).sort((a, b) => a - b)[Math.ceil(0.9 * SEEDS) - 1];
    rows.push({
      figure: 'Its forecast at half-way: the error that nine seeds of ten stay within',
      measured: `${error('ofRest').toFixed(0)}% of the time then left; the range held in ${inRange} of ${SEEDS}`,
      value: error('ofWhole'),
      unit: '%',
      limit: 25,
    });
  }
  return rows;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const { figure, measured, baseline, value, worst, front } of await measure(CASES)) {
    const spread = `worst seed ${worst?.toFixed(2)}x, queue's front taken for ${front}`;
    if (worst === undefined) console.log(`${figure}: ${value.toFixed(0)}% (${measured})`);
    else console.log(`${figure}: ${measured} against ${baseline}, ${value.toFixed(3)}x (${spread})`);
  }
}
