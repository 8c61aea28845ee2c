import { expect, test } from 'vitest';
import { proofsToRun } from '../../src/engine/done/proofs.ts';
import { outlook } from '../../src/engine/explain/outlook.ts';
import { touchedProofs } from '../../src/model/done.ts';
import type { Outcome } from '../../src/model/job.ts';
import { DAY } from '../../src/model/time.ts';
import { withGoal } from '../../src/roadmap/drafted.ts';
import { readRoadmap } from '../../src/roadmap/index.ts';
import { joinSources } from '../../src/roadmap/join.ts';
import { findingsIn } from '../../src/worker/agent/findings.ts';
import { addJob, drafted, mergeable, NOW, planned, task, TIP, world } from '../support/world.ts';

const roles = { implementer: 'drafter', reviewer: 'second', tester: 'drafter' };
const proved = task('T0', { status: 'done', proofs: [{ text: '', command: 'prove' }] });

test('a change runs ten proofs at most, and first those of the tasks that share its rarer files', () => {
  const proofs = Array.from({ length: 500 }, (_, n) => ({
    command: `${n}`,
    tasks: [],
    files: ['index.js', `src/${n}`],
  }));
  const chosen = touchedProofs(proofs, ['index.js', 'src/7/a.js']).map(({ command }) => command);
  expect(chosen).toEqual(['7', '499', '498', '497', '496', '495', '494', '493', '492', '491']);
  expect(touchedProofs(proofs, ['other.js'])).toEqual([]);
});

test('the daily run of the proofs holds up no merge', () => {
  const w = world([proved]);
  mergeable(w);
  w.ledger.done = { proved: { at: NOW - DAY + 1 } };
  expect(planned(w).does).toEqual(['merge T1']);
  w.now++;
  expect(planned(w).does).toEqual(['merge T1', 'prove']);
});

test('the daily run gives way to a job that needs the lock of the checks', () => {
  const w = world([proved], { checks_lock: 'db' });
  drafted(w);
  addJob(w, w.ledger.baseJobs, { kind: 'prove', sha: TIP });
  expect(planned(w).does).toEqual(['verify T1', 'end-job']);
});

test('a sign-off does not retire a proof that its reviewer was not shown', () => {
  const w = world([proved]);
  drafted(w)
    .verified({ superseded: [{ command: 'prove', tasks: ['T0'], why: 'it is replaced' }] })
    .published()
    .reviewed();
  expect(planned(w).does).toEqual(['review T1']);
});

test('a finished phase is tested while the next one starts', () => {
  const w = world([task('T1', { status: 'done', phaseGoal: { title: 'One', goal: 'It runs' } }), 'T2'], { roles });
  w.ledger.finished.push({ task: 'T1', title: '', end: 'merged', at: NOW, evidence: [], runs: [] });
  expect(planned(w).does).toEqual(['dispatch T2', 'accept']);
});

test('the tester waits for the budget, and the run is not finished meanwhile', () => {
  const w = world([task('T1', { status: 'done' })], { roles, budget: { per_day: { usd: 1 } } });
  w.ledger.allowance.spend = [{ day: '2030-01-15', runs: 1, usd: 2, tokens: 0, unpriced: 0, uncounted: 0 }];
  expect(planned(w)).toMatchObject({ does: [], finished: false, awaited: { reason: 'budget' } });
});

type World = ReturnType<typeof world>;
const MUTE: Outcome = { kind: 'failed', reason: 'no verdict' };
const verdict = (signedOff: boolean): Outcome => ({ kind: 'tried', signedOff, reason: '', findings: [] });

function merge(w: World, id: string, commit: string) {
  w.ledger.finished.push({ task: id, title: '', end: 'merged', commit, at: NOW, evidence: [], runs: [] });
}

/** Plans at `tip` with a green base. If the tester starts, it ends with `outcome`, and its phase is returned. */
function tested(w: World, tip: string, outcome: Outcome) {
  w.git.tip = tip;
  w.ledger.baseJobs = [];
  w.ledger.base.green = [tip];
  const job = planned(w).ledger.baseJobs.find(({ work }) => work.kind === 'accept');
  if (job?.work.kind !== 'accept') return undefined;
  w.ledger.baseJobs.push(job);
  w.jobs.set(job.id, { state: 'finished', result: { outcome, ended_at: ++w.now, runs: [] } });
  w.ledger.done = planned(w).ledger.done;
  return job.work.phase ?? 'whole';
}

test('a tester that never answers gets five tries at each phase however the base moves, and the phases take turns', () => {
  const phase = (title: string) => task(title, { status: 'done', phaseGoal: { title, goal: 'It runs' } });
  const w = world([phase('A'), phase('B'), 'T3'], { roles });
  for (const id of ['A', 'B']) merge(w, id, id);
  const tries = Array.from({ length: 14 }, (_, n) => tested(w, `tip${n}`, MUTE));
  expect(tries.join('')).toBe('ABABABABAB');
});

