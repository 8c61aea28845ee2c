import { expect, test } from 'vitest';
import { decide } from '../../src/engine/owner/commands.ts';
import { drafted, mergeable, moveBase, planned, world } from '../support/world.ts';
import { say } from './owner/support.ts';

test.each([
  { files: ['.orchestrator/config.yaml'] },
  { files: ['.github/workflows/ci.yml'] },
  { files: ['LICENSE'] },
  { files: ['vendor/lib/Licence.md'] },
  { files: ['packages/a/AGENTS.md'] },
  { files: ['.claude/settings.json'] },
  { deletedTests: ['test/a.test.js'] },
  { submodules: ['vendor/lib'] },
  { skips: ['test/a.test.js'] },
])('%j is held before any push', (diff) => {
  const w = world();
  drafted(w).verified(diff).explained().reviewed();
  expect(planned(w)).toMatchObject({
    does: [],
    reasons: { T1: 'protected' },
    actionItems: [{ command: 'orchestrator approve T1 --sha 5431206' }],
  });
  say(w, 'approve');
  expect(planned(w).does).toEqual(['publish T1']);
});

test('code that is merely named like a licence is not held', () => {
  const w = world();
  drafted(w).verified({ files: ['src/license.js', 'src/notice.ts'] });
  expect(planned(w).does).toEqual(['publish T1']);
});

test("an approval survives the orchestrator's update, but not a fix", () => {
  const w = world();
  const held = { files: ['LICENSE'] };
  const change = drafted(w).verified(held);
  say(w, 'approve');
  moveBase(w);
  change.published().reviewed().updated().verified(held).published();
  expect(planned(w).does).toEqual(['merge T1']);
  change.fixed().verified(held).reviewed();
  expect(planned(w).reasons).toEqual({ T1: 'protected' });
});

test('approving a commit that is no longer the head is refused', () => {
  const w = world();
  drafted(w).verified({ files: ['LICENSE'] });
  expect(() => say(w, 'approve', { sha: 'abcdef0' })).toThrow(/is now at/);
});

test('with merge.auto off, each merge waits for approve, which skips no gate', () => {
  const w = world([], { merge: { auto: false } });
  const change = drafted(w).verified().published();
  expect(planned(w).does).toEqual(['review T1']);
  change.reviewed();
  expect(planned(w)).toMatchObject({ does: [], reasons: { T1: 'approval' } });
  say(w, 'approve');
  expect(planned(w).does).toEqual(['merge T1']);
  change.reviewed(false);
  expect(planned(w).does).toEqual(['fix T1']);
});

test('hold keeps a change unmerged until release, and lets the others pass', () => {
  const w = world();
  mergeable(w);
  mergeable(w, 'T2');
  say(w, 'hold');
  expect(planned(w)).toMatchObject({ does: ['merge T2'], reasons: { T1: 'held' } });
  say(w, 'release');
  expect(planned(w).does).toEqual(['merge T1']);
});

test('cancel ends its jobs, then keeps its work', () => {
  const w = world();
  const change = drafted(w).job({ kind: 'implement' });
  say(w, 'cancel');
  expect(planned(w)).toMatchObject({ does: ['end-job T1'], states: { T1: 'skipped' } });
  change.change.jobs.pop();
  expect(planned(w)).toMatchObject({
    does: [],
    ledger: { finished: [{ end: 'dropped', leftover: { branch: 'orchestrator/T1' } }] },
  });
});

test('a command on an unknown task suggests the near one', () => {
  expect(() => decide(world(['DUR-4']), { verb: 'hold', task: 'DUR4' })).toThrow('Did you mean "DUR-4"?');
});
