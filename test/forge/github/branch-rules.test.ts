import { expect, test } from 'vitest';
import { githubWithPull } from '../support/github-rig.ts';

const NONE = { checks: [], approvals: 0, signatures: false, linearHistory: false, upToDate: false, queue: false };

test('classic protection and rulesets are read together, and the free plan has neither', async () => {
  const { state, forge } = await githubWithPull();
  state.settings.freePlan = true;
  expect(await forge.rules('main')).toMatchObject(NONE);

  Object.assign(state.settings, { freePlan: false, strict: true, mergeQueue: true });
  Object.assign(state.protection, { checks: ['test'], linear: true });
  Object.assign(state.ruleset, { checks: [{ context: 'lint' }], approvals: 2 });
  state.plainRules.main = ['required_signatures'];
  const all = { signatures: true, linearHistory: true, upToDate: true, queue: true };
  expect(await forge.rules('main')).toEqual({ checks: ['test', 'lint'], approvals: 2, ...all, partial: false });
});

test('an App sees the protection that binds it, and is told that there may be more', async () => {
  const { state, forge } = await githubWithPull({ token: 'app' });
  state.protection.signatures = true;
  expect(await forge.rules('main')).toEqual({ ...NONE, signatures: true, partial: true });
});
