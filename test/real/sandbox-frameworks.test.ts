import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { findProgram } from '../../src/os/paths.ts';
import { whyNoSandbox } from '../../src/sandbox/bubblewrap.ts';
import { needing } from '../support/component.ts';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';
import { FRAMEWORKS } from './audit/frameworks.ts';

for (const [name, f] of Object.entries(FRAMEWORKS)) {
  const tools = f.tools();
  needing(`${name} with bubblewrap`, Boolean(tools) && whyNoSandbox() === undefined)(
    `with ${name}, a task merges under the default sandbox`,
    async () => {
      const p = project({
        files: { ...f.project({ units: ['one'] }), ...f.source('one', '1'), ...f.tests('one', 'one', [1]) },
        env: tools.env,
        config: { checks: ['test -n "$ORCHESTRATOR_SANDBOX"', f.check] },
      });
      writeFiles(join(p.home, 'work'), { ...f.source('one', '2'), ...f.tests('one', 'one', [2]) });
      const copy = "fs.cpSync(process.argv[1], '.', { recursive: true }); console.log('RESULT: done')";
      p.configure({
        harnesses: {
          drafter: { kind: 'command', command: ['node', '-e', copy, join(p.home, 'work')], lineage: 'qwen' },
          second: { kind: 'command', command: 'echo VERDICT: SIGN-OFF', lineage: 'openai' },
        },
      });
      for (const [program, path] of Object.entries({ ...tools.programs, bwrap: findProgram('bwrap') }))
        symlinkSync(path, join(p.home, 'bin', program));
      const { code, stdout } = await p.toIdle();
      expect(code, stdout).toBe(0);
      expect(await p.states()).toEqual({ T1: 'done' });
    },
  );
}
