import type { Job } from '../../../model/job.ts';
import type { Ledger } from '../../../model/ledger.ts';
import type { Remedy } from '../../../model/remedy.ts';
import { isPaused } from '../../../model/trouble.ts';
import type { LedgerView } from '../../situation.ts';
import { outageName, PUSH } from '../../troubles.ts';

/** Something that `resume` lifts, under the name that `--only` takes. A cool-down's name is its subject. */
export interface Impediment {
  name: string;
  words: string;
}

export function impediments(ledger: LedgerView, now: number): Impediment[] {
  const { mode, contamination, recovered, baseJobs, troubles } = ledger;
  return [
    mode !== 'running' && { name: 'pause', words: mode === 'paused' ? 'the pause' : 'the drain' },
    contamination !== undefined && { name: 'contamination', words: `the CONTAMINATION halt (${contamination.task})` },
    recovered !== undefined && { name: 'notice', words: 'the notice of a recovered ledger' },
    baseJobs.some(brokeDown) && { name: 'base-check', words: 'the broken checks of the base' },
    ...[...new Set(troubles.flatMap((trouble) => outageName(trouble) ?? []))].map((name) => ({
      name,
      words: name === PUSH ? 'the pause after refused pushes' : `the pause of the ${name}`,
    })),
    ...troubles
      .filter((trouble) => trouble.action === 'job' && isPaused(trouble, now))
      .map(({ subject }) => ({ name: subject, words: `the cool-down of ${subject.replace(':', ' ')}` })),
  ].filter((one) => one !== false);
}

/** The ledger after `resume`, which says that the owner has mended what halted the work or cooled a harness down. */
export function resumed(ledger: Ledger, only?: string): Ledger {
  const lifts = (name: string): boolean => only === undefined || only === name;
  return {
    ...ledger,
    ...(lifts('pause') && { mode: 'running' }),
    ...(lifts('contamination') && { contamination: undefined }),
    ...(lifts('notice') && { recovered: undefined }),
    ...(lifts('base-check') && { baseJobs: ledger.baseJobs.filter((job) => !brokeDown(job)) }),
    troubles: ledger.troubles.filter((trouble) => {
      const name = trouble.action === 'job' ? trouble.subject : outageName(trouble);
      return name === undefined || !lifts(name);
    }),
  };
}

/** The `resume` that lifts this and nothing else. The owner's own pause and a halt need no flag while they are all there is. */
export function resumeOf({ ledger, now }: { ledger: LedgerView; now: number }, lifts: string): Remedy {
  const alone =
    ['pause', 'contamination'].includes(lifts) && impediments(ledger, now).every(({ name }) => name === lifts);
  return { verb: 'resume', lifts, alone };
}

function brokeDown({ result }: Job): boolean {
  return result !== undefined && result.outcome.kind !== 'checked';
}
