import type { Delay } from '../../model/plan.ts';
import { runnerDelay } from '../agents/cooldowns.ts';
import { isRunning } from '../dispatch/jobs.ts';
import type { Draft } from '../draft.ts';
import { wishesOf } from '../plan-review/standing.ts';
import { behindForge, cancelledTasks, DRAINING, halt, type Situation } from '../situation.ts';
import { scopeToTest, startTester } from './acceptance.ts';
import { proofsAreDue, runProofs } from './proofs.ts';

/** `finished`: nothing is left to do or to try. `awaited`: why a test that is due cannot start. */
export interface Whole {
  finished: boolean;
  awaited?: Delay;
}

/** Plans what looks at finished work as a whole: first the proofs, then the tester. No task waits for either. */
export function testWhole(draft: Draft<'done' | 'baseJobs' | 'next_job'>): Whole {
  const { ledger, config } = draft;
  ledger.baseJobs = ledger.baseJobs.filter((job) => isRunning(job) || !['prove', 'accept'].includes(job.work.kind));
  if ('unknown' in draft.forge || behindForge(draft)) return { finished: false };
  const wishes = wishesOf(draft);
  const ended = hasEnded(draft, wishes);
  const runs = (kind: string): boolean => ledger.baseJobs.some((job) => job.work.kind === kind && isRunning(job));
  const held = heldBack(draft);
  if (held) {
    const due = ended && (proofsAreDue(draft, ended) || scopeToTest(draft, ended));
    return { finished: false, awaited: due ? held : undefined };
  }

  runProofs(draft, ended);
  if (ended && proofsAreDue(draft, ended))
    return { finished: false, awaited: runnerDelay(draft, config.checks_runner) };
  if (runs('accept')) return { finished: false };
  const scope = scopeToTest(draft, ended);
  if (!scope) return { finished: ended && hasEnded(draft, new Set()) };
  return { finished: false, awaited: runs('check-base') ? undefined : startTester(draft, scope) };
}

function heldBack(situation: Situation): Delay | undefined {
  const { ledger, base, git } = situation;
  if (ledger.mode === 'draining') return DRAINING;
  return halt(situation) ?? (base.state === 'red' ? { reason: 'base-red', detail: `${git.base} is red` } : undefined);
}

/** A task that the plan's reviewer takes for no work may wait for ever, so it must not keep finished work from being tested. */
function hasEnded({ ledger, roadmap }: Situation, wishes: Set<string>): boolean {
  const leftOut = new Set([...cancelledTasks(ledger), ...wishes]);
  return ledger.changes.length === 0 && roadmap.tasks.every(({ id, status }) => status !== 'open' || leftOut.has(id));
}
