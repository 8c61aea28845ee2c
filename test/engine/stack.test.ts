import { expect, test } from 'vitest';
import { claim } from '../../src/engine/dispatch/leases.ts';
import { jobSpec } from '../../src/engine/dispatch/job-spec.ts';
import type { Diff, Layer } from '../../src/model/job.ts';
import { drafted, mergeable, moveBase, planned, sha, task, type TestWorld, TIP, world } from '../support/world.ts';
import { say } from './owner/support.ts';

type Built = ReturnType<typeof drafted>;

/** Each task comes after the one before it, and the owner approves each merge. */
function chain(length: number, config: { merge?: object; [key: string]: unknown } = {}, forge = {}) {
  const tasks = Array.from({ length }, (_, at) => task(`T${at + 1}`, { dependsOn: at > 0 ? [`T${at}`] : [] }));
  return world(tasks, { ...config, merge: { auto: false, ...config.merge } }, forge);
}

const layerOf = ({ change, facts }: Built): Layer => ({
  task: change.task,
  from: facts.start?.commit ?? TIP,
  head: facts.head,
});

/** A change that was drafted on top of these. */
function stacked(w: TestWorld, id: string, ...under: Built[]) {
  const built = drafted(w, id);
  const [job] = built.change.jobs;
  job.work = { kind: 'implement', on: under.map(layerOf) };
  built.facts.start = { commit: sha(`${id} start`), base: TIP, job: job.id };
  return built;
}

function sound(w: TestWorld, id: string, ...under: Built[]) {
  const built = stacked(w, id, ...under);
  return built.verified({ base: built.facts.start.commit }).reviewed();
}

function merge(w: TestWorld, { change, task: listed }: Built) {
  w.ledger.changes = w.ledger.changes.filter((other) => other !== change);
  w.ledger.finished.push({ task: change.task, title: change.title, end: 'merged', at: w.now, evidence: [], runs: [] });
  listed.status = 'done';
  moveBase(w, `with ${change.task}`);
}

const started = (w: TestWorld, id: string) =>
  planned(w).actions.find((one) => one.kind === 'start' && one.task === id)?.job;
const under = (w: TestWorld, id: string) => started(w, id)?.work.on?.map((layer) => layer.task);

test('a task starts on a prerequisite that waits for an approval, for CI or for the hardware', () => {
  const approval = chain(2);
  const first = mergeable(approval);
  expect(started(approval, 'T2').work).toEqual({ kind: 'implement', on: [layerOf(first)] });

  const ci = chain(2, { merge: { auto: true } }, { hosted: true });
  mergeable(ci).pull.ci.state = 'pending';
  expect(under(ci, 'T2')).toEqual(['T1']);

  const hardware = chain(2, { merge: { auto: true }, hardware: { command: 'measure' } });
  mergeable(hardware);
  expect(planned(hardware).does).toEqual(['hardware T1', 'dispatch T2']);
});

test('it waits a tick for a prerequisite that is merging', () => {
  const w = chain(2, { merge: { auto: true } });
  mergeable(w);
  expect(planned(w)).toMatchObject({ does: ['merge T1'], reasons: { T2: 'dependency' } });
});

const BLUNTED = { answers: [{ question: 'blunted', result: 'finding', files: ['package.json'] }], runs: [] };
const SECRET = { kind: 'secret', id: 'key', what: 'a key', path: '.env' };
const held = (diff: object) => (w: TestWorld) =>
  drafted(w)
    .verified(diff as Diff)
    .explained()
    .reviewed();

