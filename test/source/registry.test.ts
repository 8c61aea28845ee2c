import { expect, test } from 'vitest';
import { combined } from '../../src/source/registry.ts';
import { tick } from '../../src/tick/tick.ts';
import { newSite } from '../sim/site.ts';
import { task, world } from '../support/world.ts';

/** The real tick, with two tasks from a tracker that fails to hear of a merge `outages` times. */
async function runWithTracker(outages: number) {
  const behaviour = {
    duration: () => 1000,
    mishap: () => undefined,
    draft: (id) => ({ [id]: 'work' }),
    mends: () => true,
  };
  const site = newSite({ config: world().config, files: {}, behaviour });
  const told: string[] = [];
  const listed = (id: string, dependsOn: string[]) =>
    task(id, { file: '', dependsOn, status: told.includes(id) ? 'done' : 'open' });
  const tracker = {
    list: async () => ({ tasks: [listed('A', []), listed('B', ['A'])], problems: [] }),
    async recordDone(merged) {
      if (outages-- > 0) throw new Error('the tracker is down');
      told.push(merged.task);
    },
  };
  const ports = { ...site.ports, source: combined(new Map([['tracker', tracker]])) };
  const plans = [];
  for (let ticks = 0; ticks < 30; ticks++) {
    plans.push((await tick(ports)).plan);
    site.passTime(site.now() + site.config.interval);
  }
  return { told, plans, merged: site.store.saved().finished.map((line) => line.task) };
}

test.for([0, 3])('a tracker is told of each merge once, and the owner is not needed (%i outages)', async (outages) => {
  const { told, plans, merged } = await runWithTracker(outages);
  expect({ told, merged }).toEqual({ told: ['A', 'B'], merged: ['A', 'B'] });
  expect(plans.flatMap(({ actionItems }) => actionItems)).toEqual([]);
});

test('a tracker that stays down becomes an action item, and its task does not run again', async () => {
  const { plans, merged } = await runWithTracker(Infinity);
  expect(merged).toEqual(['A']);
  expect(plans.at(-1).actionItems).toEqual([
    {
      message:
        'A tracker takes no writes: its tracker could not be told: the tracker is down. The work is kept, and it is tried again',
      remedy: { verb: 'resume', lifts: 'tracker', alone: false },
      command: 'orchestrator resume --only tracker',
    },
  ]);
});
