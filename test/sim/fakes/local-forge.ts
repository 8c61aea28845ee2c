import type { Forge, MergeRequest, MergeResult, Pull } from '../../../src/model/forge.ts';
import { ci } from '../../support/world.ts';
import { type Commit, contains, type Git, history, type Tree } from './git.ts';

export const PLAIN_PULL = { draft: false, fork: false, labels: [], awaitsHuman: false, inMergeQueue: false };

/** The forge that is git alone. It sees only what has been fetched. */
export function fakeLocalForge(git: Git): Forge {
  return {
    async observe({ tracked }) {
      const squashes = history(git.fetched.get('main')!).filter(({ squashOf }) => squashOf);
      const pulls = tracked.flatMap(({ number, branch, since }): Pull[] => {
        const merged = squashes.findLast((one) => one.squashOf!.branch === branch && !contains(git.at(since), one));
        const head = (merged?.squashOf!.head ?? git.fetched.get(branch))?.sha;
        if (number === undefined || head === undefined) return [];
        const state = merged ? 'merged' : 'open';
        const rest = { mergeCommit: merged?.sha, mergeable: 'yes', ci: ci('off') } as const;
        return [{ ...PLAIN_PULL, number, title: branch, branch, head, state, ...rest }];
      });
      return { hosted: false, base: { ci: ci('off') }, pulls };
    },
    async publish({ branch, sha, number, proposedNumber }) {
      push(git, branch, git.at(sha));
      return { number: number ?? proposedNumber };
    },
    async merge(request) {
      if (git.remote.get(request.branch)?.sha !== request.head || git.tip().sha !== request.baseSha)
        return { state: 'moved' };
      const result = squash(git, request, request.tree === undefined ? undefined : git.treeAt(request.tree));
      if (result.state === 'merged') git.fetched.set('main', git.tip());
      return result;
    },
    deleteBranch: async (branch, sha) => deleteIfAt(git, branch, sha),
    setStatuses: async () => {},
    rerun: async () => {},
    failureLog: async () => '',
  };
}

export function push(git: Git, branch: string, head: Commit) {
  const theirs = git.remote.get(branch);
  if (theirs && !contains(head, theirs)) throw new Error('git push failed: not a fast-forward');
  git.remote.set(branch, head);
  git.fetched.set(branch, head);
}

export function squash(git: Git, { branch, head, title, body }: MergeRequest, given?: Tree): MergeResult {
  const { tree, conflicts } = given ? { tree: given, conflicts: [] } : git.plainMerge(git.at(head), git.tip());
  if (conflicts.length > 0) return { state: 'conflict' };
  const more = { message: `${title}\n\n${body}`, squashOf: { branch, head: git.at(head) } };
  git.remote.set('main', git.commit([git.tip()], tree, 'forge', more));
  return { state: 'merged', commit: git.tip().sha };
}

export function deleteIfAt(git: Git, branch: string, sha: string) {
  if (git.remote.get(branch)?.sha !== sha) return !git.remote.has(branch);
  git.remote.delete(branch);
  git.fetched.delete(branch);
  return true;
}
