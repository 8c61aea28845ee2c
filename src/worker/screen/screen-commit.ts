import { secretsToScreen } from '../../harness/secrets.ts';
import type { Flag } from '../../model/screen.ts';
import type { JobContext } from '../context.ts';

/** Screens the commits of `head` beyond `base`. The rules for tokens are only loaded by a job that gets here. */
export async function screenCommit({ root, spec }: JobContext, head: string, base: string): Promise<Flag[]> {
  const [{ screen }, secrets] = await Promise.all([import('./screen.ts'), secretsToScreen(spec.config, root)]);
  return screen({ root, base, head, secrets, config: spec.config.screen, exposed: spec.assignment?.leased });
}
