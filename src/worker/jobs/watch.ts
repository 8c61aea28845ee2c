import { setTimeout as sleep } from 'node:timers/promises';
import { openForge } from '../../forge/registry.ts';
import { findCheckout } from '../../git/checkout.ts';
import { forgeDigest } from '../../model/digest.ts';
import type { Outcome } from '../../model/job.ts';
import { MINUTE, SECOND } from '../../model/time.ts';
import type { JobContext } from '../context.ts';

const LONGEST_PAUSE = 20 * SECOND;
const LIFETIME = 10 * MINUTE;

/** Ends, and so wakes a tick, as soon as the forge has news. It decides nothing itself. */
export async function watch({ root, spec, signal }: JobContext, digest: string): Promise<Outcome> {
  const { forge } = await openForge(spec.config, await findCheckout(root));
  const end = Date.now() + Math.min(LIFETIME, spec.config.limits.ci_timeout);
  let { pageSize } = spec;
  for (let pause = SECOND; Date.now() < end; pause = Math.min(pause * 1.5, LONGEST_PAUSE)) {
    await sleep(pause, undefined, { signal });
    const snapshot = await forge.observe({ base: spec.base, tracked: spec.tracked ?? [], pageSize });
    pageSize = snapshot.pageSize ?? pageSize;
    if (forgeDigest(snapshot) !== digest) break;
  }
  return { kind: 'watched' };
}
