import { execa } from 'execa';
import { expect, test } from 'vitest';
import { COMMAND, isolatedEnv } from '../support/project.ts';
import { tempDir } from '../support/temp.ts';

test('the demo mends a test that cannot fail, a BLOCK and a conflict, runs the hardware gate, asks its owner, and finishes', async () => {
  const home = tempDir();
  const { stdout } = await execa(process.execPath, [COMMAND, 'demo'], {
    cwd: home,
    env: isolatedEnv(home),
    extendEnv: false,
  });
  const shown = [
    'scripted stand-in',
    'the new tests cannot fail',
    'BLOCK: only 0',
    'resolving a conflict',
    'hardware PASS',
    'T4 needs its owner',
    '5 of 5 tasks done',
    '## Shipped today',
  ];
  expect(shown.filter((part) => !stdout.includes(part))).toEqual([]);
  expect(stdout).toMatch(/git log\n\w+ T5: Explain how to use it\n/);
});
