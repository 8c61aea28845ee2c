import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../../support/project.ts';

test.skipIf(process.platform === 'win32')(
  "an object that git cannot read for a moment is the machine's fault, and the task goes on",
  async () => {
    const p = project();
    const git = join(p.home, 'bin', 'git');
    const real = fs.realpathSync(git);
    const fail = `echo 'fatal: loose object 45b983b (stored in .git/objects/45/b983b) is corrupt' >&2; exit 128`;
    fs.rmSync(git);
    fs.writeFileSync(
      git,
      `#!/bin/sh\ncase "$GIT_WORK_TREE $*" in */T1\\ *read-tree*) mkdir "$0.failed" 2>/dev/null && { ${fail}; };; esac\nexec '${real}' "$@"\n`,
      { mode: 0o755 },
    );
    await p.step();
    expect((await p.run('tick')).stdout).toMatch(/machine is unavailable: .* is corrupt/);
    await p.toIdle();
    expect([await p.states(), p.calls('implementer').length]).toEqual([{ T1: 'done' }, 1]);
  },
);
