import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { project } from '../../support/project.ts';
import { served } from '../../web/served.ts';
import { browse, goBy, test } from './browser.ts';

test('signs in, and what was chosen is what is saved, whatever changes meanwhile', async () => {
  const p = project({ config: { tiers: { low: 'early' } } });
  const aliases = ['drafter', 'second', 'early', 'wanted', 'late'];
  p.configure({ harnesses: Object.fromEntries(aliases.map((alias) => [alias, p.harness(alias)])) });
  const { origin, admin } = await served(p);
  const { page, faults, button } = await browse(`${origin}/w/repo/settings/harnesses`);
  for (const token of ['wrong', admin]) {
    await page.getByLabel('Admin token').fill(token);
    await goBy(button('Sign in'));
    await page.getByText(token === admin ? 'The agents that do the work' : 'That is not the admin token').waitFor();
  }
  expect(await page.locator('tr[data-key=late] .badge').innerText()).toBe('unused');

  await page.getByLabel('planner, choice 1').selectOption('wanted');
  await page.getByLabel('Independence').selectOption('Another model');
  const asked = page.waitForEvent('dialog');
  await button('Delete early').click();
  expect((await asked).message()).toBe('Delete early?\nThe tier low goes with it.');
  await page.getByText('Removed early').waitFor();
  await button('Save routing').click();
  await page.getByText('Saved the routing').waitFor();
  expect(readFileSync(join(p.root, '.orchestrator/config.yaml'), 'utf8')).toMatch(
    /planner: wanted\n[^]*review:\n +independence: model/,
  );
  expect(await page.getByLabel('planner, choice 1').inputValue()).toBe('wanted');
  expect(faults).toEqual([]);
});

test('adds a harness that speaks ACP', async () => {
  const p = project();
  const { origin, admin } = await served(p);
  const { page, faults, button, follow } = await browse(`${origin}/w/repo/settings/harnesses`);
  await page.getByLabel('Admin token').fill(admin);
  await goBy(button('Sign in'));
  await follow('Add a harness');
  await page.getByLabel('Name').fill('gem');
  await page.getByLabel('Kind').selectOption('acp');
  expect(await page.getByLabel('MCP servers').isVisible()).toBe(false);
  await page.getByLabel('Command').fill('gemini --acp');
  await page.getByLabel('Web').fill('true');
  await goBy(button('Save'));
  await page.locator('tr[data-key=gem]').getByText('google').waitFor();
  const { harnesses } = parse(readFileSync(join(p.root, '.orchestrator/config.yaml'), 'utf8'));
  expect(harnesses.gem).toEqual({ kind: 'acp', command: ['gemini', '--acp'], web: true });
  expect(faults).toEqual([]);
});

test('a command of several lines survives a save, and can be edited', async () => {
  const p = project();
  const drafter = { kind: 'command', lineage: 'qwen', command: 'cd tools\nnode agent.mjs\n' };
  p.configure({ harnesses: { drafter, second: p.harness('second', 'anthropic') } });
  const saved = () => parse(readFileSync(join(p.root, '.orchestrator/config.yaml'), 'utf8')).harnesses.drafter;
  const { origin, link } = await served(p);
  const { page, faults, button, follow } = await browse(`${origin}/w/repo/settings/harnesses`);
  await page.getByLabel('Admin token').fill(link);
  await goBy(button('Sign in'));
  const save = async (label: string, text: string) => {
    await follow('Edit drafter');
    await page.getByLabel(label, { exact: true }).fill(text);
    await goBy(button('Save'));
    await page.getByText('The agents that do the work').waitFor();
  };
  await save('Model', 'qwen3');
  expect(saved()).toEqual({ ...drafter, model: 'qwen3' });
  await save('Command', 'cd bin\nnode agent.mjs');
  expect(saved().command).toBe('cd bin\nnode agent.mjs');
  expect(faults).toEqual([]);
});
