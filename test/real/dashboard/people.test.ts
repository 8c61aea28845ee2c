import { once } from 'node:events';
import { existsSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { serve } from '@hono/node-server';
import { expect, onTestFinished } from 'vitest';
import { plan } from '../../../src/engine/plan.ts';
import { buildApp } from '../../../src/web/app.ts';
import { githubProject } from '../../forge/support/hosted-project.ts';
import { project } from '../../support/project.ts';
import { train } from '../../support/train.ts';
import { served } from '../../web/served.ts';
import { browse, test } from './browser.ts';

test('a push to a hosted branch shows under an open page with no tick, and our own mark is no move', async () => {
  const { p, github } = await githubProject({ config: { ci: 'none', merge: { auto: false } } });
  await p.toIdle();
  const read = p.git('rev-parse', 'orchestrator/T1');
  const { link, origin, send } = await served(p);
  const { page, button, follow, faults } = await browse(link);
  await page.goto(`${origin}/w/repo/task?id=T1`);
  await button(/^Approve/).waitFor();

  const pushed = p.push({ 'theirs.txt': 'unread\n', 'ROADMAP.md': '- [ ] T1: First\n' }, 'orchestrator/T1');
  github.state.forgetRefs();
  await page.getByText('T1 has moved').waitFor({ timeout: 30_000 });
  expect(await page.locator('#difference').innerText()).toContain('+unread');
  expect(await button(/^Approve/).count()).toBe(0);
  await follow(`Go on to ${pushed.slice(0, 7)}`);
  await page.locator('#since').waitFor();
  await p.toIdle();
  const marked = p.git('rev-parse', 'orchestrator/T1');
  expect([read, pushed]).not.toContain(marked);
  await button(new RegExp(`^Approve ${marked.slice(0, 7)}`)).waitFor();
  expect(await page.getByText('has moved').count()).toBe(0);
  expect(await page.locator('#timeline').innerText()).toContain(`somebody pushed ${pushed.slice(0, 7)}`);
  expect(faults).toEqual([]);

  await page.close();
  p.push({ 'theirs.txt': 'again\n' }, 'orchestrator/T1');
  const body = { verb: 'approve', task: 'T1', sha: marked };
  expect(await send('/api/workspaces/repo/rulings', { body })).toMatchObject({
    status: 400,
    text: expect.stringContaining('Somebody has pushed'),
  });
});

test('Revise, follow-ups that keep their places, an overrule that is remembered, Revert, and a folder on its way out', async () => {
  const p = project({
    roadmap: '- [ ] T1: First\n- [ ] T2: Second (after: T1)\n',
    config: { limits: { fix_rounds: 0 } },
    agents: {
      implementer: (a) => (a.write(`${a.task}.txt`), 'FOLLOW-UP: Add a log\nFOLLOW-UP: Add a flag\nRESULT: done'),
      fixer: (a) => a.write('quiet.txt'),
      reviewer: (a) => (a.task === 'T1' ? 'VERDICT: BLOCK it is not wired' : 'VERDICT: SIGN-OFF'),
    },
  });
  await p.toIdle();
  const { link, origin } = await served(p);
  const { page, button, faults } = await browse(link);

  const second = await button('Dismiss follow-up 2').boundingBox();
  await button('Dismiss follow-up 1').click();
  await button('Undo follow-up 1').waitFor();
  expect(await button('Dismiss follow-up 2').boundingBox()).toEqual(second);
  await button('Undo follow-up 1').click();
  await button('Accept follow-up 1').waitFor();
  expect((await p.json('proposals')).proposals).toHaveLength(2);

  await page.goto(`${origin}/w/repo/task?id=T1`);
  await page.getByLabel('What to change').fill('Add a --quiet flag');
  await button('Revise T1').click();
  await page.locator('#toast').getByText('back to a fixer').waitFor();
  await p.toIdle();
  expect(p.calls('fixer')).toMatchObject([{ prompt: expect.stringContaining('Add a --quiet flag') }]);
  await p.run('overrule', 'T1', '--reason', 'main.js wires it');
  while (p.merged().length < 1) await p.step();
  await page.reload();
  await page.locator('#timeline').getByText('(overruled: main.js wires it)').waitFor();
  expect(await page.locator('#evidence').innerText()).toContain('overruled');
  // The question is kept true also while a reason is being typed.
  await page.getByLabel('What is wrong with it').fill('It is slow');
  while (p.merged().length < 2) await p.step();
  await page.locator('form[data-confirm*="stay: T2"]', { has: button('Revert T1') }).waitFor();

  // The folder goes while it is being looked at, as when a tick collects it.
  const git = join(p.home, 'bin', 'git');
  const real = readlinkSync(git);
  const script = `#!/bin/sh\ncase "$*" in *ls-files*) rm -r '${p.worktree('T2')}' 2>/dev/null && echo > '${p.home}/gone';; esac\nexec '${real}' "$@"\n`;
  await page.goto('about:blank');
  const fresh = await served(p);
  rmSync(git);
  writeFileSync(git, script, { mode: 0o755 });
  await page.goto(fresh.link);
  expect(await page.locator('#action-items').innerText()).not.toContain('rm -rf');
  expect(existsSync(join(p.home, 'gone'))).toBe(true);
  expect(faults).toEqual([]);
});

test('the train shows a failure, spares the change behind it, and names the other half of a clash', async () => {
  const { w, cars } = train(3);
  for (const car of cars.slice(1)) for (let run = 0; run <= w.config.limits.check_reruns; run++) car.checked(false);
  const front = cars[0].checked();
  const { change } = cars[0];
  const passed = change.jobs.splice(
    change.jobs.findIndex(({ work }) => work.kind === 'verify'),
    1,
  );
  const site = {
    name: 'repo',
    root: project().root,
    view: async () => ({ world: w, plan: plan(w) }),
    environment: async () => ({}),
  };
  const token = 'a-made-up-admin-token';
  const server = serve({
    fetch: buildApp([site as never], { token, hosts: [] }).fetch,
    port: 0,
    hostname: '127.0.0.1',
    overrideGlobalObjects: false,
  });
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { page } = await browse(`${origin}/?token=${token}`);
  const row = (task: string) => page.locator(`#queue [data-key=${task}]`);
  expect(await row('T2').innerText()).toMatch(/failed.*npm test/);
  expect(await row('T3').innerText()).toContain('behind the failure of T2');
  expect(await row('T3').locator('.bad').count()).toBe(0);

  front.result = passed[0].result;
  await row('T2').getByText('together with T1').waitFor();
  await page.goto(`${origin}/w/repo/task?id=T3`);
  expect(await page.locator('#evidence').innerText()).toContain('inconclusive');
  expect(await page.locator('#history .bad').count()).toBe(0);
});
