// Shows that the simulator can fail: takes each gate out of a bundled copy of the engine, and looks for a seed that
// notices. Usage: node test/sim/gates.mjs [part of a gate's name]
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { importBundled } from './bundle.mjs';

const SEEDS = 3000;

/** The gate, its file under src/, the text that is the gate, and what stands there without it. */
const GATES = [
  ['checks must pass', 'engine/failures.ts', 'verify?.pass === false', 'false'],
  ['checks hold for one commit', 'engine/evidence.ts', 'work.sha === sha && work.key === key', 'work.key === key'],
  ['checks hold for one task text', 'engine/evidence.ts', 'work.sha === sha && work.key === key', 'work.sha === sha'],
  ['a review is needed', 'engine/next-steps.ts', '!evidence.review && needsReview(subject, diff, config)', 'false'],
  ['a BLOCK stands', 'engine/failures.ts', 'review?.signedOff === false', 'false'],
  ['a review holds for one commit', 'engine/evidence.ts', 'same.includes(work.sha) && ', ''],
  ['a review holds for one task text', 'engine/evidence.ts', ' && work.key === task.fingerprint', ''],
  ["a person's push is reviewed", 'engine/evidence.ts', ' && !work.foreign', ''],
  ['a reviewer is independent', 'engine/agents/independence.ts', 'editor.lineage !== reviewer.lineage', 'true'],
  ['a fix is signed off before its push', 'engine/next-steps.ts', 'wasFixed(change) ? review : publish', 'publish'],
  ['CI must pass', 'engine/forge-waits.ts', "state !== 'pass' && state !== 'off'", 'false'],
  ['the hardware must pass', 'engine/queue.ts', 'config.hardware && lacksHardware(draft, ready)', 'false'],
  ['one hardware job', 'engine/take-step.ts', 'hardwareDelay(draft) ?? []', '[]'],
  ['the head contains the base', 'engine/queue.ts', 'config.merge.up_to_date || conflicts', 'conflicts'],
  ['protected paths', 'engine/next-steps.ts', 'holds.length > 0', 'false'],
  ['merge.auto', 'engine/next-steps.ts', '!config.merge.auto && !evidence.approved', 'false'],
  ['hold', 'engine/next-steps.ts', 'decisionOn(draft.ledger, change.task)?.held', 'false'],
  ['cancel', 'engine/dispatch.ts', ' || cancelled.has(task.id)) continue', ') continue'],
  ['pause', 'engine/draft.ts', "ledger.mode === 'paused'", 'false'],
  ['drain', 'engine/dispatch.ts', "draft.ledger.mode === 'draining'", 'false'],
  ['prerequisites', 'engine/dispatch.ts', 'on.length === 0', 'true'],
  ['a reverted task waits', 'engine/dispatch.ts', '!line || line.released', 'true'],
  ['a rewound base', 'engine/blockers.ts', 'if (facts.rewound)', 'if (false)'],
  ['a task that left the roadmap', 'engine/blockers.ts', "listedTask(draft, change)?.status !== 'open'", 'false'],
  ['a lost merge reply', 'engine/settle.ts', "pull?.state === 'merged'", 'false'],
  ['caps on agents', 'engine/take-step.ts', 'countRunning(ledger, kind) < cap', 'true'],
  ['caps.open', 'engine/dispatch.ts', 'open >= cap', 'false'],
  ['fix rounds', 'engine/failures.ts', 'fixRounds(change) < limit', 'true'],
  ['a red base costs no fix round', 'engine/failures.ts', 'blameLocalBase(draft, subject, verify) ?? ', ''],
  ['one job a worktree', 'engine/take-step.ts', 'busy(draft, change, step.work)', 'undefined'],
  ['slot numbers', 'engine/jobs.ts', 'used.has(slot)', 'false'],
  ['orphans are ended', 'engine/settle.ts', "seen?.state === 'abandoned'", 'false'],
  ['a recorded job is spawned', 'engine/settle.ts', "seen?.state === 'unstarted'", 'false'],
  ['a change outlives its jobs', 'engine/settle.ts', 'running.length > 0', 'false'],
  ['later commits are kept', 'engine/collect.ts', 'facts.head !== line.head', 'false'],
  ['unmerged work is kept', 'engine/collect.ts', '!facts.landed', 'false'],
  ['a blocked task has an action item', 'engine/action-items.ts', 'command === undefined', 'true'],
  ['intent is saved first', 'tick/apply.ts', 'await store.save(ledger);\n  await store.record(settled);', ''],
  ['the lock', 'tick/tick.ts', 'await store.lock(timeout)', 'async () => {}'],
];

const chosen = GATES.filter(([name]) => name.includes(process.argv[2] ?? ''));
const entry = join(import.meta.dirname, 'simulate.ts');
const intact = await importBundled(entry);
let caught = 0;
for (const [name, ...edit] of chosen) {
  const { simulate } = await importBundled(entry, [without(...edit)]);
  const found = await firstBreach(simulate);
  if (found) caught++;
  console.log(`${name.padEnd(38)}${found ?? `NOT CAUGHT in ${SEEDS} seeds`}`);
}
console.log(`${caught} of ${chosen.length} removals were caught.`);
process.exitCode = caught === chosen.length ? 0 : 1;

async function firstBreach(simulate) {
  for (let seed = 1; seed <= SEEDS; seed++) {
    const [breach] = (await simulate(seed)).breaches;
    // A seed that fails with every gate in place shows nothing.
    if (breach && (await intact.simulate(seed)).breaches.length === 0)
      return `seed ${seed}: ${breach.split('\n')[0].slice(0, 80)}`;
  }
  return undefined;
}

function without(file, gate, replacement) {
  const path = resolve(import.meta.dirname, '../../src', file);
  const source = readFileSync(path, 'utf8');
  if (source.split(gate).length !== 2) throw new Error(`src/${file} does not have "${gate}" once. Update this script.`);
  const contents = source.replace(gate, replacement);
  return {
    name: 'without-gate',
    setup: (build) =>
      build.onLoad({ filter: /\.ts$/ }, (args) => (args.path === path ? { contents, loader: 'ts' } : undefined)),
  };
}
