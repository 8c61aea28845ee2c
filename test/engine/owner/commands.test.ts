import { describe, expect, test } from 'vitest';
import { watchedCommits } from '../../../src/engine/change/revert.ts';
import { jobSpec } from '../../../src/engine/dispatch/job-spec.ts';
import { evidenceInWords } from '../../../src/engine/gates/table.ts';
import { resumed } from '../../../src/engine/owner/verbs/mode.ts';
import { ledgerSchema } from '../../../src/model/ledger.ts';
import { commandLine } from '../../../src/model/remedy.ts';
import { migrated } from '../../../src/store/migrate.ts';
import { drafted, mergeable, moveBase, NOW, planned, sha, task, TIP, world } from '../../support/world.ts';
import { offered, say } from './support.ts';

function undrafted(w, ...outcomes) {
  const one = drafted(w);
  one.change.jobs = [];
  for (const outcome of outcomes) one.job({ kind: 'implement' }, outcome);
  return one;
}
const ASKS = { kind: 'blocked', reason: 'Which port?' } as const;
const FAILS = { kind: 'failed', reason: 'it crashed' } as const;
const commands = (w) => planned(w).actionItems.map(({ command }) => command);
const nextSpec = (w) => {
  const { ledger, actions } = planned(w);
  return jobSpec(w, ledger, actions.find((action) => action.kind === 'start').job);
};

describe('answer', () => {
  test('lets the agent go on with the question and the answer, and lifts no hold and no count', () => {
    const w = world();
    const one = undrafted(w, FAILS, ASKS);
    say(w, 'hold');
    expect(commands(w)).toEqual(['orchestrator answer T1 "your answer"']);
    expect(say(w, 'answer', { text: ' 8080 ' }).events).toMatchObject([{ kind: 'owner-answer', said: '8080' }]);
    expect(nextSpec(w).assignment.notes).toEqual(['In answer to "Which port?": 8080']);
    expect(w.ledger.decisions).toMatchObject([{ held: true }]);
    one.job({ kind: 'implement' }, FAILS);
    expect(planned(w).reasons).toEqual({ T1: 'attempts' });
  });

  test("to a fixer's question in the last round lets that round finish", () => {
    const w = world([], { limits: { fix_rounds: 1 } });
    const one = mergeable(w).reviewed(false);
    one.job({ kind: 'fix', sha: one.facts.head, cause: 'review', failure: { summary: '' } }, ASKS);
    say(w, 'answer', { text: '8080' });
    expect(planned(w).does).toEqual(['fix T1']);
  });

  test('is refused when it is empty, or nothing was asked', () => {
    const w = world();
    undrafted(w, ASKS);
    expect(() => say(w, 'answer', { text: ' \n\u0007' })).toThrow('The answer is empty');
    say(w, 'answer', { text: '8080' });
    expect(() => say(w, 'answer', { text: '9090' })).toThrow(/no open question.*orchestrator note T1/);
  });
});

describe('release', () => {
  test('lifts a hold, resets nothing, and says what still stops the task', () => {
    const w = world([], { budget: { per_task: { usd: 1 } } });
    const { change } = undrafted(w, FAILS);
    change.jobs[0].result.runs = [{ role: 'implementer', alias: 'drafter', lineage: 'qwen', usd: 2 }];
    say(w, 'hold');
    expect(commands(w)).toEqual(['orchestrator retry T1 --keep-hold']);
    const next = { command: 'orchestrator retry T1' };
    expect(say(w, 'release')).toMatchObject({ effect: true, message: 'lifted the hold', next });
    expect(say(w, 'release')).toMatchObject({ effect: false, message: expect.stringMatching(/^no effect/), next });
    expect(planned(w).reasons).toEqual({ T1: 'budget' });
  });

  function cancelled(w) {
    say(w, 'cancel');
    w.ledger = planned(w).ledger;
    expect(w.ledger.changes).toEqual([]);
  }

  test('takes up a cancelled change as it was, where retry starts afresh', () => {
    const w = world();
    mergeable(w);
    cancelled(w);
    expect(say(structuredClone(w), 'retry').message).toMatch(/lifted the cancel; it will start afresh/);
    say(w, 'release');
    expect(planned(w)).toMatchObject({ does: ['merge T1'], ledger: { finished: [] } });
  });

  test('takes up work that format version 1 kept, and remembers who wrote it', () => {
    const w = world();
    mergeable(w);
    cancelled(w);
    delete w.ledger.finished[0].leftover.change;
    w.ledger = ledgerSchema.parse(migrated({ ...w.ledger, version: 2 }));
    say(w, 'release');
    expect(nextSpec(w)).toMatchObject({
      job: { work: { kind: 'implement' } },
      assignment: { branch: 'orchestrator/T1' },
    });
    expect(w.ledger.changes[0].jobs[0].result.runs).toContainEqual(expect.objectContaining({ lineage: 'qwen' }));
  });
});

