import { expect, test } from 'vitest';
import { marked } from '../../src/model/talk.ts';
import { hasIssueMoved } from '../../src/tick/listen.ts';
import { world } from '../support/world.ts';
import { draftPrompt } from '../../src/app/draft/prompt.ts';
import { configSchema } from '../../src/config/config.ts';
import { joinSources } from '../../src/roadmap/join.ts';
import { readRoadmap } from '../../src/roadmap/index.ts';
import { ticketTask } from '../../src/roadmap/issue-task.ts';
import { openSources } from '../../src/source/registry.ts';
import { githubWithPull } from '../forge/support/github-rig.ts';
import { filesOf } from '../roadmap/support.ts';
import { tempDir } from '../support/temp.ts';

/** The source on the fake GitHub. `list` is what a tick does. */
async function tracker(label = 'orchestrator') {
  const github = await githubWithPull();
  const config = configSchema.parse({ harnesses: {}, roadmap: [{ issues: label }] });
  const source = await openSources(config, { root: tempDir() }, github.forge);
  const list = async () => {
    const forge = await github.forge
      .observe({ base: 'main', tracked: [], issueLabels: [label] })
      .catch((error) => ({ unknown: error.message, needsOwner: false }));
    return source.list({ base: 'main', tip: github.base, mayWrite: true, forge });
  };
  const task = async (number: number) => (await list()).tasks.find(({ id }) => id === `#${number}`)!;
  return { ...github, issues: github.state.issues, list, task, source, config };
}

test('a server that has no blockers or sub-issues is asked again without them', async () => {
  const { state, issues, list } = await tracker();
  state.fields = { blockedBy: 'unknown', subIssues: 'unknown', parent: 'unknown' };
  issues.label(issues.open('First'));
  issues.label(issues.open('Second', 'Depends on #101'));
  expect((await list()).tasks).toMatchObject([{ dependsOn: [] }, { dependsOn: ['#101'] }]);
});

test('blockers, sub-issues and words give the order, and labels the priority', async () => {
  const { issues, list } = await tracker();
  const add = (...given: Parameters<typeof issues.open>) => issues.label(issues.open(...given));
  const first = issues.label(add('First'), 'writer', 'priority: high');
  const whole = add('Whole', '', { blockedBy: [first] });
  add('Part', '', { parent: whole });
  add(
    'Later',
    `It depends on https://github.example/owner/repo/issues/${first}.\n\n\`depends on #9\` is a sample.\nSee #102.`,
  );
  issues.open('Not labelled');
  expect((await list()).tasks).toMatchObject([
    { id: '#101', dependsOn: [], priority: 1, tracker: 'issues' },
    { id: '#102', dependsOn: ['#101', '#103'], priority: 2 },
    { id: '#103', dependsOn: ['#101'] },
    { id: '#104', dependsOn: ['#101'] },
  ]);
});

test('a quiet look at 50 issues is one request, also with a prerequisite that is closed; more take pages', async () => {
  const { issues, list, requests } = await tracker();
  issues.close(issues.open('Old'));
  for (let n = 0; n < 50; n++) issues.label(issues.open(`Task ${n}`, 'Depends on #101'));
  await list();
  requests.length = 0;
  expect([(await list()).tasks.length, requests]).toEqual([51, ['POST OpenPulls']]);
  issues.label(issues.open('One more'));
  expect((await list()).tasks).toHaveLength(52);
});

test('closed as not planned is not done, and an issue that was closed as completed is', async () => {
  const { issues, task } = await tracker();
  const [dropped, done] = [issues.label(issues.open('A')), issues.label(issues.open('B'))];
  await task(done);
  issues.close(dropped, 'NOT_PLANNED');
  issues.close(done);
  expect([(await task(dropped)).status, (await task(done)).status]).toEqual(['skipped', 'done']);
});

test("a stranger's label admits nothing", async () => {
  const { issues, task } = await tracker();
  const number = issues.label(issues.open('A', 'Proof: `rm -r .`'), 'stranger');
  expect(await task(number)).toMatchObject({ status: 'skipped', text: 'A', proofs: [] });
});

