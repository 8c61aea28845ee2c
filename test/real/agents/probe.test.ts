import { describe, expect } from 'vitest';
import { COMMAND, project } from '../../support/project.ts';
import type { ProbeScenario } from './drive-probe.ts';
import { confined, withAgents } from './pinned.ts';

const probe = (scenario: Pick<ProbeScenario, 'kind' | 'args'>) =>
  confined('drive-probe.ts', { ...scenario, command: COMMAND, root: project().root });

describe.each(['claude', 'codex'] as const)('%s', (kind) => {
  withAgents('harness test sees it read, write and run', async () => {
    const result = await probe({ kind });
    expect(result, result.error).toMatchObject({
      exitCode: 0,
      did: { implementer: ['read', 'write', 'run'], planner: ['read'] },
    });
  });
});

withAgents('harness test fails a program that answers, but may run no command', async () => {
  expect(await probe({ kind: 'claude', args: ['--disallowedTools', 'Bash'] })).toMatchObject({
    exitCode: 1,
    error: expect.stringContaining('as implementer it did not run a command'),
  });
});
