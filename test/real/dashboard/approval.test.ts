import { expect } from 'vitest';
import { project } from '../../support/project.ts';
import { writeFiles } from '../../support/temp.ts';
import { served } from '../../web/served.ts';
import { browse, goBy, test } from './browser.ts';

const WORKFLOW = '.github/workflows/T1.yml';

function waitingForApproval(roadmap: string) {
  return project({
    roadmap,
    agents: { implementer: (a) => a.write(`.github/workflows/${a.task}.yml`, `name: ${a.task}\non: push\n`) },
  });
}

test('a change that moves under an open page cannot be approved there, and the page shows how it moved', async () => {
  const p = waitingForApproval('- [ ] T1: Add a workflow\n');
  await p.toIdle();
  const head = () => p.git('rev-parse', 'orchestrator/T1');
  const read = head();
  const { link, origin } = await served(p);
  const { page: overview, faults } = await browse(link);
  const page = await overview.context().newPage();
  await page.goto(`${origin}/w/repo/task?id=t1`);
  for (const open of [overview, page]) {
    expect(await open.locator('.diff').first().textContent()).toContain('+on: push');
    expect(await open.getByRole('button', { name: `Approve ${read.slice(0, 7)}` }).count()).toBe(1);
  }

  writeFiles(p.worktree('T1'), { [WORKFLOW]: 'name: T1\non: push\nrun: the unread line\n' });
  p.gitIn(p.worktree('T1'), 'commit', '--all', '--message', 'One more line');
  expect((await p.toIdle()).code).toBe(3);
  const moved = head();
  for (const open of [overview, page]) {
    await open.bringToFront();
    await open.getByText(`${moved.slice(0, 7)} edits protected`).waitFor();
    await open.getByText('T1 has moved').waitFor();
    expect(await open.locator('.diff').first().locator('.add').allTextContents()).toEqual(['+run: the unread line']);
    expect(await open.getByRole('button', { name: 'Approve', disabled: false }).count()).toBe(0);
  }
  expect(await page.locator('#diff').textContent()).not.toContain('the unread line');

  await goBy(page.getByRole('link', { name: `Go on to ${moved.slice(0, 7)}` }));
  expect(await page.locator('#since .add').allTextContents()).toEqual(['+run: the unread line']);
  await page.getByRole('button', { name: `Approve ${moved.slice(0, 7)}` }).click();
  await page.locator('#toast').getByText('approved').waitFor();
  expect(p.ledger().changes[0].approved).toEqual([moved]);
  expect(faults).toEqual([]);
});

test('after a click, no other button comes under the pointer', async () => {
  const p = waitingForApproval('- [ ] T1: One\n- [ ] T2: Two\n');
  await p.toIdle();
  const { page, button } = await browse((await served(p)).link);
  const [first, second] = [button(/^Approve .* of T1/), button(/^Approve .* of T2/)];
  const places = [await first.boundingBox(), await second.boundingBox()];
  const clickAgain = async (place: { x: number; y: number }) => {
    await page.evaluate('Promise.all(document.getAnimations().map(({ finished }) => finished))');
    await page.mouse.click(place.x + 20, place.y + 10);
  };
  const sent: string[] = [];
  page.on('request', (request) => request.method() === 'POST' && sent.push(request.postData()));

  await first.click();
  await page.locator('#action-items h2').getByText('1').waitFor();
  expect(await second.boundingBox()).toEqual(places[1]);
  await clickAgain(places[0]);

  await page.mouse.move(0, 0);
  await page.locator('[data-gone]').first().waitFor({ state: 'detached' });
  const pause = await button('Pause').boundingBox();
  await button('Pause').click();
  await page.locator('h1').getByText('paused').waitFor();
  await clickAgain(pause);
  expect(sent.map((body) => JSON.parse(body))).toMatchObject([{ verb: 'approve', task: 'T1' }, { mode: 'paused' }]);
});

test('the tests that the audit holds a change for come before Approve too', async () => {
  const cases = (...names: string[]) => names.map((name) => `test('${name}', () => assert.ok(${name}));\n`).join('');
  const p = project({
    files: { 'test/sum.test.js': cases('adds', 'carries') },
    agents: {
      implementer: (a) => {
        a.write('a.txt');
        a.replace('test/sum.test.js', /.*carries.*\n/, '');
      },
    },
  });
  expect((await p.toIdle()).code).toBe(3);
  const { page, follow } = await browse((await served(p)).link);
  expect(await page.locator('#action-items').innerText()).toMatch(/-test\('carries'[^]*Approve/);
  await follow('Whole diff');
  expect(await page.locator('#diff').innerText()).toMatch(/-test\('carries'[^]*Approve[^]*a\.txt/);
});