test.each<[string, (w: TestWorld) => unknown]>([
  ['has no sign-off', (w) => drafted(w).verified().published()],
  ['is blocked by its reviewer', (w) => drafted(w).verified().published().reviewed(false)],
  ['fails its checks', (w) => drafted(w).reviewed().verified({ pass: false })],
  [
    'has yet to be audited',
    (w) =>
      drafted(w)
        .verified({ audit: { answers: [], runs: ['can-fail'] } })
        .reviewed(),
  ],
  ['has a secret', held({ screened: [SECRET] })],
  ['blunts a check', held({ audit: BLUNTED })],
  ["edits agents' instructions", held({ files: ['AGENTS.md'] })],
  ['edits our own config', held({ files: ['.orchestrator/config.yaml'] })],
  ['is held', (w) => (mergeable(w), say(w, 'hold'))],
  ['is stopped', (w) => (mergeable(w), say(w, 'stop'))],
  ['is to be revised', (w) => (mergeable(w), say(w, 'revise', { text: 'Do more.' }))],
  ["has a person's push", (w) => Object.assign(mergeable(w).facts, { remoteAhead: true, remote: sha('theirs') })],
])('nothing starts on a change that %s', (_, arrange) => {
  const w = chain(2);
  arrange(w);
  expect(planned(w).reasons.T2).toBe('dependency');
});

test('a change that is held for a protected file is reviewed, and then built on', () => {
  const w = chain(2);
  const first = drafted(w).verified({ files: ['.github/workflows/ci.yml'] });
  expect(planned(w).does).toEqual(['review T1']);
  first.reviewed();
  expect(planned(w)).toMatchObject({ does: ['dispatch T2'], reasons: { T1: 'protected' } });
});

test.each([
  [0, undefined, undefined],
  [1, ['T1'], undefined],
  [2, ['T1'], ['T1', 'T2']],
])('merge.stack: %i', (stack, second, third) => {
  const w = chain(3, { merge: { stack } });
  const first = mergeable(w);
  expect(under(w, 'T2')).toEqual(second);
  sound(w, 'T2', first);
  expect(under(w, 'T3')).toEqual(third);
});

test('its jobs take its start for the base, and it is reviewed but not pushed', () => {
  const w = chain(2);
  const second = stacked(w, 'T2', mergeable(w));
  const { ledger } = planned(w);
  expect(jobSpec(w, ledger, ledger.changes[1].jobs.at(-1)).job).toMatchObject({
    work: { kind: 'verify' },
    base: second.facts.start.commit,
  });
  second.verified();
  expect(planned(w).does).toEqual(['review T2']);
  second.reviewed();
  expect(planned(w)).toMatchObject({ does: [], reasons: { T2: 'approval' } });
  say(w, 'approve', { task: 'T2' });
  expect(planned(w)).toMatchObject({ does: [], waits: [{ task: 'T1' }, { task: 'T2', reason: 'stack', on: ['T1'] }] });
});

test('changes that wait for the owner or on a stack do not fill caps.open', () => {
  const w = chain(3, { caps: { open: 1 } });
  sound(w, 'T2', mergeable(w));
  say(w, 'approve', { task: 'T2' });
  expect(planned(w).does).toEqual(['dispatch T3']);
});

test('it waits while its prerequisite is revised, and then moves onto the new work', () => {
  const w = chain(2);
  const first = mergeable(w);
  sound(w, 'T2', first);
  first.fixed();
  expect(planned(w).reasons.T2).toBe('dependency');
  first.verified().published().reviewed();
  expect(started(w, 'T2').work).toMatchObject({ kind: 'update', on: [layerOf(first)] });
});

test('an update of its prerequisite, or a merge further down, does not move it', () => {
  const w = chain(3);
  const first = mergeable(w);
  const second = sound(w, 'T2', first);
  sound(w, 'T3', first, second);
  moveBase(w);
  first.updated();
  expect(planned(w)).toMatchObject({ does: ['verify T1', 'publish T1'], reasons: { T2: 'approval', T3: 'approval' } });
  merge(w, first);
  expect(planned(w)).toMatchObject({ does: ['update T2'], reasons: { T3: 'approval' } });
  expect(under(w, 'T2')).toEqual([]);
});

