import { expect, test } from 'vitest';
import { joinedBody } from '../../../src/model/message/pull-body.ts';
import { marked } from '../../../src/model/talk.ts';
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
  state.review(mr, 'writer', 'unapproved');
  expect(await forge.talk!.remarks(1)).toEqual([]);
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
