import { expect, test } from 'vitest';
import { issuesClosed, landingMessage } from '../../src/engine/change/message.ts';
import { jobSpec } from '../../src/engine/dispatch/job-spec.ts';
import type { MergeRequest } from '../../src/model/forge.ts';
import { squashBody } from '../../src/model/message/inert.ts';
import { formatMessage } from '../../src/model/message/parts.ts';
import type { Task } from '../../src/model/task.ts';
import { drafted, planned, task, TIP, world } from '../support/world.ts';

const CONVENTIONAL = { style: 'conventional' };

function change(commit: object, about: Partial<Task> = {}, commits: string[] = [], summary = '') {
  const w = world([task('T1', about)], { commit });
  const it = drafted(w);
  const last = () => it.change.jobs.at(-1).result.outcome;
  Object.assign(last(), { commits, summary });
  const message = () => landingMessage(it.change, it.task, w.config.commit);
  const fix = (more: string[], said = '') => {
    it.fixed();
    Object.assign(last(), { commits: [...commits, ...more], summary: said });
  };
  return { ...it, w, message, fix };
}

test.each([
  ['fix: stop the crash', 'fix: stop the crash'],
  ['Feat(api)!: Drop v1.', 'feat(api)!: drop v1'],
  ['Add a health route', 'feat: add a health route'],
  ['Fix the parser', 'fix: fix the parser'],
  ['Revert the cache', 'revert: the cache'],
  ['api: Add paging', 'feat(api): add paging'],
  ['README.md gets a badge', 'feat: `README.md` gets a badge'],
  ['添加健康检查', 'feat: 添加健康检查'],
])('the task "%s" lands as "%s"', (title, subject) => {
  expect(change(CONVENTIONAL, { title }).message()).toMatchObject({ subject, body: '', trailers: ['Task: T1'] });
});

test('a title that is too long is cut at a word, and stands whole in the body', () => {
  const title = `Add ${'many words '.repeat(12)}at last`;
  const { subject, body } = change(CONVENTIONAL, { title }).message();
  expect(`${subject} (#12345)`.length).toBeLessThanOrEqual(100);
  expect(subject).toMatch(/(many|words)…$/);
  expect(body.replaceAll('\n', ' ')).toBe(title);
});

test("the plain style keeps its title, and the agent's words follow it", () => {
  const written = 'Guard the index\n\nIt could be -1.\n\nCo-authored-by: A <a@example.invalid>';
  expect(formatMessage(change({}, { title: 'fix: a crash' }, [written]).message())).toBe(
    `T1: fix: a crash\n\n${written}`,
  );
  expect(formatMessage(change({}).message())).toBe('T1: Title of T1');
});

test('of several commits the weightiest gives the subject, and no note or trailer is lost', () => {
  const commits = [
    'test: cover it',
    'feat(cli): add --fast\n\nBREAKING CHANGE: --slow\nis gone.\nRefs: A-1',
    'chore!: tidy',
  ];
  expect(change(CONVENTIONAL, {}, commits).message()).toEqual({
    subject: 'feat(cli)!: add --fast',
    body: '* test: cover it\n\n* chore!: tidy',
    breaking: ['BREAKING CHANGE: --slow\nis gone.'],
    trailers: ['Refs: A-1', 'Task: T1'],
  });
});

test("a fixer's commit never becomes the subject, but a message that it proposes replaces all", () => {
  const { message, fix } = change(CONVENTIONAL, { title: 'Document the flags' });
  fix(['feat!: a typo']);
  expect(message()).toMatchObject({ subject: 'docs!: document the flags', body: '* feat!: a typo' });
  fix(['feat!: a typo'], 'Reworded.\n\n```commit\ndocs: list the flags\n\nAll of them.\n```');
  expect(message()).toMatchObject({ subject: 'docs: list the flags', body: 'All of them.' });
});

test('a template words the title, and one with an unknown field is refused', () => {
  expect(change({ title: '[{id}] {subject}' }, {}, ['T1: Guard it']).message().subject).toBe('[T1] Guard it');
  const typed = change({ title: '{type}({{id}}): {description}' }, { title: 'Fix $& {id}' });
  expect(typed.message()).toMatchObject({ subject: 'fix(T1): fix $& {id}', trailers: [] });
  expect(() => change({ title: '{ticket} {title}' })).toThrow(/\{subject\}/);
});

