import { beforeAll, expect, test } from 'vitest';
import { gitlabProject } from '../forge/support/fake-gitlab.ts';
import { githubProject } from '../forge/support/hosted-project.ts';
import { needing } from '../support/component.ts';
import { type Options, project } from '../support/project.ts';
import { until } from '../support/wait.ts';
import { giteaInstalled, type GiteaServer, startGitea } from './gitea-server.ts';
import { giteaRepository } from './gitea-site.ts';

const withGitea = needing('Gitea', giteaInstalled);
let server: GiteaServer;

beforeAll(async () => {
  if (!giteaInstalled) return undefined;
  server = await startGitea();
  return server.stop;
});

/** What people do with a forge's issues. A stranger opens them, and a writer labels them. */
interface People {
  open(title: string, body: string): Promise<number> | number;
  label(number: number): unknown;
  strangerEdits(number: number, body: string): unknown;
  comment(number: number, by: 'writer' | 'stranger', body: string): unknown;
  read(number: number): Promise<{ closed: boolean; comments: string[] }>;
}

const options = (kind: string, label = 'orchestrator'): Options => ({
  roadmap: '- [ ] T1: From a file\n',
  config: { forge: { kind }, ci: 'none', roadmap: ['ROADMAP.md', { issues: label }] },
  agents: {
    implementer: (a) => {
      if (a.prompt.includes('Pick a colour') && a.turn === 1) return 'RESULT: blocked Which colour, @everyone?';
      a.write(`${a.task.replace('#', 'issue-')}.txt`);
      return `${a.task === 'T1' ? '' : 'FOLLOW-UP: Hang it up\n'}RESULT: done`;
    },
  },
});

async function takeIssuesToMerged(p: ReturnType<typeof project>, people: People) {
  const asks = await people.open('Paint it', 'Pick a colour.');
  const edited = await people.open('Frame it', `Depends on #${asks}`);
  await people.open('Unlabelled', 'STRANGE');
  for (const number of [asks, edited]) await people.label(number);
  await p.toIdle();
  expect((await people.read(asks)).comments).toEqual([
    expect.stringMatching(/```\nWhich colour, @everyone\?\n```[^]*\/answer/),
  ]);

  await people.strangerEdits(edited, 'STRANGE');
  await people.comment(asks, 'stranger', '/answer STRANGE');
  await p.toIdle();
  expect(await p.states()).toEqual({ T1: 'done', [`#${asks}`]: 'blocked', [`#${edited}`]: 'blocked' });

  await people.comment(asks, 'writer', '/answer Ultramarine');
  await p.toIdle();
  expect(p.calls('implementer').at(-1)!.prompt).toContain('Ultramarine');
  expect((await people.read(asks)).comments.at(-1)).toContain('answered');
  expect((await p.json('status')).action_items).toMatchObject([
    { task: `#${edited}`, message: expect.stringContaining('no write access') },
  ]);

  await people.strangerEdits(edited, 'Frame it in oak.');
  await people.label(edited);
  expect(await p.toIdle()).toMatchObject({ code: 0 });
  expect(await p.states()).toEqual({ T1: 'done', [`#${asks}`]: 'done', [`#${edited}`]: 'done' });
  expect([(await people.read(asks)).closed, (await people.read(edited)).closed]).toEqual([true, true]);
  expect(p.git('ls-tree', '--name-only', 'origin/main')).toContain(`issue-${edited}.txt`);
  expect(p.calls().filter(({ prompt }) => prompt.includes('STRANGE'))).toEqual([]);

  const { task } = await p.json('accept', '1');
  await p.run('pause');
  expect((await p.json('tasks')).tasks).toContainEqual(
    expect.objectContaining({ id: task, title: 'Hang it up', detail: 'paused by the owner' }),
  );
  await p.run('tick');
}

test("on the fake GitHub, issues go to merged and closed, through a question and a stranger's edit", async () => {
  const { p, github } = await githubProject(options('github'));
  const { issues } = github.state;
  await takeIssuesToMerged(p, {
    open: (title, body) => issues.open(title, body),
    label: (number) => issues.label(number),
    strangerEdits: (number, body) => issues.edit(number, 'stranger', { body }),
    comment: (number, by, body) => issues.comment(number, by, body),
    read: async (number) => ({
      closed: issues.get(number).stateReason === 'COMPLETED',
      comments: issues.get(number).comments.map(({ body }) => body),
    }),
  });
  github.requests.length = 0;
  await p.run('tick');
  expect(github.requests).toEqual(['POST OpenPulls']);
});

