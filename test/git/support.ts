import { commitWork } from '../../src/git/own/commit-work.ts';
import { openWorktree } from '../../src/git/worktree.ts';
import { project } from '../support/project.ts';

/** A task's repository, opened on the `main` of an owner who has no remote. `before` prepares the owner's. */
export async function opened(files = {}, before?: (p: ReturnType<typeof project>) => unknown) {
  const p = project({ remote: false, files });
  before?.(p);
  const tree = { branch: 'orchestrator/T1', worktree: p.worktree('T1') };
  const start = p.git('rev-parse', 'main');
  const base = { name: 'main', tip: start };
  const open = () => openWorktree(p.root, tree, start, base);
  await open();
  return {
    p,
    tree,
    start,
    open,
    dir: tree.worktree,
    git: (...args: string[]) => p.gitIn(tree.worktree, ...args),
    commit: async () => (await commitWork(p.root, tree, base, 'Work')).head,
    /** What a head changes, from where it leaves `main`. */
    changed: (head: string) => p.git('diff', '--name-status', '--no-renames', `main...${head}`),
  };
}