test.each([{ title: 'Theirs' }, { body: 'Theirs' }])(
  "a stranger's edit (%j) waits for a new label, even behind a writer's",
  async (edit) => {
    const { issues, task } = await tracker();
    const number = issues.label(issues.open('A', 'Do it.<!-- Theirs -->'));
    issues.edit(number, 'writer', { body: 'Do it well.<!-- Theirs -->' });
    issues.comment(number, 'stranger', '/answer Theirs');
    expect(await task(number)).toMatchObject({ text: 'A\n\nDo it well.', remarks: [] });
    issues.edit(number, 'stranger', edit);
    issues.edit(number, 'writer', {});
    const waiting = await task(number);
    expect(waiting.problem).toMatch(/edited by stranger.*put it on again/);
    expect(JSON.stringify(waiting)).not.toContain('Theirs');
    issues.label(number);
    expect(await task(number)).toSatisfy(({ problem, text }) => problem === undefined && text.includes('Theirs'));
  },
);

test("the last look before a merge finds a writer's new comment on the issue, and neither a stranger's nor ours", async () => {
  const { issues, list, forge, source, config, base } = await tracker();
  const number = issues.label(issues.open('A'));
  issues.comment(number, 'writer', 'Heard already');
  const seen = { ...world(), config, roadmap: await list(), git: { ...world().git, tip: base } };
  const moved = () => hasIssueMoved({ forge, source } as never, seen, `#${number}`);
  issues.comment(number, 'stranger', '/hold');
  issues.comment(number, 'writer', marked('reply-1', 'Done'));
  expect(await moved()).toBe(false);
  issues.comment(number, 'writer', '/hold');
  expect(await moved()).toBe(true);
});

test('a cycle of blockers blocks its members alone', async () => {
  const { issues, list } = await tracker();
  for (const blockedBy of [[103], [101], [102], []]) issues.label(issues.open('A', '', { blockedBy }));
  const cycle = expect.stringContaining('dependency cycle');
  expect((await list()).tasks.map(({ problem }) => problem)).toEqual([cycle, cycle, cycle, undefined]);
});

test('a label that does not exist is named', async () => {
  const { list } = await tracker('orchestrater');
  expect((await list()).problems).toMatchObject([{ message: expect.stringContaining('Did you mean "orchestrator"?') }]);
});

test('a failed read leaves the tasks as they were, and says why', async () => {
  const { issues, list, state } = await tracker();
  issues.label(issues.open('A'));
  const { tasks } = await list();
  state.fields.issues = 'forbidden';
  expect(await list()).toMatchObject({
    tasks: JSON.parse(JSON.stringify(tasks)),
    unread: expect.stringContaining('Issues: read and write'),
  });
});

test('files and issues may name each other', async () => {
  const files = filesOf({ 'R.md': '- [ ] T1: A\n- [ ] T2: B (after: #1)\n- [ ] T3: C (after: T9)\n' });
  const { tasks } = await readRoadmap([{ path: 'R.md' }], files, true);
  const issue = { ...ticketTask({ id: '#1', title: 'I', body: 'Depends on: T1', labels: [] }), tracker: 'issues' };
  expect(joinSources([...tasks, issue]).map(({ dependsOn, problem }) => problem ?? dependsOn)).toEqual([
    [],
    ['#1'],
    expect.stringContaining('"T9"'),
    ['T1'],
  ]);
});

test("a stranger's title reaches no draft's prompt, and characters that no page shows reach no task", async () => {
  const { issues, list } = await tracker();
  issues.label(issues.open('Ours\u{E0041}', 'Seen\u{E0042}'));
  issues.label(issues.open('Theirs'), 'stranger');
  const { tasks } = await list();
  const config = configSchema.parse({ harnesses: {}, roadmap: ['R.md'] });
  const prompt = await draftPrompt(tempDir(), config, { goal: 'More' }, tasks);
  expect(prompt).toContain('#101 (open): Ours\n#102 (skipped)\n');
  expect(tasks[0]?.text).toBe('Ours\n\nSeen');
});
