import { expect } from 'vitest';
import { project } from '../../support/project.ts';
import { writeFiles } from '../../support/temp.ts';
import { until } from '../../support/wait.ts';
import { served } from '../../web/served.ts';
import { browse, expectToFit, test } from './browser.ts';

async function taskPage(p: ReturnType<typeof project>) {
  const { link, origin } = await served(p);
  const open = await browse(link);
  await open.page.goto(`${origin}/w/repo/task?id=T1`);
  /** Clicks, and waits for the server's reply to be shown. */
  const press = async (name: string | RegExp, reply: string | RegExp) => {
    await open.button(name).click();
    await open.page.locator('#toast.good').getByText(reply).waitFor();
  };
  return { ...open, press };
}

test('answers a held task, overrules its BLOCK, releases it, and reverts it', async () => {
  const p = project({
    config: { caps: { fixers: 0 } },
    agents: {
      implementer: (a) => (a.turn === 1 ? 'RESULT: blocked which port?' : a.write('port.txt')),
      reviewer: (a) => (a.task === 'T1' ? 'VERDICT: BLOCK it has no tests' : 'VERDICT: SIGN-OFF'),
    },
  });
  await p.toIdle();
  const { page, faults, button, press } = await taskPage(p);
  const answer = page.getByLabel('Your answer for T1');
  await answer.fill('   ');
  expect(await page.locator('input[name=text]:invalid').count()).toBe(1);
  await answer.fill('Port 8080.');
  await press('Hold T1', 'held');
  expect(await answer.inputValue()).toBe('Port 8080.');
  await press('Answer T1', 'answered');
  await p.toIdle();
  expect(p.calls('implementer')[1].prompt).toContain('Port 8080.');

  // The open page may have shown the work before it was marked done, and would stay with that commit.
  await page.reload();
  await page.getByLabel('Why the BLOCK is mistaken').fill('It is only a setting.');
  await expectToFit(page);
  await press(/^Overrule \w+ of T1/, 'overruled');
  expect((await p.toIdle()).code).toBe(3);
  expect(p.merged()).toEqual([]);
  await page.locator('h1').getByText('held').waitFor();
  expect(await button('Retry T1').and(page.locator(':enabled')).count()).toBe(0);
  await press('Release T1', 'lifted the hold');
  await p.toIdle();
  expect(p.filesOnBase()).toContain('port.txt');

  await page.getByLabel('What is wrong with it').fill('That port is taken.');
  await press('Revert T1', 'out of main');
  expect(await page.locator('#timeline blockquote').allInnerTexts()).toEqual([
    'Port 8080.',
    'It is only a setting.',
    'That port is taken.',
  ]);
  await p.toIdle();
  expect(p.filesOnBase()).not.toContain('port.txt');
  await page.locator('#timeline').getByText('taken out again by revert-T1').waitFor();
  expect(await button('Retry T1').and(page.locator(':enabled')).count()).toBe(0);
  expect(faults).toEqual([]);
});

test('steers, stops and takes a running task, and hands it back', async () => {
  const p = project({ agents: { implementer: (a) => a.gate() } });
  const agentNumber = async (count: number) => {
    await p.run('tick');
    await until(() => p.calls('implementer').length === count, 'the agent to start');
  };
  await agentNumber(1);
  const { page, faults, press } = await taskPage(p);
  const note = page.getByLabel('A note to its agents');
  await note.fill('Keep it short.');
  await press('Note T1', 'will not see it');
  await note.fill('Use the helper.');
  await press('Note now T1', 'starts again');
  await agentNumber(2);
  expect(p.calls('implementer')[1].prompt).toMatch(/Keep it short[^]*Use the helper/);

  await press('Stop T1', 'stopped, and 1 job ended');
  expect((await p.json('tick')).plan.dispatch).toEqual([]);
  await press('Release T1', 'lifted the stop');
  await agentNumber(3);
  await press('Take T1', p.worktree('T1'));
  writeFiles(p.worktree('T1'), { 'by-hand.txt': 'mine\n' });
  await press('Hand back T1', 'handed back');
  expect((await p.toIdle()).code).toBe(0);
  expect([p.onBase('by-hand.txt'), p.calls('implementer').length]).toEqual(['mine', 3]);
  expect(faults).toEqual([]);
});

test('an answer that was typed for one question is kept, and never sent for the next', async () => {
  const p = project({ agents: { implementer: (a) => `RESULT: blocked question ${a.turn}?` } });
  await p.toIdle();
  const { page, button } = await browse((await served(p)).link);
  await page.getByLabel('Your answer for T1').fill('Half an answer');
  await p.run('answer', 'T1', 'From the terminal.');
  await p.toIdle();
  await page.getByText('question 2?').waitFor();
  expect(await page.locator('[data-gone] input').inputValue()).toBe('Half an answer');
  const live = page.locator('form').filter({ has: button('Answer T1').and(page.locator(':enabled')) });
  expect(await live.getByRole('textbox').inputValue()).toBe('');
});

test('a field keeps the focus when a row above it goes', async () => {
  const p = project({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second\n- [ ] T3: Third\n',
    config: { merge: { auto: false } },
    agents: { implementer: (a) => (a.task === 'T3' ? 'RESULT: blocked which port?' : a.write(`${a.task}.txt`)) },
  });
  await p.toIdle();
  const { page } = await browse((await served(p)).link);
  await page.getByLabel('Your answer for T3').fill('Port');
  await page.locator('#approvals').waitFor();
  await p.run('cancel', 'T1');
  await page.locator('#approvals').waitFor({ state: 'detached' });
  await page.keyboard.type(' 8080');
  expect(await page.getByLabel('Your answer for T3').inputValue()).toBe('Port 8080');
});
