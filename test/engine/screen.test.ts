import { expect, test } from 'vitest';
import { decide } from '../../src/engine/owner/commands.ts';
import { recordResult } from '../../src/engine/settle/record-result.ts';
import type { Flag } from '../../src/model/screen.ts';
import { drafted, moveBase, mergeable, planned, sha, type TestWorld, world } from '../support/world.ts';

const KEY: Flag = { kind: 'secret', id: 'key', what: 'the value of API_KEY', path: '.env.example', line: 3 };
const BIG: Flag = { kind: 'big-file', id: 'big', what: '9.0 MB', path: 'demo.mp4' };

function startedWork(w: TestWorld) {
  return planned(w).actions.flatMap((action) => (action.kind === 'start' ? action.job : []));
}

function approve(w: TestWorld) {
  w.ledger = decide(w, { verb: 'approve', task: 'T1' }).ledger;
}

/** The fixer that the plan starts, ending with nothing changed. */
function leftStanding(w: TestWorld, t1: ReturnType<typeof drafted>) {
  t1.job(startedWork(w)[0].work, { kind: 'unchanged', summary: '' });
}

test.each([true, false])('a flag goes to a fixer alone before anything else, where the checks pass: %s', (pass) => {
  const w = world();
  drafted(w).verified({ pass, screened: [KEY] });
  expect(planned(w).actions).toHaveLength(1);
  expect(startedWork(w)).toMatchObject([
    {
      work: { cause: 'screen', failure: { summary: 'the value of API_KEY is in .env.example:3' } },
      agents: [{ role: 'fixer' }],
    },
  ]);
});

test('evidence that has not been screened lets nothing be pushed', () => {
  const w = world();
  drafted(w).verified({ screened: undefined });
  expect(planned(w).does).toEqual(['verify T1']);
});

test('what a fixer leaves standing is held, until the owner allows that very thing', () => {
  const w = world();
  const t1 = drafted(w).verified({ screened: [BIG] });
  leftStanding(w, t1);
  expect(planned(w)).toMatchObject({ does: [], actionItems: [{ command: 'orchestrator approve T1 --sha 5431206' }] });
  approve(w);
  expect(planned(w).does).toEqual(['publish T1']);
  const { waived } = w.ledger.changes[0];

  w.ledger.changes = [t1.fixed().verified({ screened: [BIG, KEY] }).change];
  t1.change.waived = waived;
  expect(startedWork(w)).toMatchObject([{ work: { failure: { flags: [KEY] } } }]);
});

test('an approval that was given before the screen had spoken allows nothing', () => {
  const w = world([], { limits: { fix_rounds: 0 } });
  const t1 = drafted(w).verified({ screened: [KEY] });
  t1.change.approved.push(t1.facts.head);
  expect(planned(w)).toMatchObject({ does: [], reasons: { T1: 'screen' } });
});

test("lifting the screen's hold does not approve a protected edit", () => {
  const w = world([], { limits: { fix_rounds: 0 } });
  const change = drafted(w).verified({ screened: [BIG], files: ['LICENSE'] });
  approve(w);
  expect(planned(w).does).toEqual(['review T1']);
  w.ledger.changes[0].jobs = change.reviewed().change.jobs;
  expect(planned(w)).toMatchObject({ does: [], reasons: { T1: 'protected' } });
});

test('a secret that is on the remote is to be rotated, and is then taken out', () => {
  const w = world();
  drafted(w).verified({ screened: [{ ...KEY, pushed: true }] });
  expect(planned(w)).toMatchObject({ does: [], actionItems: [{ message: expect.stringContaining('Rotate it') }] });
  approve(w);
  expect(startedWork(w)).toMatchObject([{ work: { cause: 'screen' } }]);
});

test('one that only a pushed commit still has needs no fixer', () => {
  const w = world();
  drafted(w).verified({ screened: [{ ...KEY, pushed: true, commit: sha('earlier') }] });
  expect(planned(w).reasons).toEqual({ T1: 'screen' });
  approve(w);
  expect(planned(w).does).toEqual(['publish T1']);
});

test('names that collide once the base is merged in are a clash', () => {
  const w = world();
  const t1 = mergeable(w);
  const soundAt = t1.facts.head;
  moveBase(w);
  t1.updated().verified({ screened: [{ kind: 'case', id: 'case', path: 'toast.js', what: 'Toast.js' }] });
  expect(startedWork(w)).toMatchObject([{ work: { cause: 'screen', failure: { clash: { soundAt } } } }]);
});

test("push protection's refusal goes to a fixer, and to the owner if that leaves it in", () => {
  const w = world();
  const t1 = drafted(w).verified();
  const message = 'it found a token in a.js:1';
  const publish = { kind: 'publish', task: 'T1', sha: t1.facts.head } as const;
  recordResult(w.ledger, publish, { kind: 'failed', message, denied: true, secret: true }, w);
  expect(startedWork(w)).toMatchObject([{ work: { cause: 'screen', failure: { summary: message } } }]);
  leftStanding(w, t1);
  expect(planned(w).actionItems).toMatchObject([
    { message: expect.stringContaining(message), command: 'orchestrator retry T1' },
  ]);
  w.ledger = decide(w, { verb: 'retry', task: 'T1' }).ledger;
  expect(planned(w).does).not.toContain('fix T1');
  expect(planned(w).actionItems).toEqual([]);
});

test('an approval allows no flag that was not shown', () => {
  const w = world();
  const flags = Array.from({ length: 11 }, (_, index) => ({ ...KEY, id: `key ${index}`, path: `key-${index}.txt` }));
  leftStanding(w, drafted(w).verified({ screened: flags }));
  approve(w);
  expect(planned(w).waits).toMatchObject([
    { reason: 'screen', detail: expect.stringMatching(/screen: [^;]*key-10.txt:3\./) },
  ]);
});
