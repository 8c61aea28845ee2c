import { trainLength } from '../../config/train.ts';
import type { Demands } from '../../model/forge.ts';
import { HOUR } from '../../model/time.ts';
import type { Situation } from '../situation.ts';

/** `serial`: one change is tested at a time. `forge`: every ready change is handed to the forge's own queue. */
export type QueueMode = { kind: 'train' | 'forge' } | { kind: 'serial'; because?: string };

type Facts = Pick<Situation, 'config' | 'ledger' | 'snapshot' | 'git' | 'now'>;

/** How long a forge that refused a branch for being behind is taken to do so still. */
const REFUSAL_REMEMBERED = 24 * HOUR;

/** How changes get from ready to merged. `because` says why a train that the config asks for would not help. */
export function queueMode(facts: Facts): QueueMode {
  const { config, snapshot, git } = facts;
  if (trainLength(config) === 1 || !snapshot || git.tree === undefined) return { kind: 'serial' };
  const { checks, upToDate, queue } = demandsOf(facts);
  if (queue && config.hardware)
    return serial(`${git.base} has a merge queue of its own, which would merge trees that the hardware has not run`);
  if (queue && !checks) return serial(`the merge queue of ${git.base} requires no check, so it would test nothing`);
  if (queue) return { kind: 'forge' };
  // A batch saves hardware runs even so.
  if (upToDate && checks && (config.hardware?.batch ?? 1) === 1)
    return serial(`${git.base} wants each branch up to date, and its required checks on that very head`);
  return { kind: 'train' };
}

/** What the forge says that it asks of a pull request, and what it has shown by refusing one. */
export function demandsOf({ snapshot, ledger, now }: Facts): Demands {
  const said = snapshot?.demands ?? { checks: snapshot?.hosted === true, upToDate: false, queue: false };
  const refusedAt = ledger.train?.outdated_at;
  return refusedAt !== undefined && now - refusedAt < REFUSAL_REMEMBERED ? { ...said, upToDate: true } : said;
}

function serial(because: string): QueueMode {
  return { kind: 'serial', because };
}
