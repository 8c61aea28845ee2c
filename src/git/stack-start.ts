// A stack's start is known by its committer, which no agent's commit has and no amend keeps. So git alone says whether a
// branch is stacked, and where its own patch begins, whatever job has died on the way.
import type { Start } from '../model/branches.ts';
import { commitTree, contains, identity, mergeBase } from './commits.ts';
import { git } from './git.ts';

const DOMAIN = '@start.orchestrator.invalid';

/** A commit, and the start that it is, if it is one. */
export interface Listed {
  commit: string;
  parents: string[];
  start?: Start;
}

/** Makes a start on the base's tip. The one `before` is its second parent, so a merge of it takes out what it has dropped. */
export function commitStart(
  root: string,
  tree: string,
  { base, job, before }: Omit<Start, 'commit'> & { before?: string },
  message: string,
): Promise<string> {
  const parents = before === undefined ? [base] : [base, before];
  return commitTree(root, tree, parents, message, identity({ name: 'roadmap-orchestrator', email: job + DOMAIN }));
}

export function isStartsAddress(email: string): boolean {
  return email.endsWith(DOMAIN);
}

/** The commits in the history of `heads` that `known` lacks, newest first. */
export async function listCommits(root: string, heads: string[], known: string): Promise<Listed[]> {
  const input = [...new Set(heads), `^${known}`, ''].join('\n');
  const args = [
    'rev-list',
    '--topo-order',
    '--no-commit-header',
    '--format=%H %P <%ce>',
    '--ignore-missing',
    '--stdin',
  ];
  return [...(await git(root, args, { input })).matchAll(/^(\w+) ([\w ]*) <(.*)>$/gm)].map(
    ([, commit = '', above = '', email = '']) => {
      const parents = above.split(' ').filter(Boolean);
      const [base] = parents;
      return {
        commit,
        parents,
        start: base && isStartsAddress(email) ? { commit, base, job: email.slice(0, -DOMAIN.length) } : undefined,
      };
    },
  );
}

/** The newest start in the history of `heads`, beyond `known`. */
export async function newestStart(root: string, heads: string[], known: string): Promise<string | undefined> {
  return (await listCommits(root, heads, known)).find(({ start }) => start)?.commit;
}

/** The start that `head` is stacked on, if it is moving from there to `onto`, or has. */
export async function startLeft(root: string, head: string, onto: string): Promise<string | undefined> {
  const start = await newestStart(root, [head], `${onto}^`);
  // A branch that a person has pushed keeps its last start, and goes on from there with merges of the base.
  return start && (await contains(root, start, await mergeBase(root, head, onto))) ? start : undefined;
}
