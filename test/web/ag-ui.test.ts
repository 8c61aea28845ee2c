import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HttpAgent } from '@ag-ui/client';
import { expect, onTestFinished, test, vi } from 'vitest';
import { lockHolder } from '../../src/os/locks/lock.ts';
import { keptPath } from '../../src/os/state-folder.ts';
import { permitWaking } from '../../src/store/wake.ts';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';
import { until } from '../support/wait.ts';
import { served } from './served.ts';

const TOKENS = { OUTSIDE: 'the-token-of-outside', RIVAL: 'the-token-of-the-rival' };

async function start(config: object = {}) {
  const p = project({ env: TOKENS });
  const harnesses = {
    drafter: p.harness('drafter', 'qwen'),
    kin: p.harness('kin', 'openai'),
    second: p.harness('second', 'anthropic'),
    outside: { kind: 'external', token_env: 'OUTSIDE', lineage: 'openai' },
    rival: { kind: 'external', token_env: 'RIVAL', lineage: 'xai' },
  };
  p.configure({ harnesses, roles: { implementer: 'drafter', reviewer: ['kin', 'second'] }, ...config });
  const { origin, send } = await served(p);
  const connect = (token = TOKENS.OUTSIDE) =>
    new HttpAgent({ url: `${origin}/api/ag-ui/repo`, headers: { Authorization: `Bearer ${token}` } });
  const events = [];
  /** The run's result, or its RUN_ERROR. */
  const call = async (forwardedProps: object, token?: string) => {
    const { result } = await connect(token).runAgent(
      { forwardedProps },
      { onEvent: ({ event }) => void events.push(event) },
    );
    return result ?? events.at(-1);
  };
  const clone = join(p.home, 'outside');
  p.gitIn(p.home, 'clone', '--quiet', p.remote as string, clone);
  const push = (branch: string, files: Record<string, string>) => {
    writeFiles(clone, files);
    p.gitIn(clone, 'add', '--all');
    p.gitIn(clone, 'commit', '--message', 'Work');
    p.gitIn(clone, 'push', 'origin', `HEAD:refs/heads/${branch}`);
    return p.gitIn(clone, 'rev-parse', 'HEAD');
  };
  return { p, call, push, events, send, connect };
}

const refused = (words: string) => ({ type: 'RUN_ERROR', code: 'refused', message: expect.stringContaining(words) });

test('an outside harness claims and completes a task, which passes the gates and merges', async () => {
  const { p, call, push, events } = await start();
  const claims = await Promise.all([call({ action: 'claim_task' }), call({ action: 'claim_task' })]);
  expect(claims.filter(({ task }) => task === null)).toHaveLength(1);
  const { lease, branch, ...claimed } = claims.find(({ task }) => task !== null);
  expect(claimed).toMatchObject({ task: 'T1', repository: p.remote, base_sha: p.git('rev-parse', 'HEAD') });
  expect(claimed.prompt).toMatch(new RegExp(`T1: First[^]*push it to the branch ${branch}`));
  expect((await p.json('tick')).plan.dispatch).toEqual([]);

  const complete = (sha: string, token?: string) => call({ action: 'complete_task', lease, sha, usd: 1.5 }, token);
  expect(await complete(claimed.base_sha)).toMatchObject(refused('has not been pushed'));
  const idle = push(branch, { 'ROADMAP.md': '- [ ] T1: First\n\n' });
  expect(await complete(idle)).toMatchObject(refused('changes nothing outside the roadmap'));
  const sha = push(branch, { 'ROADMAP.md': '- [ ] T1: First\n', 'work.txt': 'from outside\n', BROKEN: '' });
  expect(await complete(idle)).toMatchObject(refused(`is at ${sha.slice(0, 7)}`));
  expect(await complete(sha)).toEqual({ harness: 'outside', task: 'T1' });
  // As if the server had died before it made the task's branch, and a tick had come before the second try.
  p.git('branch', '--delete', '--force', 'orchestrator/T1');
  await p.run('pause');
  await p.run('tick');
  expect(await complete(sha)).toEqual({ harness: 'outside', task: 'T1' });
  expect(p.git('rev-parse', 'orchestrator/T1')).toBe(sha);
  await p.run('resume');
  expect(events.filter(({ metadata }) => metadata?.harness !== 'outside')).toEqual([]);
  expect(await complete(sha, TOKENS.RIVAL)).toMatchObject(refused('rival holds no lease'));

  expect((await p.toIdle()).code).toBe(0);
  expect([p.onBase('work.txt'), p.onBase('ROADMAP.md')]).toEqual(['from outside', '- [x] T1: First']);
  // The failing check was found and fixed here, and the reviewer of the outside harness's own family was passed over.
  expect(p.filesOnBase()).not.toContain('BROKEN');
  expect(p.calls('reviewer').map(({ alias }) => alias)).toEqual(['second']);
  expect(p.ledger().finished[0].runs[0]).toEqual({
    role: 'implementer',
    alias: 'outside',
    lineage: 'openai',
    usd: 1.5,
  });
  expect(readFileSync(p.state('events.jsonl'), 'utf8')).toMatch(/implement-started.*"alias":"outside"/);
  expect(p.git('ls-remote', '--heads', 'origin')).not.toContain('orchestrator/');

  expect(await complete(sha)).toEqual({ harness: 'outside', task: 'T1' });
  expect(await complete(sha, TOKENS.RIVAL)).toMatchObject(refused('rival holds no lease'));
  expect(await call({ action: 'claim_task' })).toMatchObject({ task: null });
  p.push({ 'ROADMAP.md': '- [x] T1: First\n- [ ] T2: Just pushed\n' });
  expect(await call({ action: 'claim_task' })).toMatchObject({ task: 'T2' });
});

