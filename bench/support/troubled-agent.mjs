// The agents and the check of bench/trouble.mjs. They do the right thing, take simulated time, and err by the seed.
import { createHash } from 'node:crypto';
import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const [home, role = process.env.ORCHESTRATOR_ROLE] = process.argv.slice(2);
const { ORCHESTRATOR_TASK: task, ORCHESTRATOR_ARTIFACTS: artifacts } = process.env;
const read = (path) => readFileSync(path, 'utf8');
const { seed, minutes, renamer, flaky, odd, outages } = JSON.parse(read(join(home, 'scenario.json')));

const ODD_WORDINGS = [
  (answer) => `${answer}\n\nLet me know if you would like anything else.`,
  (answer) => `\`\`\`\n${answer}\n\`\`\``,
  (answer) => (answer.startsWith('RESULT') ? `${answer} - all tests pass` : `${answer}. Nice work!`),
  (answer) => `**${answer}**`,
  () => 'All of it is in place.',
];

// No model runs for a request that is turned away.
if (role !== 'check' && isOut('provider')) {
  console.error('Selected model is at capacity.');
  process.exit(1);
}

const call = `${role} ${task}`;
const turn = read(join(home, 'calls'))
  .split('\n')
  .filter((line) => line === call).length;
appendFileSync(join(home, 'calls'), `${call}\n`);

if (role === 'check') await check();
else await answer(await text(process.stdin));

async function check() {
  await take(minutes.check);
  const stale = callers().filter(
    (path) => !read(path).includes(`{ ${exported()} }`) || !existsSync(path.replace('.test', '')),
  );
  for (const path of stale) console.log(`SyntaxError: ${path} imports what is not there`);
  const flakes = draw('flake') < flaky;
  if (flakes) console.log('Error: read ECONNRESET');
  const down = isOut('world');
  if (down) console.log('Error: the package registry cannot be reached');
  process.exitCode = down || flakes || stale.length > 0 ? 1 : 0;
}

async function answer(prompt) {
  if (!prompt.includes('Do not do the work again')) {
    // An implementer's time is lognormal, with a sigma of 0.6.
    const normal = Math.sqrt(-2 * Math.log(1 - draw('radius'))) * Math.cos(2 * Math.PI * draw('angle'));
    await take(role === 'implementer' ? minutes.implementer * Math.exp(0.6 * normal) : minutes[role]);
    if (['implementer', 'fixer', 'rebaser'].includes(role)) edit();
  }
  const line = { reviewer: 'VERDICT: SIGN-OFF', diagnoser: 'See the log.' }[role] ?? 'RESULT: done';
  const word = ODD_WORDINGS[Math.floor(draw('wording') * ODD_WORDINGS.length)];
  console.log(`I have read the task.\n\n${draw('odd') < odd ? word(line) : line}`);
}

/** Leaves the change whole and right. Where it already is, as after a flake, that changes nothing. */
function edit() {
  if (task === renamer) writeFileSync('api.mjs', 'export function respond() {}\n');
  const own = /^T\d+$/.test(task) && task !== renamer ? [`${task}.mjs`, `${task}.test.mjs`] : [];
  for (const path of [...callers(), ...own]) {
    const test = path.includes('.test') ? ` test('${path}', () => assert.ok(${exported()}));` : '';
    writeFileSync(path, `import { ${exported()} } from './api.mjs';${test}\n`);
  }
  const log = read('CHANGELOG.md').replaceAll(/^[<=>]{7}.*\n/gm, '');
  const logged = !/^T\d+$/.test(task) || log.includes(`- ${task}\n`);
  writeFileSync('CHANGELOG.md', logged ? log : `${log}- ${task}\n`);
}

/** Each task's module and its test, which fails without the module and so gives the audit something to run. */
function callers() {
  return readdirSync('.').filter((name) => /^T\d+(\.test)?\.mjs$/.test(name));
}

function exported() {
  return /function (\w+)/.exec(read('api.mjs'))[1];
}

function isOut(what) {
  const [[from, end] = [], clock] = [outages[what], Number(read(join(home, 'clock')))];
  return from <= clock && clock < end;
}

/** In [0, 1), by nothing but the seed and which call this is, so both builds meet the same luck. */
function draw(what) {
  return createHash('sha256').update([seed, what, call, turn].join()).digest().readUInt32BE() / 2 ** 32;
}

/** Says when it is due, and waits for the benchmark's clock to get there. */
async function take(duration) {
  const due = join(artifacts, 'due');
  writeFileSync(due, `${Number(read(join(home, 'clock'))) + Math.ceil(duration)}\n`);
  while (existsSync(due)) await sleep(25);
}
