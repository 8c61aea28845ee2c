// A `command` harness that answers at once, or never if its role is listed in the file `stall`.
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const [home, role = process.env.ORCHESTRATOR_ROLE] = process.argv.slice(2);
appendFileSync(join(home, 'calls'), `${role}\n`);
if (readFileSync(join(home, 'stall'), 'utf8') === role) setTimeout(() => undefined, 600_000);
else if (role === 'reviewer') console.log('VERDICT: SIGN-OFF');
else if (role === 'implementer') {
  writeFileSync(`${process.env.ORCHESTRATOR_TASK}.txt`, 'Done.\n');
  console.log('RESULT: done');
}
