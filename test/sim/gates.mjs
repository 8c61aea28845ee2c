// Shows that the simulator can fail: takes each gate and each other guard out of the engine in turn, and looks for a seed
// that notices. The seed that last did is tried first, and --save records those in witnesses.json.
// Usage: node test/sim/gates.mjs [--save] [part of a name]
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { importBundled } from './bundle.mjs';
import { GUARDS } from './guards.mjs';

const SEEDS = Number(process.env.SIM_SEEDS ?? 1000);
const WITNESSES = join(import.meta.dirname, 'witnesses.json');

const { values, positionals } = parseArgs({ options: { save: { type: 'boolean' } }, allowPositionals: true });
const witnesses = JSON.parse(readFileSync(WITNESSES, 'utf8'));

const functions = (globalThis.replaceable = new Map());
const { simulate, GATES } = await importBundled(join(import.meta.dirname, 'with-gates.ts'), [replaceable()]);

/** Each takes something out, and returns what puts it back. */
const removals = [
  ...Object.entries(GATES).flatMap(([name, gate]) => [
    [`the ${name} gate`, () => replace(gate, { pending: () => undefined })],
    ...(gate.failure ? [[`a failure at the ${name} gate`, () => replace(gate, passingFailures(gate))]] : []),
  ]),
  ...GUARDS.map(([name, place, standIn]) => {
    const slot = functions.get(place);
    if (!slot?.value)
      throw new Error(`There is no function ${String(place)}. Give its new name in test/sim/guards.mjs.`);
    return [name, () => replace(slot, { value: standIn(slot.value) })];
  }),
].filter(([name]) => name.includes(positionals[0] ?? ''));

let caught = 0;
for (const [name, remove] of removals) {
  const found = await firstBreach(remove, seedsFor(name));
  console.log(name.padEnd(56) + (found ? `seed ${found.seed}: ${found.breach}` : `NOT CAUGHT in ${SEEDS} seeds`));
  if (!found) continue;
  caught++;
  witnesses[name] = found.seed;
  if (values.save) writeFileSync(WITNESSES, `${JSON.stringify(witnesses, undefined, 2)}\n`);
}
console.log(`${caught} of ${removals.length} removals were caught.`);
process.exitCode = caught === removals.length ? 0 : 1;

/** Only even seeds have a train, and every third has long chains. */
function seedsFor(name) {
  const step = { train: 2, stack: 3 }[name.split(':')[0]] ?? 1;
  return new Set([witnesses[name] ?? step, ...Array.from({ length: SEEDS }, (_, index) => step * (index + 1))]);
}

async function firstBreach(remove, seeds) {
  for (const seed of seeds) {
    const putBack = remove();
    const [breach] = (await simulate(seed)).breaches;
    putBack();
    // A stand-in that throws no longer fits its function, and has removed nothing.
    if (/^\w*Error\b/.test(breach ?? '')) throw new Error(`A stand-in broke the engine: ${breach}`);
    // A seed that fails with every gate in place shows nothing.
    if (breach && (await simulate(seed)).breaches.length === 0)
      return { seed, breach: breach.split('\n')[0].slice(0, 80) };
  }
  return undefined;
}

function passingFailures({ failure, pending }) {
  return { failure: undefined, pending: (...args) => (failure(...args) ? undefined : pending(...args)) };
}

function replace(target, members) {
  const before = { ...target };
  Object.assign(target, members);
  return () => Object.assign(target, before);
}

/** An esbuild plugin. A function declaration can be assigned to from its own module, so each module is given a setter. */
function replaceable() {
  const places = [...new Set(GUARDS.map(([, place]) => place))].map((place) => [place, ...place.split('#')]);
  const load = ({ path }) => {
    const setters = places
      .filter(([, file]) => resolve(import.meta.dirname, '../../src', file) === path)
      .map(
        ([place, , name]) =>
          `if (typeof ${name} === 'function') replaceable.set('${place}', { get value() { return ${name}; }, set value(to) { ${name} = to; } });`,
      );
    return { contents: [readFileSync(path, 'utf8'), ...setters].join('\n'), loader: 'ts' };
  };
  return { name: 'replaceable', setup: (build) => build.onLoad({ filter: /\.ts$/ }, load) };
}
