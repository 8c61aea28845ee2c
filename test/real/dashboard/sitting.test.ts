import { expect, test as plainTest } from 'vitest';
import { project } from '../../support/project.ts';
import { served } from '../../web/served.ts';
import { browse, expectToFit, goBy, test } from './browser.ts';

const SECRET = 'made-up-value-3f9a7c1e5b';

/** Three tasks in a chain, each reviewed and waiting for its approval. */
async function stackOfThree() {
  const p = project({
    roadmap: '- [ ] T1: Add the table\n- [ ] T2: Fill the table (after: T1)\n- [ ] T3: Show the table (after: T2)\n',
    config: { merge: { auto: false } },
    agents: {
      implementer: (a) => a.write(`${a.task}.txt`, `work of ${a.task} \u001B[2J made-up-value-3f9a7c1e5b\n`),
      reviewer: (a) => `What I made of ${a.task} <b>\u001B[2J\nVERDICT: SIGN-OFF`,
    },
  });
  expect((await p.toIdle()).code).toBe(3);
  return p;
}

plainTest('in the terminal, the owner reads a stack in order and approves it with the suggested command', async () => {
  const p = await stackOfThree();
  const words = 'T1, then T2, then T3. If T1 is rejected, T2 and T3 are at risk.';
  const { command } = (await p.json('status')).stacks[0];
  for (const args of [['status'], ['why', 'T3'], ['standup']]) {
    const { stdout } = await p.run(...args);
    expect(stdout).toContain(words);
    expect(stdout).toContain(command);
  }

  // It becomes a secret only now, or the screen would have held the changes.
  p.env.SERVICE_TOKEN = SECRET;
  const { stdout } = await p.run('diff', 't2');
  expect(stdout).toMatch(/\+work of T2 <U\+001B>\[2J \*\*\*\n[^]*Stacked on T1[^]*What I made of T2[^]*diff T3$/);
  for (const absent of ['T1.txt', 'T3.txt', '\u001B']) expect(stdout).not.toContain(absent);
  const json = await p.json('diff', 'T2');
  expect(json).toMatchObject({ on: ['T1'], at_risk: ['T3'], reason: 'approval', review: { signed_off: true } });
  expect(json.files.map(({ name }) => name)).toEqual(['ROADMAP.md', 'T2.txt']);
  expect(JSON.stringify(json)).not.toContain(SECRET);
  delete p.env.SERVICE_TOKEN;

  const given = command.split(' ').slice(1);
  const [first, second] = given.at(-1).split(',');
  expect(await p.run(...given.with(-1, first))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('1 commit for 3'),
  });
  const stale = await p.run(...given.with(-1, `${first},${second},${first}`));
  expect(stale).toMatchObject({ code: 2, stderr: expect.stringContaining('T3 is now at') });
  expect(p.ledger().changes.map(({ approved }) => approved.length)).toEqual([1, 1, 0]);
  expect((await p.run(...given)).code).toBe(0);
  expect((await p.toIdle()).code).toBe(0);
  expect((await p.json('diff', 'T3')).files.map(({ name }) => name)).toEqual(['ROADMAP.md', 'T3.txt']);
});

test('the dashboard leads through the waiting changes, each with its own patch and review', async () => {
  const p = await stackOfThree();
  const { page, faults, button, follow } = await browse((await served(p)).link);
  expect(await page.locator('#stacks').innerText()).toMatch(
    /If T1 is rejected, T2 and T3 are at risk[^]*On T1[^]*On T2/,
  );
  const expectToShow = async (task: string) => {
    await page.locator('h1').getByText(task).waitFor();
    expect(await page.locator('#diff summary code').allTextContents()).toEqual(['ROADMAP.md', `${task}.txt`]);
    expect(await page.locator('#review').innerText()).toContain(`What I made of ${task} <b>`);
  };

  await follow('Read them in order');
  await expectToShow('T1');
  await goBy(button(/^Approve .* of T1/));
  await expectToShow('T2');
  // T1 merges while T2 is being read, which moves T2 to the base.
  await p.toIdle();
  await page.locator('#title').getByText('Stacked on T1').waitFor({ state: 'detached' });
  await expectToShow('T2');
  await goBy(button(/^Approve .* of T2/));
  await expectToShow('T3');
  await expectToFit(page);
  await goBy(page.getByRole('link', { name: 'Skip', exact: true }));
  await follow('Read T3');
  await expectToShow('T3');
  await page.getByPlaceholder('What to change').fill('Sort the rows');
  await button('Revise T3').click();
  await page.getByText('Nothing waits for your approval.').waitFor();

  expect(p.ledger().changes).toMatchObject([
    { task: 'T2', approved: [expect.any(String)] },
    { task: 'T3', approved: [], requests: [{ text: 'Sort the rows' }] },
  ]);
  expect(faults).toEqual([]);
});
