import { findCheckout } from '../../git/checkout.ts';
import { messageOf } from '../../model/errors.ts';
import { fenced, printable, tail } from '../../model/text.ts';
import type { JobContext } from '../context.ts';

/** What the forge's CI logged for a commit's failed jobs, for a prompt. Empty if it has nothing. */
export async function hostedLog({ root, spec }: JobContext, sha: string): Promise<string> {
  try {
    const { openForge } = await import('../../forge/registry.ts');
    const { forge } = await openForge(spec.config, await findCheckout(root));
    const log = await forge.failureLog(sha);
    return log && fenced(tail(printable(log), 20_000));
  } catch (error) {
    return `The log could not be fetched: ${messageOf(error)}`;
  }
}