test('retry says what it lifted, and can leave a hold', () => {
  const w = world();
  undrafted(w, FAILS, FAILS);
  say(w, 'hold');
  expect(say(structuredClone(w), 'retry').message).toMatch(/^lifted the hold; reset 2 failed attempts;/);
  expect(say(w, 'retry', { keepHold: true }).message).toMatch(/^reset 2 failed attempts;/);
  expect(planned(w)).toMatchObject({ does: ['dispatch T1'], ledger: { decisions: [{ held: true }] } });
});

describe('overrule', () => {
  const reason = 'the caller checks';

  test('does what approve says that it cannot, and stays in the evidence', () => {
    const w = world([], { limits: { fix_rounds: 0 } });
    const { change, facts } = mergeable(w).reviewed(false);
    expect(planned(w).actionItems[0].message).toContain('orchestrator overrule T1');
    expect(say(w, 'approve')).toMatchObject({
      effect: false,
      message: expect.stringContaining('overrule T1 --reason'),
    });
    expect(() => say(w, 'overrule', { reason: ' ' })).toThrow('The reason is empty');
    expect(() => say(w, 'overrule', { reason, sha: 'abcdef0' })).toThrow('is now at');
    say(w, 'overrule', { reason, sha: facts.head });
    expect(planned(w).does).toEqual(['merge T1']);
    expect(evidenceInWords(change, facts.head, false).join()).toContain(`overruled by the owner: ${reason}`);
  });

  test('ends the fixer, and holds across an update but not across a new commit', () => {
    const w = world();
    const one = mergeable(w).reviewed(false);
    const failure = { summary: '', job: one.change.jobs.at(-1).id };
    one.job({ kind: 'fix', sha: one.facts.head, cause: 'review', failure });
    expect(say(w, 'overrule', { reason }).ending).toMatchObject([{ work: { kind: 'fix' } }]);
    one.change.jobs.pop();
    moveBase(w);
    one.updated().verified().published();
    expect(planned(w).does).toEqual(['merge T1']);
    one.updated({ foreign: true }).verified().published();
    expect(planned(w).does).toEqual(['review T1']);
  });

  test('stands in for no other gate', () => {
    const w = world([], { merge: { auto: false } });
    const one = drafted(w).verified({ pass: false });
    expect(() => say(w, 'overrule', { reason })).toThrow('never checks, CI or hardware');
    one.verified().published().reviewed(false);
    expect(say(w, 'overrule', { reason }).next.command).toBe('orchestrator approve T1 --sha 5431206');
  });
});

describe('stop and note', () => {
  test("stop ends one task's jobs, also if the command died, and nothing of it runs until release", () => {
    const w = world(['T1', 'T2']);
    const one = undrafted(w, undefined);
    expect(say(w, 'stop').ending).toHaveLength(1);
    expect(planned(w).does.toSorted()).toEqual(['dispatch T2', 'end-job T1']);
    one.change.jobs = [];
    say(w, 'stop', { task: 'T2' });
    expect(planned(w).does).toEqual([]);
    expect(commands(w)).toEqual(['orchestrator release T1', 'orchestrator release T2']);
    say(w, 'release');
    expect(planned(w).does).toEqual(['dispatch T1']);
  });

  test('a note ends an agent only with --now, and never the checks', () => {
    const w = world();
    const one = undrafted(w, undefined);
    expect(say(w, 'note', { note: 'a' }).ending).toBeUndefined();
    expect(say(w, 'note', { note: 'b', now: true }).ending).toHaveLength(1);
    one.change.jobs = [];
    one.job({ kind: 'verify', sha: one.facts.head, key: '' });
    expect(say(w, 'note', { note: 'c', now: true }).ending).toBeUndefined();
  });

  test('notes stay in the evidence of the merge', () => {
    const w = world();
    const { change, facts } = mergeable(w);
    say(w, 'note', { note: 'Keep the flag' });
    change.merged = { head: facts.head, at: NOW };
    expect(planned(w).ledger.finished[0].evidence).toContain('the owner said: Keep the flag');
  });
});

