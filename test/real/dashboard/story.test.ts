import { readdirSync, rmSync } from 'node:fs';
import { expect } from 'vitest';
import { project } from '../../support/project.ts';
import { served } from '../../web/served.ts';
import { browse, expectToFit, test } from './browser.ts';

const LONG = `T2-${'0123456789'.repeat(6)}`;

test("a merged task's page tells its whole story, and no page is wider than a phone", async () => {
  const p = project({
    roadmap: `- [ ] T1: First\n- [ ] T2: ${LONG}\n- [ ] T3: Third (after: T2)\n`,
    agents: {
      implementer: (a) => {
        // Nothing is stacked on an edit of agents' instructions, so T3 has yet to start.
        if (a.task === 'T2') return a.write(`.ci/${'folder/'.repeat(12)}AGENTS.md`, `${'wide'.repeat(100)}\n`);
        return a.turn === 1 ? 'RESULT: blocked which port?' : a.write('BROKEN');
      },
      diagnoser: (a) => `The cause, in round ${a.turn}.`,
      fixer: (a) => {
        a.fs.rmSync('BROKEN', { force: true });
        a.write(`round-${a.turn}.txt`, `mended in round ${a.turn}\n`);
      },
      reviewer: (a) => (a.turn === 1 ? 'Line 3 leaks a socket.\nVERDICT: BLOCK it leaks' : 'VERDICT: SIGN-OFF'),
    },
  });
  await p.toIdle();
  await p.run('answer', 'T1', 'Port 8080.');
  await p.run('hold', 'T3');
  await p.toIdle();
  expect(p.merged()).toHaveLength(1);
  const { link, origin } = await served(p);
  const { page, faults } = await browse(link);
  const visit = (path: string) => page.goto(`${origin}/w/repo${path}`);

  await visit('/task?id=T1');
  // `innerText` has only what can be read without a click.
  expect(await page.locator('#timeline').innerText()).toMatch(
    /which port\?[^]*Port 8080[^]*it is BROKEN[^]*The cause, in round 1[^]*\+mended in round 1[^]*Line 3 leaks a socket[^]*The cause, in round 2[^]*\+mended in round 2[^]*SIGN-OFF[^]*merged/,
  );
  expect(await page.locator('#timeline .inset').last().innerText()).not.toContain('round 1');
  await visit('/roadmap');
  expect(await page.locator('tr[data-key=T3] .badge').allInnerTexts()).toEqual(['waiting', 'held']);

  const [job] = readdirSync(p.state('jobs'));
  const paths = ['', '/roadmap', '/task?id=T1', '/task?id=T2', '/task?id=T3', `/jobs/${job}`, '/standups', '/nowhere'];
  for (const path of [...paths, '/settings/harnesses', '/settings/harness']) {
    await visit(path);
    await expectToFit(page);
  }

  rmSync(p.state('jobs'), { recursive: true });
  await visit('/task?id=T1');
  expect(await page.locator('#timeline').innerText()).toMatch(/which port\?[^]*BLOCK: it leaks[^]*merged/);
  expect(faults).toEqual([]);
});
