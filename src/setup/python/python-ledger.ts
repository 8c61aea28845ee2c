import * as z from 'zod';
import type { Job, Outcome, Work } from '../../model/job.ts';
import type { Change } from '../../model/ledger.ts';
import { readJson } from './json-file.ts';

/** The state file of the Python roadmap_orchestrator. */
export interface PythonLedger {
  pulls: Map<number, PullEntry>;
  dispatches: Array<z.infer<typeof dispatchSchema> & { name: string }>;
}

const word = z.string().nullish();
export type PullEntry = z.infer<typeof entrySchema>;
const entrySchema = z.object({
  head_sha: word,
  hw_result: word,
  hw_numbers: z.unknown().optional(),
  hw_artifact: z.unknown().optional(),
  last_action: word,
  last_action_ts: word,
});
const dispatchSchema = z.object({ branch: word, pr_number: z.coerce.number().nullish() });

// Agents wrote to this file by hand, so keys that mean nothing here are passed over.
const ledgerSchema = z
  .record(z.string(), z.unknown())
  .refine((all) => !('changes' in all && 'version' in all), "this is the orchestrator's own ledger")
  .transform(({ impl_dispatches, ...rest }): Record<string, unknown> => ({
    impl_dispatches: impl_dispatches ?? {},
    ...Object.fromEntries(Object.entries(rest).filter(([key]) => /^\d+$/.test(key))),
  }))
  .pipe(z.object({ impl_dispatches: z.record(z.string(), dispatchSchema) }).catchall(entrySchema));

export async function readPythonLedger(path: string): Promise<PythonLedger> {
  const { impl_dispatches, ...pulls } = await readJson(
    path,
    ledgerSchema,
    "the Python orchestrator's .orchestrator-state.json",
  );
  return {
    pulls: new Map(Object.entries(pulls).map(([number, entry]) => [Number(number), entry])),
    dispatches: Object.entries(impl_dispatches).map(([name, dispatch]) => ({ name, ...dispatch })),
  };
}

/** The hardware result that holds for this head. A short SHA is enough for a failure, and never for a pass. */
export function hardwareResult(
  entry: PullEntry | undefined,
  head: string,
): Extract<Outcome, { kind: 'measured' }> | undefined {
  const sha = entry?.head_sha?.toLowerCase();
  const result = entry?.hw_result?.toUpperCase();
  if (!entry || !sha) return undefined;
  const pass = result === 'PASS' && sha === head.toLowerCase();
  const fail = (result === 'FAIL' || result === 'PARTIAL') && head.toLowerCase().startsWith(sha);
  if (!pass && !fail) return undefined;
  return { kind: 'measured', pass, numbers: textOf(entry.hw_numbers), artifacts: textOf(entry.hw_artifact) };
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : value === null || value === undefined ? '' : JSON.stringify(value);
}

/** Enters work that the Python orchestrator did. Without an outcome, it is still running. */
export function addJob(change: Change, work: Work, outcome: Outcome | undefined, at: number): void {
  const job: Job = {
    id: `imported-${change.pr ?? change.task}-${work.kind}-${change.jobs.length + 1}`,
    work,
    started_at: at,
    slot: 0,
    agents: [],
    base: change.base,
    result: outcome && { outcome, ended_at: at, runs: [] },
  };
  change.jobs.push(job);
}