test('an acceptance does not stand for a task that has merged again, or been reworded', () => {
  const w = world([task('T1', { status: 'done' })], { roles });
  merge(w, 'T1', 'first');
  expect(tested(w, 'first', verdict(true))).toBe('whole');
  expect(tested(w, 'pushed', verdict(true))).toBeUndefined();
  merge(w, 'T1', 'second');
  expect(tested(w, 'second', verdict(true))).toBe('whole');
  w.roadmap.tasks[0].fingerprint = 'other words';
  expect(tested(w, 'edited', verdict(true))).toBe('whole');
});

test("a goal that was not met is tried again after the owner's pushes, but not after every one for ever", () => {
  const w = world([task('T1', { status: 'done' })], { roles, acceptance: { rounds: 0 } });
  const tries = ['a', 'a', 'b', 'c', 'd', 'e'].map((tip) => tested(w, tip, verdict(false)) !== undefined);
  expect(tries).toEqual([true, false, true, true, true, false]);
  w.now += DAY;
  expect(tested(w, 'e', verdict(true))).toBe('whole');
});

test.each(['paused', 'draining'] as const)('a %s run is done only if no test is due', (mode) => {
  const [due, none] = [{ roles }, {}].map((config) => world([task('T1', { status: 'done' })], config));
  due.ledger.mode = none.ledger.mode = mode;
  expect([due, none].map((w) => outlook(planned(w)).kind)).toEqual(['owner', 'done']);
});

test('a run that ends with a test still due is left to the owner', () => {
  const w = world([task('T1', { status: 'done' })], { roles, budget: { stop_at: '2030-01-01T00:00:00Z' } });
  expect(outlook(planned(w))).toEqual({ kind: 'owner' });
});

test('the files of a task that finished before they were kept are asked for once', () => {
  const w = world([proved]);
  w.ledger.finished.push({ task: 'T0', title: '', end: 'merged', commit: 'old', at: NOW, evidence: [], runs: [] });
  w.ledger.done = { proofs: [{ command: 'prove', files: [], since: TIP, held: true }] };
  expect(proofsToRun(w)).toMatchObject([{ untraced: ['old'] }]);
  const job = addJob(w, w.ledger.baseJobs, { kind: 'prove', sha: TIP });
  const proofs = [{ command: 'prove', result: 'holds' as const, files: ['ROADMAP.md', 'a.js'] }];
  w.jobs.set(job.id, { state: 'finished', result: { outcome: { kind: 'proved', proofs }, ended_at: NOW, runs: [] } });
  const [proof] = proofsToRun({ ...w, ledger: planned(w).ledger });
  expect([proof.files, proof.untraced]).toEqual([['a.js'], undefined]);
});

test('with no proof and no tester, a finished roadmap starts nothing', () => {
  expect(planned(world([task('T1', { status: 'done' })]))).toMatchObject({ does: [], finished: true });
});

test("goals are read for the plan and each phase, and reach an issue that comes after a file's task", async () => {
  const text =
    '# Plan\r\n\r\nGoal: it all\r\nworks.\r\n\r\n## One\r\n\r\n**Goal**: it starts\r\n\r\n- [ ] T1: A\r\n\r\n## Two\r\n\r\n- [ ] T2: B\r\n  Goal: its own\r\n';
  const { tasks } = await readRoadmap([{ path: 'R.md' }], new Map([['R.md', Buffer.from(text)]]));
  expect(tasks.map(({ goal, phaseGoal }) => [goal, phaseGoal])).toEqual([
    ['it all works.', { title: 'One', goal: 'it starts' }],
    ['it all works.', undefined],
  ]);
  const issue = joinSources([...tasks, task('#1', { file: '', tracker: 'issues', elsewhere: ['T2'] })]).at(-1);
  expect(issue).toMatchObject({ goal: 'it all works.', groundRules: tasks[0].groundRules });
});

test("a draft has the owner's own words as its goal", () => {
  const wanted = '# Plan\n\nGoal: my words\n\nRules.\n\n- [ ] T1: A\n';
  expect(withGoal('# Plan\n\nRules.\n\n- [ ] T1: A\n', 'my\nwords')).toBe(wanted);
  expect(withGoal('# Plan\n\n**Goal:** less\nthan that\n\nRules.\n\n- [ ] T1: A\n', 'my words')).toBe(wanted);
});

test('findings are read as models write them, and the form itself is none', () => {
  const reply = [
    'FINDING: <title>\nREPRODUCE: `<a command that fails now, and passes once this is mended>`',
    '**FINDING 1:** One\nI saw it.\n**REPRODUCE:** `! sh a.sh` (exits 1)',
    '### FINDING: Two\nREPRODUCE:\n```sh\ncd x\ntest `ls`\n```',
    'FINDING: One again\nREPRODUCE: ! sh a.sh',
    'FINDING: Three\nVERDICT: BLOCK no',
  ];
  expect(findingsIn(reply.join('\n'))).toEqual([
    { title: 'One', detail: 'I saw it.', command: '! sh a.sh' },
    { title: 'Two', detail: '', command: 'cd x\ntest `ls`' },
    { title: 'Three', detail: '', command: undefined },
  ]);
});