test('an outside harness may find its task already done, which the gates then judge', async () => {
  const { p, call } = await start();
  const { lease, branch, base_sha: sha, prompt } = await call({ action: 'claim_task' });
  expect(prompt).not.toContain('RESULT:');
  p.git('push', 'origin', `${sha}:refs/heads/${branch}`);
  await call({ action: 'complete_task', lease, sha, summary: `Already done, in check.mjs. I am ${TOKENS.OUTSIDE}.` });
  expect(readFileSync(p.state('jobs', lease, 'result.json'), 'utf8')).toContain('I am ***.');
  expect((await p.toIdle()).code).toBe(0);
  expect(p.calls().map(({ role }) => role)).toEqual(['reviewer']);
  expect(p.onBase('ROADMAP.md')).toBe('- [x] T1: First');
});

test('a lease that is over cannot be completed, and what it pushed stays apart', async () => {
  // With no implementer here, every task waits for an outside harness.
  const { p, call, push, send } = await start({ roles: { fixer: 'drafter', reviewer: 'second' } });
  const first = await call({ action: 'claim_task' });
  const ledger = p.ledger();
  ledger.changes[0].jobs[0].lease.until = Date.now();
  writeFileSync(p.state('ledger.json'), JSON.stringify(ledger));
  writeFileSync(p.state('jobs', first.lease, 'spec.json'), JSON.stringify({ job: ledger.changes[0].jobs[0] }));
  expect((await send(`/w/repo/jobs/${first.lease}`)).text).toContain('the lease to outside expired');
  const sha = push(first.branch, { 'late.txt': 'late\n' });
  expect(await call({ action: 'complete_task', lease: first.lease, sha })).toMatchObject(refused('expired'));

  expect((await p.json('tick')).plan.waits).toMatchObject([{ detail: expect.stringContaining('outside harness') }]);
  const second = await call({ action: 'claim_task' }, TOKENS.RIVAL);
  expect(second.task).toBe('T1');
  expect(second.branch).not.toBe(first.branch);
  await call({ action: 'release_task', lease: second.lease, blocked: 'Which port?' }, TOKENS.RIVAL);
  expect((await p.json('status')).action_items).toMatchObject([
    { message: expect.stringContaining('asks: Which port?') },
  ]);
  expect(p.git('ls-remote', 'origin', first.branch)).toContain(sha);
  expect(p.git('branch', '--list', 'orchestrator/*')).toBe('');
});

test('a caller that puts the action elsewhere is told where it goes, and a button wakes a permitted tick', async () => {
  const { p, send, connect } = await start({ roles: { fixer: 'drafter', reviewer: 'second' } });
  const told = "Send forwardedProps: { action: 'claim_task' }";
  // The client prints each refusal as well as throwing it.
  const printed = vi.spyOn(console, 'error').mockReturnValue();
  onTestFinished(() => printed.mockRestore());
  const talker = connect();
  talker.addMessage({ id: '1', role: 'user', content: 'claim_task' });
  await expect(talker.runAgent()).rejects.toThrow(told);
  const tools = [{ name: 'claim_task', description: '', parameters: {} }];
  for (const input of [{ tools }, { forwardedProps: { tool: 'claim_task' } }, { forwardedProps: 'claim_task' }])
    await expect(connect().runAgent(input)).rejects.toThrow(told);

  await permitWaking(p.root, Date.now() + 60_000);
  await send('/api/workspaces/repo/mode', { body: { mode: 'running' } });
  const ticked = () => existsSync(join(p.root, '.orchestrator/standup'));
  await until(async () => ticked() && !(await lockHolder(keptPath(p.root, 'lock'))), 'a whole tick');
});