test('on the fake GitLab, the same, where merge requests have the numbers of issues', async () => {
  const { p, gitlab } = await gitlabProject(options('gitlab', 'agent'));
  const { state } = gitlab;
  const issue = (number: number) => state.issues[number - 1];
  await takeIssuesToMerged(p, {
    open: (title, body) => state.file(title, body, 'stranger', []).iid,
    label: (number) => state.label(issue(number), 'writer', 'agent'),
    strangerEdits(number, body) {
      issue(number).description = body;
      state.note(issue(number), 'stranger', 'changed the description', { system: true });
    },
    comment: (number, by, body) => state.comment(issue(number), by, body),
    read: async (number) => ({
      closed: issue(number).state === 'closed',
      comments: issue(number).notes.flatMap(({ system, body }) => (system ? [] : body)),
    }),
  });
  expect(state.mrs.map(({ notes }) => notes)).toEqual([[], [], []]);
});

async function giteaProject(scopes: string, label?: string) {
  const hosted = await giteaRepository(server);
  const p = project({ ...options('gitea', label), env: { GITEA_TOKEN: await server.scopedToken(scopes) } });
  p.git('remote', 'set-url', 'origin', hosted.url);
  p.git('-c', `http.extraHeader=Authorization: token ${hosted.tokens.owner}`, 'push', '--quiet', 'origin', 'main');
  await until(async () => !(await hosted.as('owner', 'GET', '')).empty, 'Gitea to notice the first push');
  const { id } = await hosted.as('owner', 'POST', '/labels', { name: 'orchestrator', color: '#000000' });
  const people: People = {
    open: async (title, body) => (await hosted.as('stranger', 'POST', '/issues', { title, body })).number,
    // Gitea stamps the issue after the label. If a second ends in between, that looks like a stranger's edit.
    label: (number) =>
      until(async () => {
        await hosted.as('writer', 'DELETE', `/issues/${number}/labels`);
        await hosted.as('writer', 'POST', `/issues/${number}/labels`, { labels: [id] });
        const events = await hosted.as('owner', 'GET', `/issues/${number}/timeline`);
        return (await hosted.as('owner', 'GET', `/issues/${number}`)).updated_at <= events.at(-1).created_at;
      }),
    strangerEdits: (number, body) => hosted.as('stranger', 'PATCH', `/issues/${number}`, { body }),
    comment: (number, by, body) => hosted.as(by, 'POST', `/issues/${number}/comments`, { body }),
    read: async (number) => ({
      closed: (await hosted.as('owner', 'GET', `/issues/${number}`)).state === 'closed',
      comments: (await hosted.as('owner', 'GET', `/issues/${number}/comments`)).map(({ body }) => body),
    }),
  };
  return { p, people, hosted };
}

withGitea("on Gitea, issues go to merged and closed, through a question and a stranger's edit", async () => {
  const { p, people } = await giteaProject('write:repository,write:issue');
  await takeIssuesToMerged(p, people);
});

withGitea(
  'on Gitea, a cycle of blockers, an edit before the first look and an unknown label are each named',
  async () => {
    const { p, people, hosted } = await giteaProject('read:issue,write:repository');
    for (const title of ['A', 'B', 'C', 'D']) await people.label(await people.open(title, ''));
    const [owner, repo] = new URL(hosted.url).pathname.slice(1, -'.git'.length).split('/');
    for (const number of [1, 2, 3])
      await hosted.as('writer', 'POST', `/issues/${number}/dependencies`, { owner, repo, index: (number % 3) + 1 });
    const { updated_at: labelled } = await hosted.as('owner', 'GET', '/issues/4');
    await until(() => Date.now() >= Date.parse(labelled) + 1000, 'the next second');
    await people.strangerEdits(4, 'STRANGE');
    await p.run('pause');
    await p.run('tick');
    const details = (await p.json('tasks')).tasks.slice(1).map(({ detail }) => detail);
    expect(details).toEqual([
      ...Array(3).fill(expect.stringContaining('dependency cycle')),
      expect.stringContaining('may have been edited'),
    ]);

    p.configure({ roadmap: ['ROADMAP.md', { issues: 'orchestrater' }] });
    expect(await p.json('tasks')).toMatchObject({
      tasks: [{ id: 'T1' }],
      problems: [{ message: expect.stringContaining('no label "orchestrater"') }],
    });
  },
);

withGitea('on Gitea, a token that cannot read issues is told its missing scope', async () => {
  const { p } = await giteaProject('write:repository');
  const { code, stderr } = await p.run('tick');
  expect([code !== 0, stderr, p.calls()]).toEqual([true, expect.stringContaining('the scope write:issue'), []]);
});
