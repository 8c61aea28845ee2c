import { expect, test } from 'vitest';
import { githubProject } from '../forge/support/hosted-project.ts';

test("on the free plan with an App's token, a tick leaves deployments alone and remembers a page that timed out", async () => {
  const { p, github } = await githubProject({ config: { caps: { implementers: 0 } } });
  const { state, faults, requests, tokens } = github;
  p.env.MINTED = tokens.app;
  delete p.env.GITHUB_TOKEN;
  p.configure({ forge: { kind: 'github', token_command: 'echo $MINTED' } });
  state.settings.freePlan = true;
  const tip = state.tip('main')!;
  state.run(tip, { production: 'CANCELLED' }, { event: 'push', workflow: 'Deploy' });
  state.run(tip, { publish: 'FAILURE' }, { event: 'push', workflow: 'Release' });
  for (let i = 0; i < 30; i++) state.open({ branch: `other${i}`, title: 'Other', fixedHead: tip, fork: true });
  faults.push({ on: /OpenPulls/, reply: { status: 502 } });

  expect((await p.run('tick')).code).toBe(0);
  expect(requests.filter((line) => line.includes('rerun'))).toEqual([]);
  expect([p.ledger().changes, p.ledger().base.red]).toEqual([[], []]);
  requests.length = 0;
  const { action_items: actionItems } = await p.json('status');
  expect(actionItems).toContainEqual(
    expect.objectContaining({ message: expect.stringMatching(/^publish failed on main/) }),
  );
  expect(requests.filter((line) => line.includes('OpenPulls'))).toHaveLength(2);
});
