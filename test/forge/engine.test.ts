import { expect, test } from 'vitest';
import { recordResult } from '../../src/engine/settle/record-result.ts';
import { decide } from '../../src/engine/owner/commands.ts';
import type { Pull } from '../../src/model/forge.ts';
import { HOUR } from '../../src/model/time.ts';
import { ci, mergeable, moveBase, planned, pull, sha, task, world } from '../support/world.ts';

/** A change on a hosted forge that would merge, but for `changes` to its pull request. */
function hosted(changes: Partial<Pull> = {}, config = {}) {
  const w = world([], config, { hosted: true });
  const change = mergeable(w);
  Object.assign(change.pull!, changes);
  return { w, change };
}

const red = (attempt?: string) => ({ ci: ci('fail', { checks: ['test'], attempt }) });

test.for<[string, Partial<Pull>, string[], string?]>([
  ['it is green', {}, ['merge T1']],
  ['no check has run', { ci: ci('silent') }, ['watch'], 'ci'],
  ['a check is running', { ci: ci('pending') }, ['watch'], 'ci'],
  ['the forge has not worked out whether it merges', { mergeable: 'unknown' }, ['watch'], 'ci'],
  ['the forge still shows an older head', { head: sha('older') }, ['watch'], 'ci'],
  ["it is in the forge's merge queue", { inMergeQueue: true }, ['watch'], 'ci'],
  ['it is a draft', { draft: true }, [], 'draft'],
  ['it needs an approval', { awaitsHuman: true }, [], 'human-review'],
  ['it was closed', { state: 'closed' }, [], 'closed'],
])('when %s', ([, changes, does, reason]) => {
  const result = planned(hosted(changes).w);
  expect(result.does).toEqual(does);
  expect(result.reasons.T1).toBe(reason);
});

test.for<[Partial<Pull>, RegExp]>([
  [{ ci: ci('silent') }, /set ci: none/],
  [{ ci: ci('pending', { checks: ['e2e'] }) }, /waiting for CI: e2e/],
  [{ inMergeQueue: true }, /merge queue/],
  [{ state: 'closed', elsewhere: 'master' }, /targets master, but the base is main/],
])('a wait on %j becomes an action item, and never a merge', ([changes, message]) => {
  const { w, change } = hosted(changes);
  change.change.queued_at = w.now;
  w.now += 4 * HOUR;
  const result = planned(w);
  expect(result.does).toEqual([]);
  expect(result.actionItems).toMatchObject([{ task: 'T1', message: expect.stringMatching(message) }]);
});

test('a failure is rerun once, and only its second failure is given to a fixer', () => {
  const { w, change } = hosted(red('first'));
  const first = planned(w);
  expect(first.actions).toContainEqual({ kind: 'rerun', task: 'T1', sha: change.facts.head, attempt: 'first' });
  w.ledger = first.ledger;
  recordResult(
    w.ledger,
    first.actions.find(({ kind }) => kind === 'rerun')!,
    { kind: 'ok' },
    w,
  );
  expect(planned(w).does).toEqual(['watch']);
  Object.assign(change.pull!, red('second'));
  expect(planned(w).json.fixers).toMatchObject([{ task: 'T1', kind: 'ci' }]);
});

test('a failure that cannot be rerun goes straight to a fixer, until the rounds are spent', () => {
  expect(planned(hosted(red()).w).json.fixers).toHaveLength(1);
  const { w, change } = hosted(red(), { limits: { fix_rounds: 1 } });
  Object.assign(change.fixed().verified().reviewed().published().pull!, red());
  expect(planned(w)).toMatchObject({ does: [], reasons: { T1: 'fix-rounds' } });
});

test('a red base costs its changes no fixer and no rerun, and gets one repair', () => {
  const { w } = hosted(red('first'));
  w.forge.base.ci = ci('fail', { checks: ['test'] });
  const result = planned(w);
  expect(result.reasons.T1).toBe('base-red');
  expect(result.does).toEqual([expect.stringMatching(/^dispatch repair-/)]);
});

