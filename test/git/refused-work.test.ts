import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { TaskError } from '../../src/model/errors.ts';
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
