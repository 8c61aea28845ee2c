import type { CommitConfig } from '../config/commit.ts';
import type { Wording } from '../model/message/branch.ts';
import { signOffLine } from './signing.ts';

/** How a task's commits are worded. */
export async function wordingFor(
  root: string,
  config: { commit: CommitConfig },
  task: Wording['task'],
): Promise<Wording> {
  const signOff = config.commit.sign_off ? await signOffLine(root) : undefined;
  return {
    task,
    conventional: config.commit.style === 'conventional',
    extraTypes: config.commit.extra_types,
    signOff,
  };
}
