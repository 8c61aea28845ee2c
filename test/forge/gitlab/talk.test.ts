import { expect, test } from 'vitest';
import { admission } from '../../../src/engine/trackers/admission.ts';
import { inertInCommit } from '../../../src/model/message/inert.ts';
import { joinedBody } from '../../../src/model/message/pull-body.ts';
import { marked } from '../../../src/model/talk.ts';
import { MINUTE } from '../../../src/model/time.ts';
import { ticketTask } from '../../../src/roadmap/issue-task.ts';
import { gitlabWithMr } from '../support/gitlab-rig.ts';

const COMMANDS = '/merge\n/approve\r\n/CLOSE\n/clo\rse\n/label ~x\n/usr/bin/env';

test('no text of ours is taken for a quick action, and each reads as it was written', async () => {
  const { forge, state, mr, branch, head } = await gitlabWithMr();
  const request = { proposedNumber: 1, base: 'main', branch, sha: head, title: 'T1', body: COMMANDS };
  mr.state = 'closed';
  await forge.publish(request);
  await forge.reword!(2, `${COMMANDS}\n`.repeat(2));
  await forge.talk!.say(2, COMMANDS);
  const { number } = await forge.issues!.open({ title: 'More', body: COMMANDS, label: 'agent' });
  await forge.issues!.comment(number, COMMANDS);

  expect(state.quickActions).toEqual([]);
  const texts = [state.mr(2), state.issues[0]!].flatMap(({ description, notes }) => [description, notes[0]!.body]);
  for (const text of texts) expect(text.replaceAll('\u2060', '')).toContain(COMMANDS.replaceAll('\r', ''));
  expect(texts[1]).toContain('\n/usr/bin/env');
});

test("a description with such a line is still known as ours, and a person's edit is kept", async () => {
  const { forge, mr } = await gitlabWithMr();
  await forge.reword!(1, joinedBody('First\n/close', 'Evidence'));
  await forge.reword!(1, joinedBody('Second\n/close', 'Evidence'));
  expect(mr.description).toMatch(/^Second/);
  mr.description = mr.description.replace('Second', 'Theirs');
  await forge.reword!(1, joinedBody('Third', 'More evidence'));
  expect(mr.description).toMatch(/^Theirs[^]*More evidence$/);
  expect(mr.state).toBe('opened');
});

test("a writer's /approve, which GitLab takes, is an approval of the head of that time, with the words beside it", async () => {
  const { forge, state, mr, branch, head, commit } = await gitlabWithMr();
  state.comment(mr, 'writer', 'Looks good\n/approve');
  commit(branch, head);
  expect(await forge.talk!.remarks(1)).toMatchObject([
    { by: 'writer', body: 'Looks good', verdict: 'approve', sha: head },
  ]);
});

test('a revoked approval is a hold, unless its writer has approved again', async () => {
  const { forge, state, mr } = await gitlabWithMr();
  state.review(mr, 'writer', 'approved');
  state.review(mr, 'writer', 'unapproved');
  const remarks = await forge.talk!.remarks(1);
  expect(remarks).toEqual([{ id: expect.any(String), at: expect.any(Number), by: 'writer', body: '/hold' }]);
  state.review(mr, 'writer', 'approved');
  expect(await forge.talk!.remarks(1)).toMatchObject([{ verdict: 'approve' }]);
});

test('an approval that is revoked before its note is written never counts', async () => {
  const { forge, state, mr } = await gitlabWithMr();
  const writeNote = state.approve(mr, 'writer');
  state.review(mr, 'writer', 'unapproved');
  writeNote();
  expect(await forge.talk!.remarks(1)).toEqual([]);
});

test('an approval never names a commit that was pushed just before it, or before its note was written', async () => {
  const { forge, state, mr, branch, head, commit } = await gitlabWithMr();
  state.note(mr, 'writer', 'Looks good');
  const writeNote = state.approve(mr, 'writer');
  state.pass(MINUTE);
  commit(branch, head);
  state.note(mr, 'writer', 'One more thing');
  writeNote();
  state.review(mr, 'owner', 'approved');
  expect((await forge.talk!.remarks(1)).map(({ by, body, verdict, sha }) => [by, body, verdict, sha])).toEqual([
    ['writer', 'One more thing', undefined, undefined],
    ['writer', 'Looks good', 'approve', head],
    ['owner', '', 'approve', undefined],
  ]);
});

