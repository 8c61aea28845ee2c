import { expect, onTestFinished, test, vi } from 'vitest';
import { loadEnvFile, readEnvFile } from '../../src/store/config/env-file.ts';
import { tempDir, writeFiles } from '../support/temp.ts';

test.for<[string, string | Uint8Array]>([
  ['a line of spaces', 'A=one\n  \nB=two\n'],
  ['a line of tabs, and Windows line ends', 'A=one\r\n\t\r\nB=two\r\n'],
  ['indents, export, quotes and comments', '  # first\n  export A="one" # kept\n B = two'],
  ["PowerShell's UTF-16", Buffer.from('\uFEFFA=one\r\nB=two\r\n', 'utf16le')],
])('an env_file with %s gives both variables', async ([, content]) => {
  const root = tempDir();
  writeFiles(root, { 'vars.env': content });
  expect(await readEnvFile(root, { env_file: 'vars.env' })).toEqual({ A: 'one', B: 'two' });
});

test('a variable that is taken out of the file is gone, or as it was, after the next load', async () => {
  const root = tempDir();
  vi.stubEnv('FROM_BOTH', 'inherited');
  onTestFinished(() => void vi.unstubAllEnvs());
  const load = async (text: string) => {
    writeFiles(root, { 'vars.env': text });
    await loadEnvFile(root, { env_file: 'vars.env' });
    return [process.env.FROM_BOTH, process.env.FROM_FILE];
  };
  expect(await load('FROM_BOTH=one\nFROM_FILE=two')).toEqual(['one', 'two']);
  expect(await load('')).toEqual(['inherited', undefined]);
});