describe('take and hand-back', () => {
  test('a taken task does not merge, whatever else is lifted', () => {
    const w = world();
    mergeable(w);
    expect(say(w, 'take').folder.worktree).toBe('/repo.worktrees/T1');
    for (const verb of ['release', 'retry']) expect(say(w, verb).next.command).toBe('orchestrator hand-back T1');
    expect(planned(w).does).toEqual([]);
  });

  test('what is handed back is past its question and its failed attempts, and meets no implementer', () => {
    const w = world();
    const one = undrafted(w, FAILS, FAILS, ASKS);
    say(w, 'hand-back');
    expect(planned(w).does).toEqual(['hand-back T1']);
    one.job({ kind: 'hand-back' }, { kind: 'done', head: one.facts.head, base: TIP, summary: '' });
    expect(planned(w).does).toEqual(['verify T1']);
  });

  test('a hand-back that fails goes to the owner, not to an agent', () => {
    const w = world();
    const one = undrafted(w);
    say(w, 'hand-back');
    one.job({ kind: 'hand-back' }, FAILS);
    expect(planned(w)).toMatchObject({ does: [], actionItems: [{ command: 'orchestrator hand-back T1' }] });
    say(w, 'retry');
    expect(planned(w).does).toEqual(['dispatch T1']);
  });

  test('a folder that an agent is editing cannot be handed back', () => {
    const w = world();
    undrafted(w, undefined);
    expect(() => say(w, 'hand-back')).toThrow('orchestrator take T1');
  });
});

describe('revert', () => {
  function merged() {
    const w = world([
      task('T1', { status: 'done' }),
      task('T2', { status: 'done', dependsOn: ['T1'] }),
      task('T3', { status: 'done', dependsOn: ['T2'] }),
      task('T4', { dependsOn: ['T1'] }),
    ]);
    w.ledger.finished.push({
      task: 'T1',
      title: 'Title of T1',
      end: 'merged',
      at: 0,
      commit: sha('T1'),
      evidence: [],
      runs: [],
    });
    return w;
  }

  test('names what was built on the task, and lets nothing more be', () => {
    const w = merged();
    expect(offered(w)).toEqual(['revert']);
    expect(say(w, 'revert').message).toMatch(/depend on it, and stay: T2, T3$/);
    expect(planned(w)).toMatchObject({ does: ['revert revert-T1'], reasons: { T4: 'dependency' } });
    expect(() => say(w, 'revert')).toThrow('already being reverted');
    expect(() => say(w, 'revert', { task: 'T4' })).toThrow('was not merged');
  });

  test.each(['release', 'retry'])('leaves the task waiting, however reworded, until %s, with the reason', (verb) => {
    const w = merged();
    say(w, 'revert', { reason: 'it breaks logins' });
    w.ledger.changes[0].merged = { head: sha('revert'), at: NOW };
    Object.assign(w.roadmap.tasks[0], { status: 'open', title: 'Reworded' });
    w.ledger = planned(w).ledger;
    expect(planned(w)).toMatchObject({ does: [], actionItems: [{ task: 'T1', command: 'orchestrator release T1' }] });
    say(w, verb);
    expect(nextSpec(w).assignment.notes.join()).toContain('reverted it: it breaks logins');
  });

  test.each([
    ['a command', { file: '', tracker: 'command' }, 'its tracker'],
    ['the issues', { file: '', tracker: 'issues', issue: 1 }, 'its tracker'],
    ['a Done heading', {}, 'ROADMAP.md'],
  ])('leaves the task undone while %s says that it is done, until it has been reopened', (_, source, place) => {
    const w = merged();
    const [listed] = w.roadmap.tasks;
    Object.assign(listed, source);
    say(w, 'revert');
    w.ledger.changes[0].merged = { head: sha('revert'), at: NOW };
    const waiting = { does: [], reasons: { T1: 'reopened', T4: 'dependency' }, states: { T1: 'blocked' } };
    expect(planned(w)).toMatchObject(waiting);
    w.ledger = planned(w).ledger;
    expect(planned(w)).toMatchObject(waiting);
    expect(planned(w).actionItems[0].message).toContain(`reopen it in ${place}`);
    expect(say(w, 'release').next.detail).toMatch(/still lists it as done/);
    expect(planned(w).does).toEqual([]);

    listed.status = 'open';
    expect(planned(w).does).toEqual(['dispatch T1']);
    say(w, 'stop');
    w.ledger = planned(w).ledger;
    // Done by hand, this time.
    listed.status = 'done';
    expect(planned(w).does).toEqual(['dispatch T4']);
  });

  test("by hand is followed too, where a tracker's task has no mark to show it", () => {
    const w = merged();
    expect(watchedCommits(w.roadmap, w.ledger)).toEqual([]);
    Object.assign(w.roadmap.tasks[0], { file: '', tracker: 'command' });
    const reverted = watchedCommits(w.roadmap, w.ledger);
    expect(reverted).toEqual([sha('T1')]);
    const after = planned({ ...w, git: { ...w.git, reverted: new Map([[sha('T1'), true]]) } });
    expect(after).toMatchObject({ does: [], reasons: { T1: 'reopened', T4: 'dependency' } });
    expect(watchedCommits(w.roadmap, after.ledger)).toEqual([sha('T1')]);
    const putBack = new Map([[sha('T1'), false]]);
    after.ledger.decisions[0].held = true;
    const back = planned({ ...w, ledger: after.ledger, git: { ...w.git, reverted: putBack } });
    expect(back.does).toEqual(['dispatch T4']);
    expect(back.ledger.decisions).toEqual([{ task: 'T1', held: true, notes: [expect.any(String)] }]);
  });

  test('by hand closes our own once the task is open, unless that is what the base shows before the forge does', () => {
    const w = merged();
    say(w, 'revert', { reason: 'it breaks logins' });
    const [change] = w.ledger.changes;
    expect(watchedCommits(w.roadmap, w.ledger)).toEqual([]);
    w.roadmap.tasks[0].status = 'open';
    expect(watchedCommits(w.roadmap, w.ledger)).toEqual([sha('T1')]);
    w.git.reverted = new Map([[sha('T1'), true]]);
    const { ledger } = planned(w);
    expect([ledger.changes, ledger.finished[0].reverted.reason]).toEqual([[], 'it breaks logins']);

    change.merging = sha('revert');
    w.git.branches.set(change.branch, { head: sha('revert'), remoteAhead: false, containsTip: false, rewound: false });
    w.forge = { unknown: 'it does not answer', needsOwner: false };
    expect(planned(w).ledger.finished[0].reverted).toBeUndefined();
  });
});

