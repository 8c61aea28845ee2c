import { withoutOthersWord } from '../../model/message/attribution.ts';
import { conformed, isAuthored, together, type Wording } from '../../model/message/branch.ts';
import { formatMessage, parseMessage } from '../../model/message/parts.ts';
import { gitList } from '../git.ts';
import { commitToPush, signsCommits } from '../signing.ts';

/** These go into the ledger. */
const [MOST_COMMITS, LONGEST_MESSAGE] = [30, 8000];

/**
 * Makes the commits of `head` that nobody else has yet fit to be pushed: signed if the owner signs, which an agent cannot
 * do, and with their messages conformed. Files, authors and dates stay. Returns the new commit for each that was not fit.
 */
export async function seal(
  root: string,
  head: string,
  known: string[],
  wording?: Wording,
): Promise<Map<string, string>> {
  const range = [head, '--not', '--remotes', ...known, '--'];
  const format = '--format=%H%n%T%n%P%n%an%n%ae%n%ad%n%ce%n%B';
  const [commits, signs] = await Promise.all([
    gitList(root, ['log', '-z', '--topo-order', '--reverse', '--date=raw', format, ...range]),
    signsCommits(root),
  ]);
  const remade = new Map<string, string>();
  for (const commit of commits) {
    const [sha = '', tree = '', above = '', name = '', email = '', date = '', committer = '', ...lines] =
      commit.split('\n');
    const parents = above.split(' ').filter(Boolean);
    const was = lines.join('\n');
    const message = wording ? conformed(wording, was, parents.length > 1, [email, committer]) : was;
    if (!signs && message === was && !parents.some((parent) => remade.has(parent))) continue;
    const author = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` };
    const onto = parents.map((parent) => remade.get(parent) ?? parent);
    remade.set(sha, await commitToPush(root, tree, onto, message, author));
  }
  return remade;
}

/** The messages that agents and people wrote in `head` beyond `known`, oldest first. Merges say nothing of a change. */
export async function authorsCommits(root: string, head: string, known: string[]): Promise<string[]> {
  const args = [
    'log',
    '-z',
    '--no-merges',
    '--topo-order',
    '--reverse',
    '--format=%ae%n%ce%n%B',
    '--ignore-missing',
    head,
    '--not',
    ...known,
    '--',
  ];
  const written = (await gitList(root, args))
    .map((entry) => {
      const [author = '', committer = '', ...lines] = entry.split('\n');
      return withoutOthersWord(lines.join('\n'), [author, committer]);
    })
    .filter(isAuthored);
  return written.slice(0, MOST_COMMITS).map((message) => message.trim().slice(0, LONGEST_MESSAGE));
}

/** Those messages as one, if there are any. */
export async function authorsMessage(root: string, head: string, known: string[]): Promise<string | undefined> {
  const message = together((await authorsCommits(root, head, known)).map(parseMessage));
  return message && formatMessage(message);
}
