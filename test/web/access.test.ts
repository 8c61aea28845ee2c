import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';
import { served } from './served.ts';

const [OURS, THEIRS] = ['token-of-the-first-workspace', 'token-of-the-other-workspace'];
const CLAIM = { threadId: 't', runId: 'r', messages: [], forwardedProps: { action: 'claim_task' } };
const API = '/api/workspaces/repo';

function withOutsider(token: string, variable: string) {
  const p = project({ config: { env_file: '.env' } });
  const outside = { kind: 'external', token_env: variable, lineage: 'openai' };
  const [drafter, second] = [p.harness('drafter', 'qwen'), p.harness('second', 'anthropic')];
  p.configure({ harnesses: { drafter, second, outside } });
  writeFiles(p.root, { '.env': `${variable}=${token}\n` });
  return p;
}

test('each token opens only its own routes, and a refused request changes nothing', async () => {
  const [p, other] = [withOutsider(OURS, 'OURS'), withOutsider(THEIRS, 'THEIRS')];
  // The other workspace names our variable too, but its own env_file does not set it.
  const [drafter, second] = [other.harness('drafter', 'qwen'), other.harness('second', 'anthropic')];
  other.configure({ harnesses: { drafter, second, outside: { kind: 'external', token_env: 'OURS', lineage: 'xai' } } });
  const { send, admin, link, origin } = await served(p, '.', `other=${other.root}`, '--allow-host', 'desk.test');
  const config = () => readFileSync(join(p.root, '.orchestrator/config.yaml'), 'utf8');
  const before = config();
  const status = async (...args: Parameters<typeof send>) => (await send(...args)).status;
  expect(link).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[\w-]{32}$/);

  const pages = ['', '/roadmap', '/task?id=T1', '/standups', '/settings/harnesses', '/settings/harness'];
  const reads = ['/', '/assets/app.js', `${API}/status`, `${API}/harnesses`, ...pages.map((path) => `/w/repo${path}`)];
  const pause = { body: { mode: 'paused' } };
  const writes: Array<[string, object]> = [
    [`${API}/mode`, pause],
    [`${API}/rulings`, { body: { verb: 'cancel', task: 'T1' } }],
    [`${API}/harnesses`, { body: { alias: 'new', kind: 'claude' } }],
    [`${API}/harnesses/outside`, { method: 'DELETE' }],
    [`${API}/harnesses/outside`, { method: 'PATCH', body: { enabled: false } }],
    [`${API}/harnesses/drafter/test`, { body: {} }],
    [`${API}/roles`, { method: 'PATCH', body: { planner: ['second'] } }],
  ];
  for (const token of [null, 'wrong', OURS]) {
    for (const path of [...reads, '/nowhere']) expect([path, await status(path, { token })]).toEqual([path, 401]);
    for (const [path, sent] of writes) expect([path, await status(path, { ...sent, token })]).toEqual([path, 401]);
  }
  for (const path of reads) expect([path, await status(path)]).toEqual([path, 200]);

  for (const token of [null, admin, THEIRS]) expect(await status('/api/ag-ui/repo', { token, body: CLAIM })).toBe(401);
  for (const name of ['other', 'unknown'])
    expect(await status(`/api/ag-ui/${name}`, { token: OURS, body: CLAIM })).toBe(401);

  // The link's cookie reads, but cannot change anything.
  const [cookie] = (await send(`/?token=${admin}`, { token: null })).headers['set-cookie'][0].split(';');
  expect(cookie).not.toContain(admin);
  expect(await status('/w/repo', { token: null, headers: { cookie } })).toBe(200);
  expect(await status(`${API}/mode`, { ...pause, token: null, headers: { cookie } })).toBe(401);
  expect(await status(`${API}/mode?token=${admin}`, { ...pause, token: null })).toBe(401);

  expect(await status('/', { headers: { host: 'elsewhere.test' } })).toBe(403);
  expect(await status('/', { headers: { host: 'desk.test', origin: 'https://desk.test' } })).toBe(200);
  for (const from of ['http://elsewhere.test', 'http://127.0.0.1:1', 'null'])
    expect(await status(`${API}/mode`, { ...pause, headers: { origin: from } })).toBe(403);

  const sha = 'a'.repeat(40);
  const bad: Array<[string, object, number, string]> = [
    [`${API}/mode`, { body: '{' }, 400, 'not valid JSON'],
    [`${API}/mode`, { body: { mode: 'off' } }, 400, 'body.mode'],
    [`${API}/mode`, { ...pause, headers: { 'content-type': 'text/plain' } }, 415, 'application/json'],
    [`${API}/rulings`, { body: { verb: 'retry', task: 'T1', note: 'x'.repeat(300_000) } }, 413, '256 KiB'],
    [`${API}/rulings`, { body: { verb: 'hold', task: 'T9' } }, 400, 'There is no task'],
    [`${API}/rulings`, { body: { verb: 'approve', task: 'T1' } }, 400, 'body.sha'],
    [`${API}/rulings`, { body: { verb: 'approve', task: 'T1', sha } }, 400, 'no finished commit'],
    [`${API}/harnesses/second`, { method: 'DELETE' }, 400, 'roles.reviewer'],
    [`${API}/harnesses/second`, { method: 'PATCH', body: { lineage: 'qwen' } }, 400, 'both qwen'],
    [`${API}/harnesses/second`, { method: 'PATCH', body: { env: '[*nothing]' } }, 400, 'env'],
    [`${API}/harnesses/nobody/test`, { body: {} }, 400, 'no harness named'],
    [`${API}/roles`, { method: 'PATCH', body: { boss: ['second'] } }, 400, 'boss'],
    ['/api/workspaces/unknown/mode', pause, 404, 'no such workspace'],
    ['/api/ag-ui/repo', { token: OURS, body: { threadId: 't' } }, 400, 'body.runId'],
    ['/api/ag-ui/repo', { token: OURS, body: { ...CLAIM, forwardedProps: {} } }, 400, 'must be claim_task'],
    ['/api/ag-ui/repo', { token: OURS, body: { ...CLAIM, state: 'x'.repeat(300_000) } }, 413, 'a new agent'],
    ['/w/repo/task?id=T9', {}, 404, 'There is no task'],
    ['/w/repo/roadmap?page=0', {}, 400, 'page must be'],
    ['/w/repo/standups?day=../config', {}, 404, 'no standup'],
    ['/w/repo/jobs/..%2F..', {}, 404, 'no such job'],
  ];
  for (const [path, sent, code, reason] of bad)
    expect(await send(path, sent), path).toMatchObject({ status: code, text: expect.stringContaining(reason) });

  expect(config()).toBe(before);
  expect([p, other].map(({ state }) => existsSync(state('ledger.json')))).toEqual([false, false]);
  expect(p.calls()).toEqual([]);
  expect(await status(`${API}/mode`, { ...pause, headers: { origin } })).toBe(200);
  expect(p.ledger().mode).toBe('paused');
  expect(existsSync(other.state('ledger.json'))).toBe(false);

  expect(await p.run('serve', '--port', new URL(origin).port)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('is in use'),
  });
  writeFiles(other.root, { '.env': `OURS=${THEIRS}\n` });
  const clash = await p.run('serve', '--port', '0', '.', `other=${other.root}`);
  expect([clash.code, clash.stderr]).toEqual([2, expect.stringContaining('give OURS different values')]);
});

test('signing in takes the printed link, or the token with a space after it', async () => {
  const { send, admin, link } = await served(project());
  for (const pasted of [link, `${admin} `]) {
    const { status, headers } = await send(`/?${new URLSearchParams({ tab: 'x', token: pasted }).toString()}`, {
      token: null,
    });
    expect([status, headers.location]).toEqual([302, `?tab=x&token=${admin}`]);
  }
  expect((await send(`/?token=${encodeURIComponent(`${link}x`)}`, { token: null })).status).toBe(401);
});
