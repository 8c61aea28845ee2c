import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../../support/project.ts';

/** Stands in for Poetry 1: it locks what the manifest names, and without --no-update takes the newest of everything. */
const POETRY = `#!/usr/bin/env node
const fs = require('node:fs');
if (process.argv[2] === '--version') console.log('Poetry (version 1.8.5)');
else {
  const locked = process.argv.includes('--no-update') ? fs.readFileSync('poetry.lock', 'utf8').split('\\n') : [];
  const names = fs.readFileSync('pyproject.toml', 'utf8').match(/\\w+/g);
  const lines = names.map((name) => locked.find((line) => line.startsWith(name + ' ')) ?? name + ' 9.0');
  fs.writeFileSync('poetry.lock', ['of ' + names.join(), ...lines, ''].join('\\n'));
}
`;

/** T1 adds a dependency and upgrades `a` in the lock file alone. The base gains `incoming` before T1 merges. */
async function merged(incoming: string) {
  const p = project({
    files: { 'pyproject.toml': 'a\n\nb\n', 'poetry.lock': 'of a,b\na 1.0\nb 1.0\n' },
    agents: {
      implementer: (a) => {
        a.write('pyproject.toml', 'mine\na\n\nb\n');
        a.write('poetry.lock', 'of mine,a,b\nmine 9.0\na 1.1\nb 1.0\n');
      },
      rebaser: (a) => {
        if (a.turn > 1 && a.prompt.includes('back: a 1.1')) a.replace('poetry.lock', 'a 1.0', 'a 1.1');
      },
    },
  });
  writeFileSync(join(p.home, 'bin', 'poetry'), POETRY, { mode: 0o755 });
  await p.step();
  p.push({ 'pyproject.toml': 'a\n\nb\ntheirs\n', 'poetry.lock': `of a,b,theirs\na 1.0\n${incoming}\ntheirs 9.0\n` });
  expect((await p.toIdle()).code).toBe(0);
  return [p.onBase('poetry.lock').split('\n').slice(1).join(', '), p.calls('rebaser').length];
}

const onPosix = test.skipIf(process.platform === 'win32');

onPosix(
  "a lock file's own upgrade outlives its regeneration, with no model, and nothing else is upgraded",
  async () => {
    expect(await merged('b 1.0')).toEqual(['mine 9.0, a 1.1, b 1.0, theirs 9.0', 0]);
  },
);

onPosix('where the base has an upgrade too, nothing merges until a rebaser has kept both', async () => {
  expect(await merged('b 1.2')).toEqual(['mine 9.0, a 1.1, b 1.2, theirs 9.0', 2]);
});
