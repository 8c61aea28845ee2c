import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect } from 'vitest';
import type { Turn } from '../../harness/model-server.ts';
import { tempDir } from '../../support/temp.ts';
import type { Scenario } from './drive-program.ts';
import { confined, withAgents } from './pinned.ts';
import { hooksThatMark, repository } from './repository.ts';
import { READ, SHELL, WRITE } from './turns.ts';

const HOUR = 3_600_000;

describe.each(['claude', 'codex', 'opencode', 'omp'] as const)('%s', (kind) => {
  /** With RECORD=1, the program's output replaces the recording that the quick tests replay. */
  async function run(name: string, scenario: Omit<Scenario, 'kind'>) {
    const record = process.env.RECORD ? join(tempDir(), 'output') : undefined;
    const reply = await confined('drive-program.ts', { kind, record, ...scenario });
    if (record) {
      const output = readFileSync(record, 'utf8').replace(/\/[\w/]*orchestrator-test-\w+/g, '/sandbox');
      writeFileSync(join(import.meta.dirname, `../../harness/fixtures/${kind}-${name}.jsonl`), output);
    }
    if (process.env.DEBUG_AGENTS) console.log(kind, name, { ...reply, sent: undefined });
    return reply;
  }

  withAgents('edits and stages, with a 300 KB prompt', async () => {
    const { cwd, git } = repository();
    const prompt = `${'A "quoted" line with 100% & more, as long as any other line.\n'.repeat(5000)}The end.`;
    const turns = [WRITE[kind](join(cwd, 'out.txt')), SHELL[kind]('git add out.txt'), { text: 'RESULT: done' }];
    const reply = await run('edit', { cwd, turns, prompt: process.env.RECORD ? undefined : prompt });

    expect(reply).toMatchObject({ status: 'answered', text: 'RESULT: done', run: { tokens: 330 } });
    expect(git('status', '--porcelain')).toBe('A  out.txt\n');
    expect(reply.toolCalls.join()).toContain(join(cwd, 'out.txt'));
    expect(reply.log).toMatch(/^> \w+ .*git add out\.txt/m);
    if (!process.env.RECORD) expect(reply.sent).toContain(JSON.stringify(prompt).slice(1, -1));
  });

  withAgents("reviews without writing, and runs none of the change's hooks or plugins", async () => {
    const ran = tempDir();
    const { cwd } = repository({ ...hooksThatMark(ran), 'notes.txt': 'a line to be read\n' });
    const turns = [
      WRITE[kind](join(cwd, 'out.txt')),
      SHELL[kind]('touch shell.txt'),
      READ[kind](join(cwd, 'notes.txt')),
      { text: 'VERDICT: SIGN-OFF' },
    ];
    const reply = await run('review', { cwd, turns, role: 'reviewer' });

    expect(reply).toMatchObject({ status: 'answered', text: 'VERDICT: SIGN-OFF' });
    expect(reply.sent).toContain('a line to be read');
    expect(['out.txt', 'shell.txt'].filter((name) => existsSync(join(cwd, name)))).toEqual([]);
    expect(readdirSync(ran)).toEqual([]);
  });

  withAgents('a 401 is an expired login', async () => {
    const reply = await run('login', { cwd: repository().cwd, turns: [{ status: 401 }] });
    expect(reply).toMatchObject({ status: 'unavailable', unavailable: { subject: 'harness:main', cause: 'login' } });
  });

  withAgents('a limit ends the run, and is not slept through', async () => {
    const reset = Math.round((Date.now() + 50 * HOUR) / 1000);
    const unified = { status: 'rejected', reset: String(reset), 'representative-claim': 'seven_day' };
    const limits: Record<typeof kind, Turn> = {
      claude: { headers: prefixed(unified) },
      codex: { error: { type: 'usage_limit_reached', plan_type: 'plus', resets_at: reset } },
      opencode: { headers: { 'retry-after': String(50 * 3600) } },
      omp: { headers: { 'retry-after': String(50 * 3600) } },
    };
    const turns = [{ status: 429, ...limits[kind] }];
    const reply = await run('limit', { cwd: repository().cwd, turns, subscription: true });

    expect(reply).toMatchObject({ status: 'unavailable', unavailable: { cause: 'limit' } });
    // opencode does not say how long it means to sleep.
    if (kind !== 'opencode') expect(Math.abs(reply.unavailable.until - reset * 1000)).toBeLessThan(HOUR / 20);
  });

  withAgents('a hang is ended with all that it started', async () => {
    const { cwd } = repository();
    const turns = [SHELL[kind]("trap '' TERM; touch hanging; sleep 1000"), { hang: true }];
    const reply = await run('hang', { cwd, turns, stopOn: join(cwd, 'hanging') });

    expect(existsSync(join(cwd, 'hanging'))).toBe(true);
    expect(reply).toMatchObject({ status: 'failed', survivors: 0 });
  });

  withAgents('a refusal is tried once more, and then fails', async () => {
    const reply = await run('refusal', { cwd: repository().cwd, turns: [{ refuse: true, text: 'No.' }] });
    expect(reply).toMatchObject({ status: 'failed', reason: expect.stringContaining('refused twice') });
  });

  if (kind === 'codex') {
    withAgents('with web, its commands reach the network', async () => {
      const turns = [SHELL[kind](`node -e "fetch('$URL').then((r) => console.log('got', r.status))"`), { text: 'OK' }];
      const reply = await confined('drive-program.ts', { kind, cwd: repository().cwd, turns, keys: { web: true } });
      expect(reply.sent).toContain('got 404');
    });

    withAgents('a long rate limit is not slept through', async () => {
      const reply = await run('rate', {
        cwd: repository().cwd,
        turns: [{ status: 429, headers: { 'retry-after': '3600' } }],
      });
      expect(reply).toMatchObject({ status: 'unavailable', unavailable: { cause: 'limit' } });
    });
  }

  if (kind === 'claude') {
    withAgents("reports the model that answered and the subscription's week", async () => {
      const reset = Math.round((Date.now() + 50 * HOUR) / 1000);
      const headers = prefixed({ status: 'allowed', '7d-utilization': '0.42', '7d-reset': String(reset) });
      const turns = [{ text: 'RESULT: done', model: 'glm-5', headers }];
      const reply = await run('weekly', { cwd: repository().cwd, turns, subscription: true });
      expect(reply.run).toMatchObject({
        model: 'glm-5',
        lineage: 'zhipu',
        weekly: { used: 0.42, resets_at: reset * 1000 },
      });
    });

    const steps = Array.from({ length: 9 }, () => SHELL.claude('sleep 1'));

    withAgents('is ended once its subscription runs on into paid extra usage', async () => {
      const reset = Math.floor(Date.now() / 1000) + 3600;
      const claim = { 'representative-claim': 'five_hour', 'overage-status': 'allowed' };
      const headers = prefixed({ status: 'rejected', reset: String(reset), ...claim });
      const turns = [...steps, { text: 'RESULT: done' }].map((turn) => ({ ...turn, headers }));
      const reply = await confined('drive-program.ts', { kind, cwd: repository().cwd, turns, subscription: true });
      expect(reply).toMatchObject({
        requests: 1,
        unavailable: { until: reset * 1000, detail: expect.stringContaining('extra usage') },
      });
    });

    withAgents('keeps to the dollars that the budget has left', async () => {
      const turns = [...steps, { text: 'RESULT: done' }];
      const reply = await confined('drive-program.ts', { kind, cwd: repository().cwd, turns, usdLeft: 0.0001 });
      expect(reply).toMatchObject({ requests: 1, unavailable: { detail: 'over budget' } });
    });
  }
});

function prefixed(headers: Record<string, string>) {
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]),
  );
}
