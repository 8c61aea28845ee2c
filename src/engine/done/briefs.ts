import { showCommand } from '../../model/command.ts';
import type { Lesson, StandingProof, Supersession } from '../../model/done.ts';
import type { Job } from '../../model/job.ts';
import type { Change, Ledger } from '../../model/ledger.ts';
import { allSummaries } from '../change/no-change.ts';
import { verificationOf } from '../gates/verify.ts';
import { stackOf } from '../stack/stack.ts';
import type { World } from '../world.ts';
import { scopeOf } from './acceptance.ts';
import { withFixes } from './fixes.ts';
import { proofsAtStake, proofsToRun } from './proofs.ts';

/** What a job is told of finished work. */
export interface DoneBrief {
  /** For `verify`, those that its change may break. For `prove`, all. */
  proofs?: StandingProof[];
  /** Some finished task has a proof, which a writer may break. */
  guarded?: boolean;
  lessons?: Lesson[];
  /** All that the change's writers have said, also one that changed nothing. */
  said?: string;
  /** For a review: what a sign-off agrees to besides the change. */
  claims?: { superseded: Supersession[]; lessons: Lesson[] };
  tester?: TesterBrief;
}

export interface TesterBrief {
  goals: string[];
  groundRules: string[];
  tasks: Array<{ id: string; title: string; done: boolean; acceptance: string[] }>;
  /** Findings of earlier rounds. */
  earlier: Array<{ title: string; disputed?: string }>;
}

export function doneBrief(world: World, ledger: Ledger, { work }: Job, change: Change | undefined): DoneBrief {
  const known = { roadmap: withFixes(world.roadmap, ledger), ledger };
  const lessons = ledger.done?.lessons;
  if (work.kind === 'prove') return { proofs: proofsToRun(known) };
  if (work.kind === 'accept') return { tester: testerBrief(world, ledger, work.phase) };
  if (work.kind === 'review' && change) {
    const diff = verificationOf(change, work.sha)?.diff;
    return { claims: { superseded: diff?.superseded ?? [], lessons: diff?.lessons ?? [] } };
  }
  if (work.kind !== 'verify' || !change) return { lessons, guarded: ledger.done?.proved !== undefined };
  const checks = world.config.checks.map(showCommand);
  const said = allSummaries(change);
  const ahead = ledger.changes.flatMap(({ task, ready }) =>
    ready !== undefined && work.candidate?.ahead.includes(task) ? { task, head: ready } : [],
  );
  const proofs = proofsAtStake(known, change, [...ahead, ...(stackOf(world, change)?.on ?? [])]);
  return { proofs: proofs.filter(({ command }) => !checks.includes(command)), lessons, said: said.join('\n') };
}

function testerBrief({ roadmap }: World, ledger: Ledger, phase: string | undefined): TesterBrief {
  const { goals, tasks } = scopeOf({ roadmap, ledger }, phase);
  const fixes = ledger.done?.fixes?.filter(({ found }) => found !== undefined) ?? [];
  return {
    goals,
    groundRules: [...new Set(tasks.map(({ groundRules }) => groundRules))].filter(Boolean),
    tasks: tasks.map(({ id, title, status, acceptance }) => ({ id, title, done: status === 'done', acceptance })),
    earlier: fixes.slice(-20).map(({ title, disputed }) => ({ title, disputed })),
  };
}