test('the commands on offer are those that would have an effect', () => {
  const w = world(['T1']);
  expect(offered(w)).toEqual(['note', 'hold', 'stop', 'take', 'cancel']);
  const one = drafted(w)
    .verified({ files: ['LICENSE'] })
    .reviewed();
  expect(offered(w)).toEqual(['approve', 'hand-back', 'revise', 'note', 'hold', 'stop', 'take', 'cancel']);
  one.verified().published().reviewed(false);
  expect(offered(w)[0]).toBe('overrule');
  say(w, 'cancel');
  expect(offered(w)).toEqual(['release', 'retry', 'note']);
});

test('with no fixer allowed, a BLOCK asks for take, since retry would leave it as it is', () => {
  const w = world([], { limits: { fix_rounds: 0 } });
  mergeable(w).reviewed(false);
  expect(commands(w)).toEqual(['orchestrator take T1']);
  expect(say(w, 'retry')).toMatchObject({ effect: false, next: { command: 'orchestrator take T1' } });
});

test('a command that cannot free a task points to what the task waits for', () => {
  const w = world(['T0', task('T1', { dependsOn: ['T0'] })]);
  for (const verb of ['release', 'retry']) expect(say(w, verb).message).toMatch(/^no effect.*orchestrator why T1$/);
});

test('approve says what it has allowed', () => {
  const w = world();
  drafted(w)
    .verified({ files: ['LICENSE'] })
    .reviewed();
  expect(say(w, 'approve').message).toMatch(
    /^approved \w{7}, which edits protected LICENSE\. It was signed off by second:/,
  );
});

test('each halt has a command that lifts it alone', () => {
  const w = world(['T1']);
  const login = { action: 'job', cause: 'login', detail: 'expired', at: NOW, until: NOW + 1, count: 1 } as const;
  w.ledger.contamination = { task: 'T1', job: 'job', detail: 'strayed' };
  expect(commands(w)).toEqual(['orchestrator resume']);
  w.ledger.mode = 'paused';
  w.ledger.troubles = ['harness:drafter', 'hardware'].map((subject) => ({ ...login, subject }));
  expect(commands(w)).toEqual([
    'orchestrator resume --only contamination',
    'orchestrator resume --only pause',
    'orchestrator harness test drafter',
    'orchestrator resume --only hardware',
  ]);
  expect(resumed(w.ledger, 'hardware')).toMatchObject({
    mode: 'paused',
    contamination: { task: 'T1' },
    troubles: [{ subject: 'harness:drafter' }],
  });
});

test('an id that looks like a flag comes after the flags', () => {
  expect(commandLine({ verb: 'overrule', task: '-x' })).toBe('orchestrator overrule --reason "why" -- -x');
});
