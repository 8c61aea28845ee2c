import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project } from '../../support/project.ts';
import { writeFiles } from '../../support/temp.ts';
import { until } from '../../support/wait.ts';

test.skipIf(process.platform === 'win32')(
  "a remote's hook that refuses every branch, and then the base, is one action item and costs no work",
  async () => {
    const p = project({ roadmap: '- [ ] T1: First\n- [ ] T2: Second\n' });
    const hooks = join(p.git('remote', 'get-url', 'origin'), 'hooks');
    for (const ref of ['refs/heads/orchestrator/', 'refs/heads/main']) {
      writeFiles(hooks, { update: `#!/bin/sh\ncase "$1" in ${ref}*) echo "no ${ref}"; exit 1;; esac\n` });
      chmodSync(join(hooks, 'update'), 0o755);
      await p.run('resume', '--only', 'push');
      const told = async () => {
        await p.step();
        return p.ledger().troubles.some(({ count }) => count >= 3);
      };
      await until(told, 'the third refusal');
      expect((await p.json('status')).action_items).toMatchObject([
        { message: expect.stringContaining(`no ${ref}`), command: 'orchestrator resume --only push' },
      ]);
    }
    rmSync(join(hooks, 'update'));
    await p.run('resume', '--only', 'push');
    expect((await p.toIdle()).code).toBe(0);
    expect(p.calls('implementer')).toHaveLength(2);
  },
);