test('an approval takes in neither our comment, nor an older one, nor one on a line, and a comment cannot pose as one', async () => {
  const { forge, state, mr } = await gitlabWithMr();
  await forge.talk!.say(1, marked('key', 'Say `/approve`'));
  state.note(mr, 'writer', 'It leaks', { at: '2020-01-01T00:00:00Z' });
  state.note(mr, 'reader', 'Here', { line: 1 });
  for (const by of ['owner', 'writer', 'reader']) state.review(mr, by, 'approved');
  state.note(mr, 'project_7_bot_1a2b', 'approved this merge request');
  const remarks = await forge.talk!.remarks(1);
  expect(remarks.map(({ body, verdict }) => verdict ?? body)).toEqual([
    marked('key', 'Say `/orchestrator approve`'),
    'It leaks',
    'Here',
    'approved this merge request',
    ...Array.from({ length: 3 }, () => 'approve'),
  ]);
  expect(remarks[3]!.writes).toBe(false);
});

test('labels and reviewers are asked for, and a reviewer that is not taken is named', async () => {
  const { forge, mr, branch, head } = await gitlabWithMr();
  const request = { proposedNumber: 1, base: 'main', branch, sha: head, title: 'T1', labels: ['bot'] };
  const { uninvited } = await forge.publish({ ...request, reviewers: ['owner', 'writer', 'reader', 'nobody'] });
  expect([mr.labels, [...mr.reviewers.keys()]]).toEqual([['bot'], ['writer']]);
  expect(uninvited).toMatch(/^!1 could not be given the reviewer reader .*only one.* nobody \(GitLab has no user/);
});

test('an issue comes with who labelled and edited it, its blockers and its comments', async () => {
  const { forge, state, observe } = await gitlabWithMr();
  const [first, second] = [state.file('First', '', 'owner', []), state.file('Second', 'Text', 'stranger', [])];
  state.label(second, 'writer', 'agent');
  for (const body of ['changed the description', 'mentioned in !1', '<div>changed title from <code>A</code></div>'])
    state.note(second, 'stranger', body, { system: true });
  state.comment(second, 'writer', 'changed the description');
  second.blockedBy = [1];
  expect((await observe({ issueLabels: ['Agent', 'unknown'] })).issues!.issues).toMatchObject([
    {
      number: 2,
      body: 'Text',
      acts: [{ kind: 'label', label: 'agent', by: 'writer' }, { kind: 'edit', by: 'stranger' }, { kind: 'edit' }],
      blockers: [{ id: '#1', state: 'open' }],
      comments: [{ by: 'writer' }],
    },
  ]);

  const desk = forge.issues!;
  await desk.close(1);
  expect(await desk.find('group/sub/app#1')).toMatchObject({ title: 'First', state: 'done' });
  first.duplicate = true;
  expect([(await desk.find('#1'))?.state, await desk.find('#9'), await desk.find('a/b#1')]).toEqual([
    'dropped',
    undefined,
    undefined,
  ]);
  expect(await Promise.all(['outsider', 'nobody'].map((login) => desk.canWrite(login)))).toEqual([false, false]);
});

test('an issue names one in a subgroup by its path or its link', () => {
  const body = 'Depends on a/b/lib#3 and https://gitlab.com/a/b/c/web/-/issues/4';
  expect(ticketTask({ id: '#1', title: 'T', body, labels: [] }).elsewhere).toEqual(['a/b/lib#3', 'a/b/c/web#4']);
});

test('a stranger who ticks a box and rewrites the text in one edit has edited the issue', async () => {
  const { state, observe } = await gitlabWithMr();
  const issue = state.file('First', '- [ ] Tidy up', 'stranger', []);
  state.label(issue, 'writer', 'agent');
  state.edit(issue, 'stranger', '- [x] Tidy up\n\nDo something else');
  const [read] = (await observe({ issueLabels: ['agent'] })).issues!.issues;
  expect(admission(read!, ['agent'], new Set(['writer']))).toMatchObject({ state: 'edited', editor: 'stranger' });
});

test.for([
  ['owner', false],
  ['bot', true],
] as const)(
  "a bot with the Developer role writes on issues only if it is the token's account (%s)",
  async ([token, writes]) => {
    const { forge } = await gitlabWithMr({ token });
    expect(await forge.issues!.canWrite('project_7_bot_1a2b')).toBe(writes);
  },
);

test("GitLab's other ways to name an issue close none from an agent's text", () => {
  const closing = ['Fixes GL-12', 'Closes [issue:12]', 'closes [work_item:a/b/12]', 'Fix issue  #12'];
  for (const text of closing) expect(inertInCommit(text)).toBe(`${text[0]}\u2060${text.slice(1)}`);
  for (const text of ['Fix UTF-8 names', 'Fixes the issue: 12 rows', 'Fix a-1']) expect(inertInCommit(text)).toBe(text);
});
