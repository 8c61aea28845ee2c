import { expect, test } from 'vitest';
import { preparationOf, recordPreparation } from '../../src/git/own/preparation.ts';
import { releaseEdited } from '../../src/worker/checkout/prepare.ts';
import { tempDir, writeFiles } from '../support/temp.ts';

test("an edited file of setup's becomes work, unless it is a database or holds a secret", async () => {
  const folder = tempDir();
  const files = {
    'package-lock.json': '{ "integrity": "a1b2c3d4e5f6a7b8c9d0e1f2" }',
    'env.d.ts': 'export {};',
    '.npmrc': '//npm.example/:_authToken=made-up-token\nfund=false\n',
    'dev.sqlite': 'SQLite format 3\0',
  };
  writeFiles(folder, files);
  const untracked = Object.keys(files);
  await recordPreparation(folder, {
    untracked,
    ignored: [],
    made: untracked.map((path) => ({ path, hash: 'as it was' })),
  });
  await releaseEdited(folder);
  expect((await preparationOf(folder))!.untracked).toEqual(['.npmrc', 'dev.sqlite']);
});
