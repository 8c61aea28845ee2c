import { commitTree } from '../../git/commits.ts';
import { listFiles, readFiles, treeWith } from '../../git/tree-files.ts';
import type { AuditAnswer } from '../../model/audit.ts';
import type { CheckResult } from '../../model/job.ts';
import { oneLine } from '../../model/text/text.ts';
import { SECOND } from '../../model/time.ts';
import { type Checked, checkCommit, type Trial } from '../checkout/check-commit.ts';
import { assignmentOf, failsAfter, type JobContext } from '../context.ts';
import { type Fault, withFault } from './faults.ts';
import { hasNewTests, unmeasured } from './questions.ts';
import type { Survey } from './survey.ts';

/** Checks that fit fewer times than this give way to the task's proofs. */
const FEWEST_RUNS = 3;
const NO_TIME = 'no run fits in audit.mutant_time';

/** Swaps one token at a time on lines that the change adds, and sees whether anything fails. */
export async function plantFaults(context: JobContext, sha: string, survey: Survey): Promise<AuditAnswer> {
  const { root, spec, log } = context;
  const { faults } = survey;
  const files = [...new Set(faults.map(({ path }) => path))];
  const budget = spec.config.audit.mutant_time;
  const { checks } = assignmentOf(context);
  const proofs = checks.filter(({ source }) => source === 'proof');
  const onlyProofs = proofs.length > 0 && timeOf(checks) * Math.min(FEWEST_RUNS, faults.length) > budget;
  const each = timeOf(onlyProofs ? proofs : checks);

  const end = performance.now() + budget;
  const run = async (trial: Trial): Promise<Checked | undefined> =>
    performance.now() + each > end ? undefined : runUntil(context, end, { ...trial, onlyProofs, reuse: 'always' });
  // A proof may need what the checks build, and would then seem to catch every fault.
  const control = onlyProofs ? await run({ sha }) : undefined;
  if (control?.pass === false) return unmeasured('planted', files, 'the checks are too slow, and the proofs need them');

  const contents = await readFiles(root, await listFiles(root, sha, files));
  const unnoticed: string[] = [];
  let planted = 0;
  for (const fault of faults) {
    const faulty = withFault(contents.get(fault.path) ?? Buffer.alloc(0), fault);
    if (!faulty) continue;
    log.heading(`planting a fault: ${describeFault(fault, faulty.text)}`);
    const tree = await treeWith(root, sha, new Map([[fault.path, faulty.bytes]]));
    // A fault that makes a loop endless is caught, and must not use up the time of the rest.
    const limit = Math.max(20 * SECOND, 5 * each);
    const tried = await run({ sha: await commitTree(root, tree, [sha], 'A planted fault'), limit });
    if (!tried) break;
    if (tried.inSetup) continue;
    planted++;
    if (tried.pass) unnoticed.push(describeFault(fault, faulty.text));
  }
  if (planted === 0) return unmeasured('planted', files, NO_TIME);
  const result = unnoticed.length === planted && hasNewTests(survey) ? 'finding' : 'sound';
  const faultsCaught = { planted, caught: planted - unnoticed.length, ...(onlyProofs && { onlyProofs }) };
  return { question: 'planted', result, files, faults: faultsCaught, output: unnoticed.join('\n') || undefined };
}

/** Nothing if the time ran out first. */
async function runUntil(context: JobContext, end: number, trial: Trial): Promise<Checked | undefined> {
  const over = failsAfter(end - performance.now(), 'audit.mutant_time is used up');
  try {
    const checked = await checkCommit({ ...context, signal: AbortSignal.any([context.signal, over]) }, trial);
    context.signal.throwIfAborted();
    return over.aborted ? undefined : checked;
  } catch (error) {
    if (error === over.reason) return undefined;
    throw error;
  }
}

function describeFault({ path, line, token, swapped }: Fault, text: string): string {
  return `${path}:${line}, ${swapped} in place of ${token}: ${oneLine(text, 200)}`;
}

function timeOf(checks: CheckResult[]): number {
  return checks.reduce((sum, { ms }) => sum + ms, 0);
}
