import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';
import { served } from './served.ts';

const MARKUP = '"><img src=x onerror=alert(1)>';
const SECRET = 'a-secret&of-some-length';

test('text from tasks, agents, diffs and logs stays text, and no secret is served', async () => {
  const p = project({
    roadmap: `- [ ] T1: First \`${MARKUP}\`\n- [ ] T2: Second \`${MARKUP}\` (after: T1)\n`,
    env: { SOME_API_KEY: SECRET },
    agents: {
      implementer: (a) => {
        const text = '"><img src=x onerror=alert(1)> a-secret&of-some-length';
        a.write('page.html', `${text}\n`);
        a.write(`${a.env.ORCHESTRATOR_ARTIFACTS}/report.html`, text);
        a.git('add', '--all');
        a.git('commit', '--message', 'Half');
        return `${text}\nRESULT: blocked ${text}`;
      },
    },
  });
  await p.step();
  await p.step();
  // The commit of an agent that stopped to ask is picked up once its job is known to be over.
  await p.step();
  const { send } = await served(p);
  const job = readdirSync(p.state('jobs')).find((id) => id.includes('implement'));

  for (const path of ['', '/roadmap', '/task?id=T1', '/task?id=T2', '/standups', `/jobs/${job}`]) {
    const { text, headers } = await send(`/w/repo${path}`);
    expect(text, path).toContain('&lt;img src=x onerror=alert(1)&gt;');
    expect(text, path).not.toMatch(/<img src=x|of-some-length/);
    expect(headers['content-security-policy']).toContain("default-src 'none'; script-src 'self'");
  }
  expect((await send('/w/repo/task?id=T1')).text).toContain('+&quot;&gt;&lt;img src=x onerror=alert(1)&gt; ***');
  expect((await send('/w/repo/standups')).text).toContain('<strong><a href="/w/repo/task?id=T1">T1</a></strong>');
  expect((await send('/w/repo')).text).toMatch(
    /holds up 1 other task[^]*Finish[^]*unknown until \d+ tasks have merged/,
  );
  for (const path of ['/roadmap?q=', '/task?id=', '/settings/harness?alias='])
    expect((await send(`/w/repo${path}${encodeURIComponent(MARKUP)}`)).text).not.toContain('<img src=x');

  const artifact = (path: string) => send(`/w/repo/jobs/${job}/artifact?path=${encodeURIComponent(path)}`);
  expect(await artifact('report.html')).toMatchObject({
    text: `${MARKUP} ***`,
    headers: { 'content-type': 'text/plain; charset=utf-8' },
  });
  symlinkSync(p.root, p.state('jobs', job, 'artifacts', 'out'), 'junction');
  for (const path of ['../spec.json', 'out/ROADMAP.md', join(p.root, 'ROADMAP.md'), '', '\0'])
    expect((await artifact(path)).status).toBe(404);
  expect((await send(`/w/repo/jobs/${job}`)).text).not.toContain('check.mjs');

  const { tasks, action_items } = await p.json('status');
  expect(JSON.parse((await send('/api/workspaces/repo/status')).text)).toMatchObject({
    tasks: tasks.map(({ id, state }) => ({ id, state })),
    action_items: action_items.map(({ command }) => ({ command })),
  });
});

test('a thousand tasks come a page at a time, and a broken config is shown and can still be paused', async () => {
  const lines = Array.from({ length: 1000 }, (_, n) => `- [ ] T${n}: Step ${n}${n > 0 ? ` (after: T${n - 1})` : ''}`);
  lines[5] = '- [ ] T5: Make way for T10 (after: T4)';
  const p = project({ roadmap: lines.join('\n'), env: { ORCHESTRATOR_ADMIN_TOKEN: 'a-token-that-lasts' } });
  const { send, admin } = await served(p);
  expect(admin).toBe('a-token-that-lasts');
  const listed = async (query: string) =>
    [...(await send(`/w/repo/roadmap${query}`)).text.matchAll(/<tr data-key="(\w+)"/g)].map(([, id]) => id);

  expect(await listed('')).toHaveLength(100);
  expect((await listed('?page=10')).at(-1)).toBe('T999');
  expect(await listed('?state=ready')).toEqual(['T0']);
  expect((await listed('?q=t10'))[0]).toBe('T10');
  expect(await listed('?q=STEP+999')).toEqual(['T999']);
  expect((await send('/w/repo/task?id=t999')).text).toMatch(/It waits for[^]*T998[^]*behind 997 other tasks[^]*<b>T0</);
  expect((await send('/w/repo/roadmap')).text.match(/class="node /g)).toHaveLength(60);

  await send('/api/workspaces/repo/mode', { body: { mode: 'draining' } });
  writeFiles(p.root, { '.orchestrator/config.yaml': 'version: 2\n' });
  expect((await send('/w/repo')).text).toContain('.orchestrator/config.yaml:1:');
  await send('/api/workspaces/repo/mode', { body: { mode: 'paused' } });
  expect(p.ledger().mode).toBe('paused');
});

test("a tracker's task links to its page, and a follow-up is shown as text until it is answered", async () => {
  const ticket = { id: 'A#1', title: 'First', url: 'https://tracker.example/1?a&b' };
  const p = project({
    files: { 'tasks.mjs': `console.log(${JSON.stringify(JSON.stringify([ticket]))});` },
    config: { roadmap: [{ command: [process.execPath, 'tasks.mjs'] }] },
    agents: { implementer: () => 'FOLLOW-UP: Mend "><img src=x onerror=alert(1)>\nRESULT: blocked Which one?' },
  });
  await p.step();
  await p.step();
  const { send } = await served(p);
  expect((await send('/w/repo/task?id=A%231')).text).toContain('href="https://tracker.example/1?a&amp;b"');

  const { text } = await send('/w/repo');
  expect(text).toMatch(/Proposed follow-ups[^]*Mend &quot;&gt;&lt;img[^]*task\?id=A%231[^]*Accept[^]*Dismiss/);
  expect(text).not.toContain('<img src=x');
  const answer = (verb: string, token?: null) =>
    send('/api/workspaces/repo/proposals', { body: { verb, n: 1 }, token });
  expect((await answer('dismiss', null)).status).toBe(401);
  expect(await answer('accept')).toMatchObject({
    status: 400,
    text: expect.stringContaining('Add it in your tracker'),
  });
  expect((await answer('dismiss')).status).toBe(200);
  expect((await send('/w/repo')).text).toMatch(/Dismissed\.[^]*Undo follow-up 1/);
});
