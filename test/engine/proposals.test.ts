import { expect, test } from 'vitest';
import { answerProposal } from '../../src/engine/proposals/answer.ts';
import { openProposals } from '../../src/engine/proposals/collect.ts';
import { followUpsIn } from '../../src/model/proposal.ts';
import { addJob, drafted, NOW, planned, task, type TestWorld, world } from '../support/world.ts';

test.each([
  ['FOLLOW-UP: Cache it\nRESULT: done', ['Cache it']],
  ['- **FOLLOW-UP:** Cache `it`\r\n1. Follow up: Log it\r\n`FOLLOW-UP: Test it`', ['Cache `it`', 'Log it', 'Test it']],
  ['**Follow-ups:**\n\n- Cache it\n- Log it\n\nI ran:\n- the tests', ['Cache it', 'Log it']],
  ['    FOLLOW-UP: <title>\nFOLLOW-UP: None.\nI left a FOLLOW-UP: note', []],
])('the follow-ups in %j', (reply, titles) => expect(followUpsIn(reply).map(({ title }) => title)).toEqual(titles));

/** A job of T1 ends, and has noted these. */
function noting(w: TestWorld, ...titles: string[]) {
  const change = w.ledger.changes[0] ?? drafted(w).change;
  const job = addJob(w, change.jobs, { kind: 'implement' });
  const followUps = titles.map((title) => ({ title }));
  const result = { outcome: { kind: 'blocked' as const, reason: 'Which?' }, ended_at: NOW, runs: [], followUps };
  w.jobs.set(job.id, { state: 'finished', result });
  w.ledger = planned(w).ledger;
  return w;
}

const open = (w: TestWorld) => openProposals(w.ledger).map(({ n, title }) => `${n} ${title}`);

test('each is proposed once, also from a job that did not finish, and none runs', () => {
  const w = noting(world([task('T1', { title: 'Paint it' })]), 'Cache it', 'cache it.', 'Paint it');
  expect([open(w), planned(w).does]).toEqual([['1 Cache it'], []]);
  w.ledger = answerProposal(w, { verb: 'dismiss', n: 1 }).ledger;
  expect(open(noting(w, 'Cache it', 'Log it'))).toEqual(['2 Log it']);
});

test('accepting opens one change that needs no agent, and giving that up proposes it again', () => {
  const w = noting(world(), 'Cache it');
  w.ledger = answerProposal(w, { verb: 'accept', n: 1, title: 'Cache all' }).ledger;
  expect(answerProposal(w, { verb: 'accept', n: 1 }).effect).toBe(false);
  expect(planned(w).ledger.changes[1]).toMatchObject({
    adds: { id: 'F1', title: 'Cache all', after: 'T1' },
    jobs: [{ work: { kind: 'add-task' }, agents: [] }],
  });
  expect(open(w)).toEqual([]);
  w.ledger.decisions.push({ task: 'add-F1', cancelled: true, notes: [] });
  w.ledger = planned(w).ledger;
  expect(open(w)).toEqual(['1 Cache it']);
});

test("an issue's follow-up becomes an issue, unless an accept that was killed has opened it", () => {
  const config = { roadmap: ['ROADMAP.md', { issues: 'go' }] };
  const w = noting(world([task('T1', { tracker: 'issues', file: '' })], config), 'Cache it');
  expect(answerProposal(w, { verb: 'accept', n: 1 }).issue).toMatchObject({ title: 'Cache it' });
  w.roadmap.tasks.push(task('#7', { title: 'Cache it' }));
  const again = answerProposal(w, { verb: 'accept', n: 1 });
  expect([again.issue, again.message]).toEqual([undefined, expect.stringContaining('as #7')]);
});

test('an unknown number and a tracker that takes no new tasks are refused', () => {
  const w = noting(world([], { roadmap: [{ command: ['tasks'] }] }), 'Cache it');
  expect(() => answerProposal(w, { verb: 'accept', n: 2 })).toThrow('no proposal 2');
  expect(() => answerProposal(w, { verb: 'accept', n: 1 })).toThrow('dismiss 1');
});
