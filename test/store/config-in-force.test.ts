import { expect, test } from 'vitest';
import { findCheckout } from '../../src/git/checkout.ts';
import { configInForce } from '../../src/store/config/config-in-force.ts';
import { project } from '../support/project.ts';

const PATH = '.orchestrator/config.yaml';

test("the base's edits to the config hold on an older branch, and the owner's own edits hold over them", async () => {
  const p = project();
  const open = async () => configInForce(await findCheckout(p.root), {});
  const merge = async () => (await open()).config.merge;
  const commit = (changes: Record<string, unknown>) => (p.configure(changes), p.git('commit', '-qam', 'Configure'));
  p.git('branch', 'older');
  commit({ merge: { auto: false } });
  p.git('push', '-q', 'origin', 'main');

  // Back to the very text of the older commit, by hand and then in a commit.
  p.configure({ merge: undefined });
  expect(await merge()).toMatchObject({ auto: true });
  p.git('commit', '-qam', 'Merge without me again');
  expect(await merge()).toMatchObject({ auto: true });

  p.git('switch', '-q', 'older');
  expect(await open()).toMatchObject({ behind: true, config: { merge: { auto: false } } });
  p.configure({ merge: { up_to_date: false } });
  expect(await merge()).toMatchObject({ auto: false, up_to_date: false });
  p.configure({ merge: { auto: true } });
  expect(await merge()).toMatchObject({ auto: true });
  p.configure({ merge: { auto: 'perhaps' } });
  await expect(open()).rejects.toThrow(/config.yaml:\d+: merge.auto[^]*(?<!push it\.)$/);

  // The branch is squashed onto the base, which then edits the same key again. A fetch brings that in mid-tick.
  commit({ merge: undefined, interval: '5m' });
  const squashed = `${p.git('show', `HEAD:${PATH}`)}\n`;
  p.push({ [PATH]: squashed });
  const opened = await open();
  const tip = p.push({ [PATH]: squashed.replace('5m', '7m') });
  p.git('fetch', '-q');
  expect(await opened.at(tip, false)).toMatchObject({ interval: 7 * 60_000 });

  p.push({ [PATH]: `${squashed}caps: none\n` });
  p.git('fetch', '-q');
  await expect(open()).rejects.toThrow("the base's newer config");
});

test("a harness's script in the repository is protected, however its command names it", async () => {
  const p = project({ files: { 'tools/review.sh': '', 'write.mjs': '' }, config: { protected: ['.orchestrator/**'] } });
  p.configure({
    harnesses: {
      drafter: { kind: 'command', command: ['node', 'write.mjs', 'tools'], lineage: 'qwen' },
      second: { kind: 'command', command: 'sh "./tools/review.sh" --strict', lineage: 'openai' },
    },
  });
  const { config } = await configInForce(await findCheckout(p.root), {});
  expect(config.protected).toEqual(['.orchestrator/**', 'write.mjs', 'tools/review.sh']);
});
