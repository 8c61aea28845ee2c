import { expect, test } from 'vitest';
import { gitRepository } from '../../src/app/git-repository.ts';
import { findCheckout } from '../../src/git/checkout.ts';
import { emptyLedger } from '../../src/model/ledger.ts';
import { loadConfig } from '../../src/store/config/config-file.ts';
import { project } from '../support/project.ts';

test("with no usual name, the base is the only branch, and never just the owner's current one", async () => {
  const p = project({ remote: false });
  p.git('branch', '-m', 'develop');
  p.git('branch', 'orchestrator/T9');
  expect((await p.json('tick', '--dry-run')).plan.dispatch).toEqual(['T1']);

  p.git('switch', '--quiet', '--create', 'my-wip');
  const { code, stderr } = await p.run('tick');
  expect(code).toBe(2);
  expect(stderr).toMatch(/any of develop, my-wip could be.*base: develop/s);
});

test('a branch named "orchestrator" is refused, here or on the remote, with a command that mends it', async () => {
  const p = project({ roadmap: '- [x] T1: First\n' });
  p.git('branch', 'orchestrator');
  p.gitIn(p.home, '-C', 'origin.git', 'branch', 'orchestrator');
  for (const cause of ['"orchestrator" keeps', '"orchestrator" on origin keeps']) {
    const { code, stderr } = await p.run('tick');
    expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
    p.git(...stderr.split('Rename it: git ')[1].split(' '));
  }
  expect((await p.run('tick')).code).toBe(0);
});

test("the base follows the remote's default branch, and is checked again before a merge", async () => {
  const p = project({ roadmap: '- [x] T1: First\n' });
  const remote = (...args: string[]) => p.gitIn(p.home, '-C', 'origin.git', ...args);
  const fetched = async () => {
    const repository = gitRepository(await findCheckout(p.root), await loadConfig(p.root));
    await repository.fetch(emptyLedger());
    return repository;
  };
  p.git('remote', 'set-head', 'origin', 'main');
  expect(await (await fetched()).base()).toBe('main');

  remote('branch', 'develop');
  const tip = p.push({ 'new.txt': '' }, 'develop');
  remote('symbolic-ref', 'HEAD', 'refs/heads/develop');
  expect(await (await fetched()).observe(emptyLedger())).toMatchObject({ base: 'develop', tip });

  remote('branch', 'next', 'develop');
  remote('symbolic-ref', 'HEAD', 'refs/heads/next');
  expect(await (await fetched()).followDefault!()).toBe(true);
  expect(await (await fetched()).observe(emptyLedger())).toMatchObject({ base: 'next', tip });

  p.configure({ base: 'main' });
  expect(await (await fetched()).followDefault!()).toBe(false);
});
