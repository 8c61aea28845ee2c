import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';

test('the build ships the licence of each bundled package, direct or not, and of no mere tool', () => {
  const notices = readFileSync(join(import.meta.dirname, '../../dist/THIRD-PARTY-NOTICES.txt'), 'utf8');
  const texts = new Map(notices.split(/^={80}\n/m).map((notice) => [notice.split(' ')[0], notice]));
  for (const name of ['zod', 'yaml', '@ai-sdk/provider', 'handlebars', '@octokit/request', 'graceful-fs'])
    expect(texts.get(name), name).toMatch(/copyright/i);
  expect(texts.has('vitest')).toBe(false);
});
