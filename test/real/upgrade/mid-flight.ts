import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { RELEASES } from '../../../scripts/release.mjs';
import { project } from '../../support/project.ts';
import { until } from '../../support/wait.ts';
import { installedRelease } from './installed.ts';

const ROADMAP = `- [ ] MERGED1: Merge before the upgrade
- [ ] APPROVAL1: Edit the licence
- [ ] HELD1: Be held
- [ ] BLOCKED1: Ask a question
- [ ] CANCELLED1: Be given up
- [ ] RUNNING1: Run across the upgrade
- [ ] LATER1: Start after the upgrade (after: RUNNING1)
`;

/** A repository that the release of a format version has left with a task in each state, and an agent at work. */
export async function midFlight(version = 2) {
  const { command, upgrade } = installedRelease(RELEASES[version]);
  const p = project({
    command,
    roadmap: ROADMAP,
    config: { caps: { implementers: 6 } },
    agents: {
      implementer: async (agent) => {
        agent.write(agent.task === 'APPROVAL1' ? 'LICENSE' : `${agent.task}-${agent.turn}.txt`);
        if (agent.task === 'RUNNING1') await agent.gate();
        const asks = ['BLOCKED1', 'CANCELLED1'].includes(agent.task) && agent.turn === 1;
        return asks ? 'RESULT: blocked Which colour?' : undefined;
      },
    },
  });
  const reasons = async () =>
    Object.fromEntries((await p.json('tick')).plan.waits.map(({ task, reason }) => [task, reason]));

  await p.run('hold', 'HELD1');
  await p.run('note', 'LATER1', 'Keep the old flag');
  await until(async () => (await reasons()).CANCELLED1 === 'agent-blocked', 'the question');
  await p.run('cancel', 'CANCELLED1');
  const waiting = { APPROVAL1: 'protected', HELD1: 'held', BLOCKED1: 'agent-blocked', RUNNING1: 'running' };
  await until(
    async () => {
      const now = await reasons();
      return (
        !('MERGED1' in now) &&
        p.merged().length === 1 &&
        !existsSync(p.worktree('MERGED1')) &&
        Object.keys(waiting).every((id) => now[id] === waiting[id])
      );
    },
    'each task to come to rest',
    300_000,
  );
  expect(p.ledger().version).toBe(version);
  return { p, upgrade, reasons, waiting };
}
