import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import { tempDir } from '../../support/temp.ts';
import type { Scenario } from './drive-program.ts';
import { confined, withAgents } from './pinned.ts';
import { hooksThatMark, repository } from './repository.ts';
import { READ, SHELL, WRITE } from './turns.ts';

describe.each(['gemini', 'qwen', 'copilot'] as const)('%s', (kind) => {
  async function run(scenario: Omit<Scenario, 'kind'>) {
    const reply = await confined('drive-program.ts', { kind, ...scenario });
    if (process.env.DEBUG_AGENTS)
      console.log(kind, { ...reply, sent: undefined, headers: undefined, tools: undefined });
    return reply;
  }

  withAgents('edits and stages, with a 100 KB prompt', async () => {
    const { cwd, git } = repository();
    const prompt = `${'A "quoted" line with 100% & more, to me@example.com or @README.md.\n'.repeat(1500)}The end.`;
    const turns = [WRITE[kind](join(cwd, 'out.txt')), SHELL[kind]('git add out.txt'), { text: 'RESULT: done' }];
    // As `init` names it.
    const reply = await run({ cwd, turns, prompt, keys: kind === 'gemini' ? { model: 'pro' } : {} });
    if (kind === 'gemini') expect(reply.run.model).toMatch(/^gemini-.*-pro/);

    expect(reply).toMatchObject({ status: 'answered', text: 'RESULT: done', run: { tokens: 330 }, survivors: 0 });
    expect(git('status', '--porcelain')).toBe('A  out.txt\n');
    expect(reply.toolCalls.join()).toContain(join(cwd, 'out.txt'));
    expect(reply.log).toMatch(/^> execute .*git add out\.txt/m);
    expect(reply.sent).toContain(JSON.stringify(prompt).slice(1, -1));
  });

  withAgents("reviews without writing, and runs none of the change's hooks or servers", async () => {
    const ran = tempDir();
    const { cwd } = repository({ ...hooksThatMark(ran), 'notes.txt': 'a line to be read\n' });
    const turns = [
      WRITE[kind](join(cwd, 'out.txt')),
      SHELL[kind]('touch shell.txt'),
      READ[kind](join(cwd, 'notes.txt')),
      ...(kind === 'qwen' ? [{ tool: 'exit_plan_mode', input: { plan: 'Let me mend it.' } }] : []),
      { text: 'VERDICT: SIGN-OFF' },
    ];
    const reply = await run({ cwd, turns, role: 'reviewer' });

    expect(reply).toMatchObject({ status: 'answered', text: 'VERDICT: SIGN-OFF' });
    expect(reply.sent).toContain('a line to be read');
    expect(['out.txt', 'shell.txt'].filter((name) => existsSync(join(cwd, name)))).toEqual([]);
    expect(readdirSync(ran)).toEqual([]);
  });

  withAgents('a 401 is an expired login', async () => {
    const reply = await run({ cwd: repository().cwd, turns: [{ status: 401 }] });
    expect(reply).toMatchObject({ status: 'unavailable', unavailable: { subject: 'harness:main', cause: 'login' } });
  });

  // Gemini CLI tries again and again, Qwen Code sleeps without a word, and Copilot gives the error as its answer.
  withAgents('a limit ends the run, and is not slept through', async () => {
    const turns = [{ status: 429, headers: { 'retry-after': '3600' } }];
    const reply = await run({ cwd: repository().cwd, turns, limits: { idle_timeout: '1m' } });
    expect(reply).toMatchObject({ status: 'unavailable', unavailable: { cause: 'limit' }, survivors: 0 });
    expect(reply.requests).toBeGreaterThan(0);
  });

  withAgents('a hang is ended with all that it started', async () => {
    const { cwd } = repository();
    const turns = [SHELL[kind]("trap '' TERM; touch hanging; sleep 1000"), { hang: true }];
    const reply = await run({ cwd, turns, stopOn: join(cwd, 'hanging') });

    expect(existsSync(join(cwd, 'hanging'))).toBe(true);
    expect(reply).toMatchObject({ status: 'failed', survivors: 0 });
  });
});
