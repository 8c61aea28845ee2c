// The example's hardware gate. A real one would use a GPU; this one times the processor.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { split } from '../src/split.mjs';

const BILLS = 20_000;
const began = performance.now();
for (let bill = 0; bill < BILLS; bill++) split(10_000 + bill, 7);
const perSecond = Math.round(BILLS / ((performance.now() - began) / 1000));

writeFileSync(join(process.env.ORCHESTRATOR_ARTIFACTS ?? '.', 'speed.json'), JSON.stringify({ perSecond }));
console.log(`${perSecond} bills a second`);
process.exitCode = perSecond >= 1000 ? 0 : 1;
