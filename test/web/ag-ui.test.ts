import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HttpAgent } from '@ag-ui/client';
import { expect, test } from 'vitest';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';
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
  const { origin } = await served(p);
  const events = [];
  /** The run's result, or its RUN_ERROR. */
  const call = async (forwardedProps: object, token = TOKENS.OUTSIDE) => {
    const agent = new HttpAgent({ url: `${origin}/api/ag-ui/repo`, headers: { Authorization: `Bearer ${token}` } });
    const { result } = await agent.runAgent({ forwardedProps }, { onEvent: ({ event }) => void events.push(event) });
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
  return { p, call, push, events };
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
  expect(await complete(sha)).toEqual({ harness: 'outside', task: 'T1' });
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
});

test('a lease that is over cannot be completed, and what it pushed stays apart', async () => {
  // With no implementer here, every task waits for an outside harness.
  const { p, call, push } = await start({ roles: { fixer: 'drafter', reviewer: 'second' } });
  const first = await call({ action: 'claim_task' });
  const ledger = p.ledger();
  ledger.changes[0].jobs[0].lease.until = Date.now();
  writeFileSync(p.state('ledger.json'), JSON.stringify(ledger));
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
