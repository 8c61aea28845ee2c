import { expect, test } from 'vitest';
import { drafted, mergeable, moveBase, planned, sha, task, world } from '../support/world.ts';

const HARDWARE = { hardware: { command: './gpu-test.sh' } };

test("the orchestrator's own update keeps the review, but never the checks", () => {
  const w = world();
  const change = mergeable(w);
  moveBase(w);
  expect(planned(w).does).toEqual(['update T1']);
  change.updated();
  expect(planned(w).does).toEqual(['verify T1', 'publish T1']);
  change.published().verified();
  expect(planned(w).does).toEqual(['merge T1']);
});

test('a push after the sign-off is taken in, verified and reviewed', () => {
  const w = world();
  const change = mergeable(w);
  Object.assign(change.facts, { remote: sha('pushed'), remoteAhead: true });
  expect(planned(w).actions).toMatchObject([{ job: { work: { kind: 'update', onto: sha('pushed'), foreign: true } } }]);
  change.updated({ foreign: true });
  expect(planned(w).does).toEqual(['verify T1']);
  change.verified().published();
  expect(planned(w).does).toEqual(['review T1']);
});

test.each([
  ['review', (change) => ({ kind: 'review', sha: change.facts.head, key: 'T1' })],
  ['hardware', (change) => ({ kind: 'hardware', sha: change.facts.head, key: '' })],
])('a push during the %s job cancels that job', (_, work) => {
  const w = world([], HARDWARE);
  const change = drafted(w).verified().published();
  change.job(work(change));
  Object.assign(change.facts, { remote: sha('pushed'), remoteAhead: true });
  expect(planned(w).does[0]).toBe('end-job T1');
});

test('a commit made in the worktree has no evidence', () => {
  const w = world();
  mergeable(w).facts.head = sha('by hand');
  expect(planned(w).does).toEqual(['verify T1']);
});

test('a task whose text changes is verified and reviewed again', () => {
  const w = world();
  const change = mergeable(w);
  change.task.fingerprint = 'reworded';
  expect(planned(w).does).toEqual(['verify T1']);
  change.verified();
  expect(planned(w).does).toEqual(['review T1']);
});

test('changed checks are run before the merge', () => {
  const w = world();
  mergeable(w);
  w.config.checks.push('npm run lint');
  expect(planned(w).does).toEqual(['verify T1']);
});

test('a hardware pass does not carry over an update', () => {
  const w = world([], HARDWARE);
  const change = mergeable(w).measured();
  expect(planned(w).does).toEqual(['merge T1']);
  moveBase(w);
  change.updated().verified().published();
  expect(planned(w).json.hw_dispatch).toBe(1);
});

test('an update does not wash off a BLOCK', () => {
  const w = world();
  drafted(w).verified().published().reviewed(false).updated();
  expect(planned(w).json.fixers).toEqual([{ task: 'T1', pr: 1, kind: 'review' }]);
});

test('a change whose task is not marked gets its mark before it goes on', () => {
  const w = world();
  drafted(w).verified({ marked: false });
  expect(planned(w).does).toEqual(['update T1']);
});

test.each([
  ['a (docs) task of documents alone', { docs: true }, ['docs/a.md'], {}, 'merge'],
  ['a (docs) task that edits code', { docs: true }, ['docs/a.md', 'src/a.js'], {}, 'review'],
  ['a (docs) task that edits requirements.txt', { docs: true }, ['docs/requirements.txt'], {}, 'review'],
  ['a (docs) task that edits agent instructions', { docs: true }, ['CLAUDE.md'], { protected: [] }, 'review'],
  ['an ordinary task of documents alone', {}, ['README.md'], {}, 'review'],
  ['a (docs) task with review.always', { docs: true }, ['README.md'], { review: { always: true } }, 'review'],
  ['a (hardware) task', { hardware: true }, ['src/a.js'], HARDWARE, 'hardware'],
  [
    'a (hardware) task with review.always',
    { hardware: true },
    ['src/a.js'],
    { ...HARDWARE, review: { always: true } },
    'review',
  ],
])('%s', (_, tags, files, config, next) => {
  const w = world([task('T1', tags)], config);
  drafted(w).verified({ files }).published();
  expect(planned(w).does).toEqual([`${next} T1`]);
});

test('a fix needs its sign-off even where review is skipped', () => {
  const w = world([task('T1', { docs: true })]);
  drafted(w)
    .verified({ pass: false })
    .fixed()
    .verified({ files: ['README.md'] });
  expect(planned(w).does).toEqual(['review T1']);
});