test('no running agent has its folder moved', () => {
  const w = chain(2);
  const first = mergeable(w);
  const second = sound(w, 'T2', first);
  second.job({ kind: 'fix', sha: second.facts.head, cause: 'ci', failure: { summary: 'it failed' } });
  merge(w, first);
  expect(planned(w)).toMatchObject({ does: [], reasons: { T2: 'running' } });
});

test.each([
  [true, 'publish T2'],
  [undefined, 'verify T2'],
])(
  'its checks carry over to the base only with the same tree (%s), and its review and approval with the same patch',
  (sameTree, next) => {
    const w = chain(2);
    const first = mergeable(w);
    const second = sound(w, 'T2', first);
    say(w, 'approve', { task: 'T2' });
    merge(w, first);
    second.updated().facts.start = undefined;
    Object.assign(second.change.jobs.at(-1), { start: sha('T2 start') });
    Object.assign(second.change.jobs.at(-1).result.outcome, { sameTree });
    expect(planned(w).does).toEqual([next]);
    second.verified().published();
    expect(planned(w).does).toEqual(['merge T2']);
  },
);

test('a conflict with the new start is a clash, which costs no fix round and takes no place in the queue', () => {
  const w = chain(2, { limits: { fix_rounds: 1 }, merge: { auto: true } }, { hosted: true });
  const first = mergeable(w);
  const second = stacked(w, 'T2', first).fixed().verified();
  first.fixed().verified().published().reviewed().pull.ci.state = 'pending';
  second.job(started(w, 'T2').work, { kind: 'conflict', files: ['a.js'], start: sha('new start') });
  expect(started(w, 'T2')).toMatchObject({
    start: sha('new start'),
    work: { cause: 'rebase', failure: { clash: {}, onto: sha('new start') } },
  });
  expect(planned(w).queue).toEqual([]);
});

test('checks that fail on its start too get no fixer', () => {
  const w = chain(2);
  const first = mergeable(w);
  const second = stacked(w, 'T2', first).verified({ pass: false, startFails: true });
  expect(planned(w)).toMatchObject({ does: [], reasons: { T2: 'dependency' } });
  second.verified({ pass: false });
  expect(planned(w).does).toEqual(['fix T2']);
});

test('it keeps its work when its prerequisite is cancelled, and moves to the base once the roadmap drops that', () => {
  const w = chain(2);
  const second = sound(w, 'T2', mergeable(w));
  say(w, 'cancel');
  expect(planned(w)).toMatchObject({
    reasons: { T2: 'dependency' },
    actionItems: [{ task: 'T2', command: 'orchestrator cancel T2' }],
  });
  second.task.dependsOn = [];
  expect(under(w, 'T2')).toEqual([]);
});

function sharing(config = {}) {
  return world(
    ['T1', 'T2'].map((id) => task(id, { files: ['one.txt'] })),
    { merge: { auto: false }, ...config },
  );
}

test('a task waits for one that shares its file until that is sound, and then stacks on it', () => {
  const w = sharing();
  const first = drafted(w).verified().published();
  expect(planned(w).reasons.T2).toBe('same-files');
  first.reviewed();
  expect(under(w, 'T2')).toEqual(['T1']);
});

test.each<[string, (w: TestWorld) => unknown]>([
  ['is cancelled', (w) => say(w, 'cancel')],
  ['is held', (w) => say(w, 'hold')],
  ['is blocked', (w) => (w.forge.pulls[0].state = 'closed')],
  ['now comes after it', (w) => (w.roadmap.tasks[0].dependsOn = ['T2'])],
])('it moves off a change that only shares its file, if that %s', (_, arrange) => {
  const w = sharing();
  sound(w, 'T2', mergeable(w));
  arrange(w);
  expect(under(w, 'T2')).toEqual([]);
});

test.each(['cancel', 'hold'])(
  'no task waits for a file behind a stack whose bottom the owner has told to %s',
  (verb) => {
    const w = chain(2);
    const second = sound(w, 'T2', mergeable(w));
    second.task.files = ['README.md'];
    w.roadmap.tasks.push(task('T9', { files: ['README.md'] }));
    expect(under(w, 'T9')).toEqual(['T1', 'T2']);
    say(w, verb);
    expect(started(w, 'T9').work).toEqual({ kind: 'implement' });
  },
);

