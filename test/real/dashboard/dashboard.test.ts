import { readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { makeDemoRepository } from '../../../src/setup/demo-repository.ts';
import { COMMAND, isolatedEnv, project } from '../../support/project.ts';
import { tempDir } from '../../support/temp.ts';
import { served } from '../../web/served.ts';
import { browse, goBy, tabTo, test } from './browser.ts';

test('follows the demo to its end without a reload, and answers its question by keyboard', async () => {
  const root = await makeDemoRepository();
  onTestFinished(() => rmSync(dirname(root), { recursive: true, force: true, maxRetries: 10 }));
  const env = isolatedEnv(tempDir());
  const run = () =>
    execa(process.execPath, [COMMAND, 'run', '--until-idle'], { cwd: root, env, extendEnv: false, reject: false });
  const { link, stop } = await served({ root, env });
  const { page, faults, follow } = await browse(link);
  let loads = 0;
  page.on('load', () => loads++);
  await page.getByRole('heading', { name: '1 of 5 tasks done' }).waitFor();
  expect(page.url()).not.toContain('token');

  const first = run();
  await page.locator('#jobs li').first().waitFor();
  await tabTo(page, page.getByLabel('Your answer for T4'));
  await page.keyboard.type('Round halves');
  expect((await first).exitCode).toBe(3);
  // What was typed, and the focus, outlive the updates in between.
  await page.getByRole('heading', { name: '3 of 5 tasks done' }).waitFor();
  await page.keyboard.type(' up.\n');
  await page.getByText('T4: answered').waitFor();
  expect((await run()).exitCode).toBe(0);
  await page.getByRole('heading', { name: '6 of 6 tasks done' }).waitFor();
  expect(loads).toBe(0);

  await follow('Roadmap');
  expect(await page.locator('.node.done').count()).toBe(4);
  await page.getByRole('searchbox').pressSequentially('nobody');
  await page.getByRole('heading', { name: '1 of 6 tasks' }).waitFor();
  await goBy(page.locator('#tasks').getByRole('link'));
  expect(await page.locator('#timeline').textContent()).toMatch(/implementer drafter[^]*BLOCK[^]*SIGN-OFF[^]*merged/);
  expect(await page.locator('#evidence').textContent()).toMatch(/head\s+pass/);
  expect(await page.locator('#diff').textContent()).toContain('Number.isInteger(people)');
  await goBy(page.locator('#timeline').getByRole('link', { name: 'review' }).first());
  expect(await page.locator('#log').textContent()).toContain('VERDICT: BLOCK');
  await follow('Standups');
  await page.getByText('Refuse a party of nobody').first().waitFor();

  await stop();
  await page.getByText('This page is out of date').waitFor();
  expect(faults).toEqual([]);
});

test('approves a held change, holds and cancels tasks, and pauses', async () => {
  const title = 'Edit CI `<img src=x onerror=alert(1)>`';
  const p = project({
    roadmap: `- [ ] T1: ${title}\n- [ ] T2: Second (after: T1)\n`,
    // Nothing is stacked on an edit of agents' instructions, so T2 has yet to start.
    agents: {
      implementer: (a) => ['.github/workflows/ci.yml', 'AGENTS.md'].forEach((path) => a.write(path, 'on: push\n')),
    },
  });
  expect((await p.toIdle()).code).toBe(3);
  const { page, faults, button, follow } = await browse((await served(p)).link);
  expect(await page.locator('#action-items').textContent()).toContain('<img src=x onerror=alert(1)>');

  await button('Pause').click();
  await page.locator('h1').getByText('paused').waitFor();
  await button('Drain').click();
  await page.locator('h1').getByText('draining').waitFor();
  await button('Resume').first().click();
  await page.locator('h1').getByText('draining').waitFor({ state: 'detached' });
  await button('Hold T1').click();
  await button('Release T1').click();
  await page.getByText('lifted the hold').waitFor();

  const head = p.git('rev-parse', 'orchestrator/T1');
  await tabTo(page, button(`Approve ${head.slice(0, 7)} of T1`));
  await page.keyboard.press('Enter');
  await page.getByText('Nothing needs you').waitFor();
  expect(p.ledger()).toMatchObject({ mode: 'running', changes: [{ approved: [head] }] });

  await follow('Roadmap');
  await follow('T2 Second');
  await button('Cancel T2').click();
  await page.locator('h1').getByText('skipped').waitFor();
  expect((await p.toIdle()).code).toBe(0);
  expect(p.onBase('.github/workflows/ci.yml')).toBe('on: push');
  expect(faults).toEqual([]);
});

test('adds, tests, routes, edits, disables and deletes a harness', async () => {
  const p = project();
  const config = () => readFileSync(join(p.root, '.orchestrator/config.yaml'), 'utf8');
  const before = config();
  const { page, faults, button, follow } = await browse((await served(p)).link);
  const row = page.getByRole('row').filter({ hasText: 'third' });

  await follow('Settings');
  await follow('Add a harness');
  await page.getByLabel('Name').fill('third');
  await page.getByLabel('Kind').selectOption('command');
  await page.getByLabel('Command').fill(JSON.stringify(p.harness('third').command));
  await button('Save').click();
  await page.getByText('State its lineage').waitFor();
  expect(config()).toBe(before);
  await page.getByLabel('Lineage').fill('mistral');
  await goBy(button('Save'));

  await button('Test third').click();
  await row.getByText(/Answered in \d+ ms/).waitFor();
  expect(p.calls().map(({ alias }) => alias)).toEqual(['third']);

  await page.getByLabel('reviewer, choice 1').selectOption('drafter');
  await button('Save routing').click();
  await page.getByText('are both qwen models').waitFor();
  await page.getByLabel('reviewer, choice 1').selectOption('third');
  await page.getByLabel('reviewer, choice 2').selectOption('second');
  await button('Save routing').click();
  await row.getByText('reviewer').waitFor();
  expect(config()).toMatch(/reviewer: \[ ?third, second ?\]/);
  expect(await page.getByLabel('reviewer, choice 3').inputValue()).toBe('');

  await follow('Edit third');
  await page.getByLabel('Command').fill('echo no such model >&2; exit 3');
  await goBy(button('Save'));
  await button('Test third').click();
  await row.getByText(/Failed: .*3/).waitFor();
  await button('Disable third').click();
  await button('Enable third').click();
  await row.getByText('ready', { exact: true }).waitFor();

  await button('Delete third').click();
  await page.getByText('Removed third').waitFor();
  expect(config()).toBe(before);
  expect(faults).toEqual([]);
});
