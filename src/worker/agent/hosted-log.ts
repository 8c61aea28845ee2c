import { findCheckout } from '../../git/checkout.ts';
import { messageOf } from '../../model/errors.ts';
import { fenced, printable, tail } from '../../model/text/text.ts';
import { usefulLines } from '../../model/text/useful-lines.ts';
import { saveArtifact } from '../../store/job-folder.ts';
import type { JobContext } from '../context.ts';

/** Kept among the artifacts, since the forge may drop its own copy. */
export const CI_LOG = 'ci.log';

/** What the forge's CI logged for a commit's failed jobs, for a prompt. Empty if it has nothing. */
export async function hostedLog(context: JobContext, sha: string): Promise<string> {
  const { root, spec, folder, log } = context;
  try {
    const { openForge } = await import('../../forge/registry.ts');
    const { forge } = await openForge(spec.config, await findCheckout(root));
    const end = tail(log.mask(printable(await forge.failureLog(sha))), 20_000);
    if (end === '') return '';
    await saveArtifact(folder, CI_LOG, end);
    context.output = usefulLines(end);
    return fenced(end);
  } catch (error) {
    return `The log could not be fetched: ${messageOf(error)}`;
  }
}
