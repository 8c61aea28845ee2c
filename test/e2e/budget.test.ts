import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ask } from '../harness/ask.ts';
import { type Options, project } from '../support/project.ts';
import { tempDir, writeFiles } from '../support/temp.ts';
import { until } from '../support/wait.ts';

const RESET = Math.floor(Date.now() / 1000) + 3600;
const BILLED = {
  type: 'rate_limit_event',
  rate_limit_info: { status: 'rejected', resetsAt: RESET, isUsingOverage: true },
};
const used = (tokens: number) => ({
  type: 'assistant',
  message: { id: 'm', model: 'claude-sonnet-5', usage: { input_tokens: tokens }, content: [] },
});
const answer = (result: string, total_cost_usd = 1) => ({ type: 'result', is_error: false, result, total_cost_usd });

/** A script that edits a file and prints these events as Claude Code would. Unless the last is a result, it goes on for ever. */
function claudeSaying(...events: Array<{ type: string }>) {
  const folder = tempDir();
  writeFiles(folder, {
    'claude.cjs': `require('fs').writeFileSync('work.txt', process.argv.join(' '));
      for (const event of ${JSON.stringify(events)}) console.log(JSON.stringify(event));
      if (${events.at(-1)?.type !== 'result'}) setInterval(() => {}, 1000);`,
  });
  return { kind: 'claude', command: [process.execPath, join(folder, 'claude.cjs')] };
}

function withDrafter(drafter: object, options: Options) {
  const p = project(options);
  p.configure({ harnesses: { drafter, second: p.harness('second', 'openai') } });
  return p;
}

test('paid extra usage ends the run and pauses the harness until the reset, unless the budget allows it', async () => {
  const unavailable = { subject: 'harness:main', until: RESET * 1000, detail: expect.stringContaining('extra usage') };
  expect(await ask(claudeSaying(BILLED), { cwd: tempDir() })).toMatchObject({ status: 'unavailable', unavailable });
  const finishing = claudeSaying(BILLED, answer('RESULT: done'));
  expect((await ask(finishing, { cwd: tempDir() })).run).toMatchObject({ unavailable });
  const allowed = await ask(finishing, { cwd: tempDir(), budget: { extra_usage: true } });
  expect([allowed.status, allowed.run.unavailable]).toEqual(['answered', undefined]);
});

test('a job that passes per_task is ended with its work kept, and its harness does not rest', async () => {
  const p = withDrafter(claudeSaying(used(1200)), { config: { budget: { per_task: { tokens: 1000, usd: 2.5 } } } });
  await p.step();
  await p.step();
  expect((await p.json('status')).action_items).toMatchObject([
    { message: expect.stringContaining('budget.per_task'), command: 'orchestrator retry T1' },
  ]);
  expect(fs.readFileSync(join(p.worktree('T1'), 'work.txt'), 'utf8')).toContain('--max-budget-usd 2.5');
  expect(p.ledger().troubles).toEqual([]);
});

test("running jobs share per_day: one that passes it only with another's spend is ended", async () => {
  const config = { budget: { per_day: { tokens: 1000 } } };
  const p = withDrafter(claudeSaying(used(600)), { config, roadmap: '- [ ] T1: First\n- [ ] T2: Second\n' });
  await p.run('tick');
  const results = () =>
    fs
      .readdirSync(p.state('jobs'))
      .map((id) => p.state('jobs', id, 'result.json'))
      .filter((path) => fs.existsSync(path));
  await until(() => results().length > 0, 'a job to be ended');
  expect(JSON.parse(fs.readFileSync(results()[0], 'utf8')).outcome).toMatchObject({
    kind: 'unavailable',
    unavailable: { detail: expect.stringContaining('budget.per_day') },
  });
});

test('a draft counts against the day, and none starts once that is spent', async () => {
  const list = '- [ ] N1: Add it\n  - Files: a.js\n  - Done when: it is there\n  - Proof: `true`\n';
  const p = withDrafter(claudeSaying(answer(list, 3)), { config: { budget: { per_day: { usd: 2 } } } });
  expect(await p.run('draft', 'A goal')).toMatchObject({ code: 0 });
  expect(await p.run('draft', 'Another')).toMatchObject({ code: 1, stderr: expect.stringContaining('$3.00 of $2.00') });
  expect((await p.run('why', 'T1')).stdout).toContain('budget.per_day');
});