test('a change stays on one that shares its file, while that moves off a cancelled one', () => {
  const w = sharing();
  w.roadmap.tasks.push(task('T3', { files: ['one.txt'] }));
  const first = mergeable(w);
  sound(w, 'T3', first, sound(w, 'T2', first));
  say(w, 'cancel');
  expect(planned(w)).toMatchObject({ does: ['update T2'], reasons: { T3: 'dependency' } });
});

/** The task's first job has found that the topmost of these conflicts with what would be under it. */
function unstackable(w: TestWorld, id: string, ...layers: Built[]) {
  const { change } = stacked(w, id, ...layers);
  w.git.branches.delete(change.branch);
  change.jobs[0].base = w.git.tip;
  change.jobs[0].result.outcome = { kind: 'unstackable', task: layers.at(-1).change.task, files: ['a.js'] };
}

test('a change that conflicts with the base under another task is updated before its approval', () => {
  const w = chain(2);
  const first = mergeable(w);
  moveBase(w);
  unstackable(w, 'T2', first);
  expect(planned(w).does).toEqual(['update T1']);
  first.job(started(w, 'T1').work, { kind: 'conflict', files: ['a.js'] });
  expect(started(w, 'T1').work).toMatchObject({ cause: 'rebase', failure: { clash: {} } });
});

test('so is one in the middle of a stack, which stays on those under it', () => {
  const w = chain(3);
  const first = mergeable(w);
  const second = sound(w, 'T2', first);
  moveBase(w);
  unstackable(w, 'T3', first, second);
  expect(planned(w).does).toEqual(['update T2']);
  expect(under(w, 'T2')).toEqual(['T1']);
});

test('changes that conflict only with each other are not updated each time that the base moves', () => {
  const w = world([task('T1'), task('T2'), task('T3', { dependsOn: ['T1', 'T2'] })], { merge: { auto: false } });
  unstackable(w, 'T3', mergeable(w), mergeable(w, 'T2'));
  moveBase(w);
  expect(planned(w)).toMatchObject({ does: [], reasons: { T2: 'approval', T3: 'dependency' } });
});

test.each(['waits', 'has merged'])(
  'a failure on a prerequisite that was fixed meanwhile, and %s, is a clash',
  (now) => {
    const w = chain(2);
    const first = mergeable(w);
    const second = stacked(w, 'T2', first);
    const soundAt = second.facts.head;
    first.fixed().verified().published().reviewed();
    if (now === 'has merged') {
      merge(w, first);
      w.ledger.finished[0].runs = [{ ...first.change.jobs[0].agents[0], role: 'fixer' }];
    }
    expect(started(w, 'T2')).toMatchObject({ work: { kind: 'verify' }, start: second.facts.start.commit });
    const { work } = (second.verified(), started(w, 'T2'));
    second.updated().change.jobs.at(-1).work = work;
    second.facts.start = work.on.length > 0 ? { ...second.facts.start, job: second.change.jobs.at(-1).id } : undefined;
    second.verified({ pass: false });
    w.ledger.base.passed_at = w.now;
    expect(started(w, 'T2').work).toMatchObject({ kind: 'fix', failure: { clash: { soundAt } } });
  },
);

test('it is not verified twice for a prerequisite that has merged as it was', () => {
  const w = chain(2);
  const first = mergeable(w);
  stacked(w, 'T2', first);
  merge(w, first);
  expect(planned(w).does).toEqual(['update T2']);
});

test('a lease does not stack', () => {
  const w = chain(2);
  w.config.harnesses.outside = { kind: 'external', enabled: true, lineage: 'qwen' };
  mergeable(w);
  expect(claim(w, 'outside')).toHaveProperty('reason');
});
