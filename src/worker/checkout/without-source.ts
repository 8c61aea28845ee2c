import { git, gitList } from '../../git/git.ts';
import { mixedCommit } from '../../git/merge/mixed-commit.ts';
import { showCommand } from '../../model/command.ts';
import { fileKinds, hasTestName, isCode } from '../audit/layouts.ts';
import { programsOf } from '../audit/scripts.ts';
import type { JobContext } from '../context.ts';
import { checkCommit } from './check-commit.ts';

/** Whether a commit has tests, and its checks pass all the same once its source files are taken away. */
export async function passesWithoutSource(context: JobContext, sha: string): Promise<boolean> {
  const { root, spec, log } = context;
  const { audit, setup, checks } = spec.config;
  const kindOf = fileKinds(
    audit,
    [...setup, ...checks].flatMap((command) => programsOf(showCommand(command))),
  );
  const files = await gitList(root, ['ls-tree', '-r', '--name-only', '-z', sha]);
  const source = files.filter((path) => isCode(path) && kindOf(path) === 'source');
  const hasTests = files.some((path) => kindOf(path) === 'test' && (isCode(path) || hasTestName(path)));
  if (checks.length === 0 || source.length === 0 || !hasTests) return false;

  log.heading('trying the checks with the source files taken away, where they should fail');
  const nothing = await git(root, ['mktree'], { input: Buffer.alloc(0) });
  const bare = await mixedCommit(root, sha, nothing, { reverted: source });
  const first = await checkCommit(context, { sha: bare, reuse: 'always' });
  return first.pass && first.reused ? (await checkCommit(context, { sha: bare, reuse: 'never' })).pass : first.pass;
}
