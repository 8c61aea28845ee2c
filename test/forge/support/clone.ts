import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { git } from '../../../src/git/git.ts';
import { type Checkout, fetchBranches, remoteTip } from '../../../src/git/remote.ts';
import { tempDir } from '../../support/temp.ts';
import type { Repository } from '../contract.ts';

export const IDENTITY = {
  GIT_AUTHOR_NAME: 'Test',
  GIT_AUTHOR_EMAIL: 'test@example.invalid',
  GIT_COMMITTER_NAME: 'Test',
  GIT_COMMITTER_EMAIL: 'test@example.invalid',
};

/** An owner's checkout whose remote is `url`. */
export async function emptyCheckout(url: string): Promise<Checkout> {
  const root = join(tempDir(), 'checkout');
  mkdirSync(root);
  await git(root, ['init', '--quiet', '--initial-branch=unused']);
  await git(root, ['remote', 'add', 'origin', url]);
  await git(root, ['config', 'user.name', IDENTITY.GIT_AUTHOR_NAME]);
  await git(root, ['config', 'user.email', IDENTITY.GIT_AUTHOR_EMAIL]);
  return { root, remote: { name: 'origin', url } };
}

/** The contract's view of a repository, through real git. It pushes the first commit of `main`. */
export async function gitRepository(checkout: Checkout): Promise<Repository> {
  const run = (args: string[], input?: string) =>
    git(checkout.root, args, { input, env: { ...IDENTITY, ...checkout.remote?.env } });
  let clock = 1_700_000_000;

  const repository: Repository = {
    first: '',
    async commit(branch, parent, files) {
      const stream = [
        `commit refs/heads/${branch}`,
        'mark :1',
        `committer Test <test@example.invalid> ${clock++} +0000`,
        'data <<END\nWork\nEND',
        ...(parent ? [`from ${parent}`] : []),
        ...Object.entries(files).map(([path, text]) => `M 644 inline ${path}\ndata <<END\n${text}\nEND`),
        '\nget-mark :1\n',
      ];
      return run(['fast-import', '--quiet', '--force'], stream.join('\n'));
    },
    async push(branch, sha) {
      await run(['push', '--quiet', 'origin', `${sha}:refs/heads/${branch}`]);
    },
    fetch: () => fetchBranches(checkout, ['']),
    tip: (branch) => remoteTip(checkout, branch),
    async show(sha) {
      await repository.fetch();
      const [parents = '', message = ''] = (await run(['log', '-1', '--format=%P%x00%B', sha])).split('\0');
      const files = (await run(['ls-tree', '-r', '--name-only', sha])).split('\n');
      return { parents: parents.split(' '), message, files };
    },
  };
  repository.first = await repository.commit('main', undefined, { 'shared.txt': 'first' });
  await repository.push('main', repository.first);
  return repository;
}
