import { expect, test } from 'vitest';
import { openSites } from '../../src/web/site.ts';
import { project } from '../support/project.ts';

test('clients share one look, and a change ends it', async () => {
  const [site] = await openSites([`shop=${project().root}`]);
  const [one, other] = await Promise.all([site.view(), site.view()]);
  expect(one).toBe(other);
  await site.change(async () => undefined);
  expect(await site.view()).not.toBe(one);
});

test('two workspaces with one name are refused, with the way out', async () => {
  await expect(openSites([project().root, project().root])).rejects.toThrow(/both called repo\. Name one: other=/);
});