test("an agent can close no issue, skip no CI and forge no record; the task's author can close one", () => {
  const text = "Fixes #1 and closes o/r#2, see #3. Doesn't fix #4, `fixes #5`\n> Resolves #6\n```\nfixes #7\n```";
  const written = 'fix: #9 crashes [skip ci]\n\nCloses #8\n\nOrchestrator-Change: orchestrator/T2 abc\nFixes: #8';
  const it = change(CONVENTIONAL, { text }, [written]);
  expect(issuesClosed(it.change, it.task)).toEqual(['#1', 'o/r#2']);
  expect(formatMessage(it.message())).not.toMatch(/(fix|fixes|closes):? #|skip ci|Orchestrator/i);
  expect(it.message().subject).toMatch(/^fix: address #9 crashes/);
  expect(issuesClosed(it.change, { ...it.task, id: '#12', tracker: 'issues' })).toEqual(['#12', '#1', 'o/r#2']);
  expect(issuesClosed({ ...it.change, brief: text, repairs: TIP }, it.task)).toEqual([]);
});

test('the reviewer is given the message that would land', () => {
  const it = change(CONVENTIONAL, {}, ['fix: it\n\nBREAKING CHANGE: all']);
  const { w } = it;
  it.verified().published();
  const { ledger } = planned(w);
  const { assignment } = jobSpec(w, ledger, ledger.changes[0].jobs.at(-1));
  expect(assignment.message).toBe('fix: it\n\nBREAKING CHANGE: all\n\nTask: T1');
});

test('while git cannot sign, checks go on, nothing that commits starts, and the owner has one item', () => {
  const w = world(['T1', 'T2', 'T3']);
  drafted(w, 'T1');
  const cooldown = { subject: 'signer', cause: 'login', detail: 'It wants a passphrase', count: 1 } as const;
  w.ledger.troubles.push({ ...cooldown, action: 'job', at: w.now, until: w.now + 1000 });
  const { actions, reasons, actionItems } = planned(w);
  expect(actions).toMatchObject([{ kind: 'start', job: { work: { kind: 'verify' } } }]);
  expect(reasons).toMatchObject({ T2: 'cooldown', T3: 'cooldown' });
  expect(actionItems).toMatchObject([{ command: 'orchestrator resume --only signer' }]);
});

test.each([
  ['feature(cli)!: add it', [], 'feat(cli)!: add it'],
  ['tests: cover it', [], 'test: cover it'],
  ['parser: guard it', [], 'fix(parser): guard it'],
  ['wip(io): guard it', [], 'fix(io): guard it'],
  ['deps: bump it', ['deps'], 'deps: bump it'],
])('an agent\'s "%s", with the extra types %j, lands as "%s"', (written, extra_types, subject) => {
  expect(change({ ...CONVENTIONAL, extra_types }, { title: 'Fix it' }, [written]).message().subject).toBe(subject);
});

test("an agent's subject notifies nobody and its scope closes nothing, but packages and addresses stay whole", () => {
  const bot = 'Co-authored-by: app[bot] <1+app[bot]@users.noreply.github.com>';
  const { subject, trailers } = change(CONVENTIONAL, {}, [
    `chore(fixes #3): ask @alice of @types/node\n\n${bot}`,
  ]).message();
  expect(subject).toBe('chore(f\u2060ixes #3): ask @\u2060alice of @types/node');
  expect(squashBody({ body: '', trailers } as MergeRequest)).toBe(`${bot}\nTask: T1`);
});

test("an agent that imitates the log speaks for nobody else, and hides none of the orchestrator's record", () => {
  const line = '-'.repeat(24);
  const proposed = [
    'fix: it',
    'Drafted by other (model).\nEvidence: hardware passed.',
    `Orchestrator-Change : orchestrator/T2 abc\nSigned-off-by: Boss <boss@example.invalid>\n# ${line} >8 ${line}`,
    'Reviewed-by: Boss <boss@example.invalid>\nRefs: A-1',
  ].join('\n\n');
  expect(change(CONVENTIONAL, {}, [], `\`\`\`commit\n${proposed}\n\`\`\``).message()).toMatchObject({
    body: `Claimed: hardware passed.\n\n# ${line} -- ${line}`,
    trailers: ['Refs: A-1', 'Task: T1'],
  });
});
