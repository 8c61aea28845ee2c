import { join } from 'node:path';
import { git } from '../../git/git.ts';
import { digest } from '../../model/digest.ts';
import { readJsonIfWhole, writeAtomic } from '../../os/files.ts';
import { assignmentOf, type JobContext } from '../context.ts';
import { checkCommit } from './check-commit.ts';
import { roomsFolder } from './clean-room.ts';

/** The files that a passing run rewrote, by the tree and the commands. */
type Runs = Array<[key: string, files: string[]]>;

const RUNS_KEPT = 50;

/** Those of the tracked files that the run on `sha` rewrote, and that a run on its base leaves alone. */
export async function newlyRewritten(
  context: JobContext,
  { sha, base }: { sha: string; base: string },
  rewritten: string[],
): Promise<string[]> {
  if (rewritten.length === 0) return [];
  const { setup, checks } = context.spec.config;
  const trees = (await git(context.root, ['rev-parse', `${sha}^{tree}`, `${base}^{tree}`])).split('\n');
  const [own = '', bases = ''] = trees.map((tree) => digest([tree, setup, checks]));
  // What merges is the tree that was tested, so a project whose checks always rewrite a file runs its base only once.
  const file = join(roomsFolder(context), 'rewritten.json');
  const runs = (await readJsonIfWhole<Runs>(file)) ?? [];
  let usual = runs.findLast(([key]) => key === bases)?.[1];
  if (!usual || rewritten.some((path) => !usual?.includes(path))) {
    context.log.heading('the run rewrote tracked files, so the base is run too');
    const control = await checkCommit(context, { sha: base, watchesFiles: true });
    // A red base may stop short of the command that writes them.
    if (!control.pass && assignmentOf(context).repairs !== undefined) return [];
    usual = control.rewritten ?? [];
  }
  const news = rewritten.filter((path) => !usual.includes(path));
  const learnt: Runs = [[bases, usual], ...(news.length === 0 ? ([[own, rewritten]] satisfies Runs) : [])];
  await writeAtomic(file, JSON.stringify([...runs, ...learnt].slice(-RUNS_KEPT)));
  return news;
}
