import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { TaskError } from '../../src/model/errors.ts';
import { findProgram } from '../../src/os/paths.ts';
import { tempDir } from '../support/temp.ts';
import { opened } from './support.ts';

test("what git refuses in a task's folder is the task's fault, and a failing filter of the owner's is not", async () => {
  const { p, dir, commit } = await opened({ '.gitattributes': '*.bin filter=broken\n' });
  p.git('config', 'filter.broken.clean', 'false');
  p.git('config', 'filter.broken.required', 'true');
  writeFileSync(join(dir, 'a.bin'), 'data');
  await expect(commit()).rejects.toSatisfy((error) => !(error instanceof TaskError) && /filter/.test(String(error)));

  p.git('config', 'filter.broken.clean', 'cat');
  writeFileSync(join(dir, '.git', 'index'), 'not an index');
  await expect(commit()).rejects.toBeInstanceOf(TaskError);
});

/** Puts a git on PATH whose `command` fails so many times, as when another process has one of its files open. */
function failingGit(command: string, times: number, message: string) {
  const bin = tempDir();
  const fail = `echo >>"$0.log"; [ "$(wc -l <"$0.log")" -gt ${times} ] || { echo '${message}' >&2; exit 128; }`;
  const script = `#!/bin/sh\ncase " $* " in *' ${command} '*) ${fail};; esac\nexec '${findProgram('git')}' "$@"\n`;
  writeFileSync(join(bin, 'git'), script, { mode: 0o755 });
  vi.stubEnv('PATH', bin + delimiter + process.env.PATH);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test.skipIf(process.platform === 'win32')('a refusal that does not come again costs nothing', async () => {
  const { dir, commit, changed } = await opened();
  writeFileSync(join(dir, 'new.txt'), 'new');
  failingGit('write-tree', 1, 'error: invalid object 100644 45b983b for check.mjs');
  expect(changed(await commit())).toBe('A\tnew.txt');
});

test.skipIf(process.platform === 'win32')("an object that git cannot read is not the task's fault", async () => {
  const { dir, commit } = await opened();
  writeFileSync(join(dir, 'new.txt'), 'new');
  failingGit('write-tree', 9, 'fatal: loose object 45b983b (stored in .git/objects/45/b983b) is corrupt');
  await expect(commit()).rejects.toSatisfy((error) => !(error instanceof TaskError) && /corrupt/.test(String(error)));
});
