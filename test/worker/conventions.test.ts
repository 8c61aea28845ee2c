import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { conventionsIn } from '../../src/worker/agent/conventions.ts';
import { tempDir, writeFiles } from '../support/temp.ts';

test.skipIf(process.platform === 'win32')('a file and a link to it are listed once', async () => {
  const folder = tempDir();
  writeFiles(folder, { 'AGENTS.md': 'Use tabs.', 'GEMINI.md': 'Other rules.' });
  symlinkSync('AGENTS.md', join(folder, 'CLAUDE.md'));
  expect((await conventionsIn(folder)).match(/(?<=^- `)[^`]+/gm)).toEqual(['AGENTS.md', 'GEMINI.md']);
});
