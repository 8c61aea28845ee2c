import { expect, test } from 'vitest';
import { ownRange } from '../../src/engine/explain/reading.ts';
import { stackInWords, stackViews, withStacksFolded } from '../../src/engine/explain/stacks.ts';
import { plan } from '../../src/engine/plan.ts';
import { approvalLine } from '../../src/model/remedy.ts';
import { drafted, mergeable, sha, task, type TestWorld, TIP, world } from '../support/world.ts';
import { say } from './owner/support.ts';

const viewOf = (w: TestWorld) => ({ world: w, plan: plan(w) });
const approving = () => world([], { merge: { auto: false } });

/** A reviewed change that comes `after` some tasks, and has all of `under` in its start. */
function stacked(w: TestWorld, id: string, after: string[], under = after, diff = {}) {
  w.roadmap.tasks.push(task(id, { dependsOn: after }));
  const one = drafted(w, id);
  const [job] = one.change.jobs;
  job.work = { kind: 'implement', on: under.map((other) => ({ task: other, from: TIP, head: sha(`${other} head`) })) };
  one.facts.start = { commit: sha(`${id} start`), base: TIP, job: job.id };
  one.verified(diff).reviewed();
  for (const later of one.change.jobs.slice(1)) later.start = one.facts.start.commit;
  return one;
}

function chain(diff = {}) {
  const w = approving();
  mergeable(w);
  return { w, second: stacked(w, 'T2', ['T1'], ['T1'], diff), third: stacked(w, 'T3', ['T2'], ['T1', 'T2']) };
}

test('a stack is told from its bottom, whatever the order of the ledger, with one command for its approvals', () => {
  const { w } = chain();
  w.ledger.changes.reverse();
  const command = 'orchestrator approve T1 T2 T3 --sha 5431206,5432206,5433206';
  expect(stackViews(viewOf(w))).toEqual([
    {
      command,
      changes: [
        { task: 'T1', on: [], at_risk: ['T2', 'T3'], to_approve: sha('T1 head') },
        { task: 'T2', on: ['T1'], at_risk: ['T3'], to_approve: sha('T2 head') },
        { task: 'T3', on: ['T2'], at_risk: [], to_approve: sha('T3 head') },
      ],
    },
  ]);
  expect(withStacksFolded(viewOf(w)).map((item) => item.command)).toEqual([command]);
  say(w, 'approve', { task: 'T2' });
  expect(stackViews(viewOf(w))[0].command).toBe('orchestrator approve T1 T3 --sha 5431206,5433206');
});

test('a protected edit in a stack keeps the action item that names it', () => {
  const items = withStacksFolded(viewOf(chain({ files: ['LICENSE'] }).w));
  expect(items.map(({ message }) => message)).toEqual([
    expect.stringMatching(/^T1, T2 and T3 wait for your approval/),
    expect.stringContaining('edits protected LICENSE'),
  ]);
});

test('a change with two prerequisites joins their stacks, and one that is alone is in none', () => {
  const w = approving();
  for (const id of ['A', 'B', 'C', 'D']) mergeable(w, id);
  stacked(w, 'A2', ['A']);
  stacked(w, 'AB', ['A2', 'B'], ['A', 'A2', 'B']);
  stacked(w, 'C2', ['C']);
  expect(stackViews(viewOf(w)).map(stackInWords)).toEqual([
    'A, then A2, then B (on the base), then AB (on A2, B). If A is rejected, A2 and AB are at risk. If B is rejected, AB is at risk.',
    'C, then C2. If C is rejected, C2 is at risk.',
  ]);
});

test('nothing that is built on a cancelled change is offered for approval', () => {
  const { w } = chain();
  say(w, 'cancel');
  expect(stackViews(viewOf(w))).toMatchObject([{ command: undefined, changes: [{ on: ['T1'] }, { on: ['T2'] }] }]);
});

test('a change that moves to the base while the owner reads it can still be approved at the commit that was read', () => {
  const { w, second } = chain();
  const read = second.facts.head;
  second.job({ kind: 'update', sha: read, onto: TIP, foreign: false, on: [] });
  second.facts.head = sha('moved');
  expect(stackViews(viewOf(w))[0].changes[1].to_approve).toBe(read);
  expect(ownRange(w, second.change, read)).toBe(`${sha('T2 start')}...${read}`);
  expect(say(w, 'approve', { task: 'T2', sha: read.slice(0, 7) }).effect).toBe(true);
  expect(second.change.approved).toEqual([read]);
});

test.each([
  ['that is held can still be approved', { files: ['LICENSE'] }, sha('T2 head')],
  ['that is not held asks for nothing', {}, undefined],
])('under automatic merges, a moving change %s', (_, diff, commit) => {
  const { w, second } = chain(diff);
  w.config.merge.auto = true;
  second.job({ kind: 'update', sha: second.facts.head, onto: TIP, foreign: false, on: [] });
  second.facts.head = sha('moved');
  expect(stackViews(viewOf(w))[0].changes[1].to_approve).toBe(commit);
});

test('the command for several approvals is safe to paste, whatever the ids', () => {
  const commits = ['-x', '#2'].map((id) => ({ task: id, sha: sha('head') }));
  expect(approvalLine(commits)).toMatch(/^orchestrator approve --sha 6865616,6865616 -- -x ['"]#2['"]$/);
});

test("a cancelled change's own patch is still measured from its start", () => {
  const { w, second } = chain();
  second.facts.start = undefined;
  expect(ownRange(w, second.change, sha('T2 head'))).toBe(`${sha('T2 start')}...${sha('T2 head')}`);
});
