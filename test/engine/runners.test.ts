import { expect, test } from 'vitest';
import { hardwareKey } from '../../src/engine/gates/hardware.ts';
import { interrupted } from '../../src/model/job.ts';
import { HOUR, MINUTE } from '../../src/model/time.ts';
import { parseConfig } from '../../src/store/config/config-file.ts';
import { drafted, mergeable, moveBase, NOW, planned, type TestWorld, world } from '../support/world.ts';

const runners = { rack: { kind: 'slurm' } };
const GATE = { runners, hardware: { command: './gpu-test.sh', runner: 'rack' } };
const CHECKS = { runners, checks_runner: 'rack' };
const AGENT = {
  runners,
  harnesses: {
    drafter: { kind: 'command', command: 'draft', lineage: 'qwen', runner: 'rack' },
    second: { kind: 'command', command: 'review', lineage: 'anthropic' },
  },
};

const started = (w: TestWorld) =>
  planned(w).actions.flatMap((action) => (action.kind === 'start' ? [[action.job.work.kind, action.job.runner]] : []));

function coolDown(w: TestWorld) {
  const times = { at: NOW, until: NOW + MINUTE, count: 1 };
  w.ledger.troubles.push({ action: 'job', subject: 'runner:rack', cause: 'outage', detail: 'it is down', ...times });
}

test.each([
  [GATE, { hardware: 'rack' }],
  [CHECKS, { verify: 'rack', 'check-base': 'rack' }],
  [AGENT, { implement: 'rack', fix: 'rack' }],
])('only the jobs that name a runner go to it (%#)', (config, expected) => {
  const w = world(['T0'], config);
  drafted(w, 'T1');
  drafted(w, 'T2').verified().published();
  drafted(w, 'T3').verified().published().reviewed(false);
  mergeable(w, 'T4');
  w.ledger.base = { ...w.ledger.base, first: '0'.repeat(40), green: [] };
  expect(Object.fromEntries(started(w).filter(([, runner]) => runner))).toEqual(expected);
});

test('a runner that cools down gets no job, and the wait says until when', () => {
  const w = world(['T0'], { ...AGENT, ...CHECKS });
  drafted(w, 'T1');
  moveBase(w, 'pushed', { green: false });
  coolDown(w);
  const wait = { reason: 'cooldown', detail: 'runner rack is unavailable: it is down', until: NOW + MINUTE };
  expect(planned(w)).toMatchObject({ does: [], waits: [wait, wait] });
  w.now += MINUTE;
  expect(planned(w).does).toEqual(['verify T1', 'dispatch T0', 'check-base']);
});

test("while the gate's runner cools down, a change that needs no hardware merges", () => {
  const w = world([], GATE);
  mergeable(w, 'T1');
  drafted(w, 'T2')
    .verified({ files: ['README.md'] })
    .published()
    .reviewed();
  coolDown(w);
  expect(planned(w)).toMatchObject({ does: ['merge T2'], reasons: { T1: 'cooldown' } });
});

function queuedGate(waited: number) {
  const w = world([], GATE);
  const first = mergeable(w, 'T1');
  mergeable(w, 'T2');
  first.job({ kind: 'hardware', sha: first.facts.head, key: hardwareKey(w.config.hardware) });
  const job = Object.assign(first.change.jobs.at(-1), { runner: 'rack', started_at: NOW - waited });
  w.jobs.set(job.id, { state: 'queued', reason: 'Resources' });
  w.ledger.front = { task: 'T1', since: NOW - waited, updates: 0 };
  return { w, job };
}

test("time in a runner's queue does not count against the front's turn", () => {
  const { w, job } = queuedGate(4 * HOUR);
  const result = planned(w);
  expect(result).toMatchObject({ does: [], queue: ['T1', 'T2'], actionItems: [] });
  expect(result.waits[0].detail).toMatch(/on the hardware: queued on rack \(Resources\)$/);

  w.jobs.set(job.id, { state: 'running', host: 'n2' });
  expect(planned({ ...w, ledger: result.ledger, now: NOW + HOUR }).queue).toEqual(['T1', 'T2']);
  expect(planned(w).queue).toEqual(['T2', 'T1']);
});

test('a queued gate keeps the front when another job cools its runner down', () => {
  const { w } = queuedGate(HOUR);
  coolDown(w);
  expect(planned(w)).toMatchObject({ does: [], ledger: { front: { task: 'T1' } } });
});

test('a job that is queued past limits.lock_timeout is reported, and keeps its place there', () => {
  const { does, actionItems, queue } = planned(queuedGate(7 * HOUR).w);
  expect(actionItems).toMatchObject([{ task: 'T1', message: expect.stringContaining('on rack for 7h: Resources') }]);
  expect([does, queue]).toEqual([[], ['T2', 'T1']]);
});

test.each([
  [7, 'limit', 'active'],
  [8, 'limit', 'blocked'],
  [8, 'outage', 'active'],
] as const)('%i jobs in a row that end with the cause %s leave the task %s', (count, cause, state) => {
  const w = world([], CHECKS);
  const t1 = drafted(w);
  for (let n = 0; n < count; n++) {
    const unavailable = { subject: 'runner:rack', cause, detail: 'Slurm ended it' };
    t1.job({ kind: 'verify', sha: t1.facts.head, key: '' }, { kind: 'unavailable', unavailable, edited: false });
    t1.change.jobs.at(-1).runner = 'rack';
  }
  expect(planned(w).states.T1).toBe(state);
});

test('an interrupted writer counts as having edited, and a reviewer does not', () => {
  const { jobs } = mergeable(world()).change;
  expect(jobs.map((job) => interrupted(job, ''))).toMatchObject([
    { edited: true },
    { edited: false },
    { edited: false },
  ]);
});

test.each([
  ['checks_runner: rak', ':5: checks_runner names "rak", which is not a runner.\nDid you mean "rack"?'],
  ['hardware: { command: x, runner: constructor }', 'hardware.runner names "constructor"'],
  ['hardware: { command: x, runner: rack, lock_file: x }', 'hardware.lock_file holds a pid'],
  ['  other: { kind: slurm, options: [--gres, "gpu:1"] }', 'must be one long option'],
  ['  other: { kind: slurm, options: [--job-name=mine] }', 'must control itself'],
  ['  other: { kind: slurm, options: [--arr=1-3] }', 'must control itself'],
  ['  other: { kind: slurm, pass_secrets: [sk-123] }', 'not its value'],
  ['  "a|b": { kind: slurm }', 'cannot name a runner'],
])('the config line %j is refused', (line, message) => {
  const agents = 'harnesses: { a: { kind: claude }, b: { kind: codex } }\nroles: { implementer: a, reviewer: b }';
  const text = `roadmap: R.md\n${agents}\n${line.startsWith(' ') ? '' : `\n${line}\n`}runners:\n  rack: { kind: slurm }\n`;
  expect(() => parseConfig(line.startsWith(' ') ? text + line : text)).toThrow(message);
});