test('a conflicting pull request with no checks is updated, not awaited', () => {
  const { w } = hosted({ mergeable: 'conflict', ci: ci('silent') });
  moveBase(w);
  expect(planned(w).does).toEqual(['update T1']);
});

test('a wait for a person names them, and leads to the pull request', () => {
  const { w, change } = hosted({ awaitsHuman: true, objectors: ['writer'] });
  change.change.url = 'https://forge.example/pulls/1';
  expect(planned(w).actionItems).toMatchObject([
    { message: expect.stringContaining('from writer'), command: 'git web--browse https://forge.example/pulls/1' },
  ]);
});

test("a person's push after sign-off is taken in, and not merged on the old evidence", () => {
  const { w, change } = hosted({ head: sha('theirs') });
  Object.assign(change.facts, { remote: sha('theirs'), remoteAhead: true });
  expect(planned(w).does).toEqual(['update T1']);
  change.updated({ foreign: true }).verified().published();
  expect(planned(w).does).toEqual(['review T1']);
});

test.for([true, false])('a merge that the tick never heard of is found (number recorded: %s)', (recorded) => {
  const { w, change } = hosted({ state: 'merged', mergeCommit: sha('new tip') });
  if (!recorded) change.change.pr = undefined;
  moveBase(w);
  change.task.status = 'done';
  expect(planned(w)).toMatchObject({
    does: [],
    ledger: { changes: [], finished: [{ end: 'merged', commit: sha('new tip') }] },
  });
});

test("a number from another forge does not make someone else's pull request ours", () => {
  const { w } = hosted({ branch: 'theirs', state: 'merged', mergeCommit: sha('other') });
  w.now += HOUR;
  const result = planned(w);
  expect(result.ledger.finished).toEqual([]);
  expect(result.does).toEqual(['publish T1']);
});

test('a pull request that names a task holds it back, unless it comes from a fork', () => {
  const w = world(['T1', 'T10', task('T2')], { caps: { implementers: 3 } }, { hosted: true });
  w.forge.pulls = [pull(7, { branch: 'me/t1-quick' }), pull(8, { title: 'T2', fork: true, labels: ['orchestrator'] })];
  expect(planned(w)).toMatchObject({ does: ['dispatch T10', 'dispatch T2'], reasons: { T1: 'existing-pr' } });

  w.ledger = decide(w, { verb: 'adopt', pr: 7, lineage: 'openai' }).ledger;
  expect(w.ledger.changes).toMatchObject([
    { task: 'T1', pr: 7, adopted: { branch: 'me/t1-quick', lineage: 'openai' } },
  ]);
  expect(planned(w).does).not.toContain('dispatch T1');
  expect(() => decide(w, { verb: 'adopt', pr: 8 })).toThrow(/fork/);
});

test("statuses follow a pull request onto each commit that the forge's queue builds for it, once", () => {
  const { w, change } = hosted({ inMergeQueue: true });
  const shown = () => {
    const { ledger, actions } = planned(w);
    const action = actions.find((one) => one.kind === 'statuses');
    w.ledger = ledger;
    if (action) recordResult(ledger, action, { kind: 'ok' }, w);
    return action;
  };
  for (const queueCommit of [sha('group'), sha('rebuilt')]) {
    Object.assign(change.pull!, { queueCommit });
    const description = expect.stringContaining(`At ${change.facts.head!.slice(0, 7)}: `);
    expect(shown()).toMatchObject({
      sha: queueCommit,
      statuses: [{ name: 'verify', description }, { name: 'review' }],
    });
    expect(shown()).toBeUndefined();
  }
});

test('a rerun that the forge will never take is not asked for again, and the failure stands', () => {
  const { w } = hosted(red('old'));
  const { ledger, actions } = planned(w);
  w.ledger = ledger;
  recordResult(
    ledger,
    actions.find(({ kind }) => kind === 'rerun')!,
    { kind: 'no-rerun' },
    w,
  );
  expect(planned(w).json.fixers).toMatchObject([{ task: 'T1', kind: 'ci' }]);
});
