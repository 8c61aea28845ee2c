import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { makeIgnoredFolder } from '../../src/os/state-folder.ts';
import { tempDir } from '../support/temp.ts';

test("a folder's ignore file is whole from its first instant, as a kill would find it", async () => {
  for (let round = 0; round < 20; round++) {
    const ignore = join(tempDir(), '.gitignore');
    const made = makeIgnoredFolder(join(ignore, '..'));
    while (!existsSync(ignore)) await nextTurn();
    expect(readFileSync(ignore, 'utf8')).toBe('*\n');
    await made;
  }
});
