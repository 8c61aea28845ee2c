import type { Ledger } from '../../model/ledger.ts';

/** Going back to `running` also says that the owner has mended what halted the work or cooled a harness down. */
export function withMode(ledger: Ledger, mode: Ledger['mode']): Ledger {
  if (mode !== 'running') return { ...ledger, mode };
  return {
    ...ledger,
    mode,
    contamination: undefined,
    baseJobs: ledger.baseJobs.filter(({ result }) => result === undefined || result.outcome.kind === 'checked'),
    recovered: undefined,
    allowance: { ...ledger.allowance, cooldowns: [], instantFailures: undefined },
  };
}
