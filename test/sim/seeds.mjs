// Runs many seeds without the test runner, and says how far it has got. Usage: node test/sim/seeds.mjs FIRST LAST
import { join } from 'node:path';
import { importBundled } from './bundle.mjs';

const REPORT_EVERY = 500;

const { simulate } = await importBundled(join(import.meta.dirname, 'simulate.ts'));
const [first = 1, last = first] = process.argv.slice(2).map(Number);
let broken = 0;
for (let seed = first; seed <= last; seed++) {
  const { breaches, trace } = await simulate(seed).catch((error) => ({ breaches: [error.stack], trace: [] }));
  if (first === last) console.log(trace.join('\n'));
  if (breaches.length > 0) console.log(`seed ${seed}: ${breaches[0]}`);
  broken += Math.sign(breaches.length);
  if (seed % REPORT_EVERY === 0 || seed === last) console.log(`seeds ${first} to ${seed}: ${broken} broke a rule`);
}
process.exitCode = Math.sign(broken);
