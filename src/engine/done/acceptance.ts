import { routeOf } from '../../config/agents/routes.ts';
import { digest } from '../../model/digest.ts';
import type { Acceptance, FixTask, TesterFinding } from '../../model/done.ts';
import type { Job, Outcome } from '../../model/job.ts';
import type { Delay } from '../../model/plan.ts';
import type { FollowUp } from '../../model/proposal.ts';
import type { Roadmap, Task } from '../../model/task.ts';
import { fenced, short } from '../../model/text/text.ts';
import { DAY } from '../../model/time.ts';
import { assignTesters } from '../agents/assign.ts';
import { runnerDelay } from '../agents/cooldowns.ts';
import { runnerFor } from '../dispatch/runners.ts';
import { startJob } from '../dispatch/start.ts';
import type { Draft } from '../draft.ts';
import { describeOutcome } from '../explain/job-words.ts';
import { wishesOf } from '../plan-review/standing.ts';
import { collectProposals } from '../proposals/collect.ts';
import { sumRuns } from '../settle/finish.ts';
import { cancelledTasks, type LedgerView, type Situation } from '../situation.ts';
import { fixState, raiseFix } from './fixes.ts';
import { mergesOf } from './proofs.ts';

/** A test that gives no answer is repeated at once, and then after a day or on another commit. */
const [TRIES_AT_ONCE, TRIES] = [2, 5];
/** Beyond its rounds, so many pushes may each have a goal that is not met tried again. Then it is once a day. */
const PUSHES_TRIED = 3;

/** What a tester is asked to accept: a phase, or without `phase` the whole. */
export interface Scope {
  phase?: string;
  goals: string[];
  tasks: Task[];
  key: string;
}

export function scopeOf({ roadmap, ledger }: { roadmap: Roadmap; ledger: LedgerView }, phase?: string): Scope {
  const tasks = roadmap.tasks.filter((task) => !task.fix && (phase === undefined || task.phaseGoal?.title === phase));
  const ofPhases = tasks.flatMap((task) => (task.phaseGoal ? `${task.phaseGoal.title}: ${task.phaseGoal.goal}` : []));
  const goals = [...new Set([...(phase === undefined ? tasks.flatMap(({ goal }) => goal ?? []) : []), ...ofPhases])];
  const merges = mergesOf(ledger);
  const done = tasks.filter(({ status }) => status === 'done');
  return {
    phase,
    goals,
    tasks,
    key: digest([goals, done.map(({ id, fingerprint }) => [id, fingerprint, merges.get(id)])]),
  };
}

/** The last test of the scope as it stands now. */
export function acceptanceOf(ledger: LedgerView, { phase, key }: Pick<Scope, 'phase' | 'key'>): Acceptance | undefined {
  return ledger.done?.acceptances?.find((one) => one.phase === phase && one.key === key);
}

export function fixesFrom(ledger: LedgerView, { job }: Acceptance): FixTask[] {
  return ledger.done?.fixes?.filter(({ found }) => found === job) ?? [];
}

/** What a tester is to try now. Once the roadmap has `ended`, the test of the whole stands for those of its phases. */
export function scopeToTest(situation: Situation, ended: boolean): Scope | undefined {
  const { roadmap, ledger, config } = situation;
  if (routeOf('tester', config).length === 0) return undefined;
  if (ended) return [scopeOf(situation)].find((whole) => isDue(situation, whole));
  const leftOut = new Set([...cancelledTasks(ledger), ...wishesOf(situation)]);
  const merged = new Set(ledger.finished.filter(({ end }) => end === 'merged').map(({ task }) => task));
  const phasesOf = (tasks: Task[]): Set<string> => new Set(tasks.flatMap(({ phaseGoal }) => phaseGoal?.title ?? []));
  const left = roadmap.tasks.filter(({ id, status, fix }) => !fix && status === 'open' && !leftOut.has(id));
  if (left.length === 0) return undefined;
  const unfinished = phasesOf(left);
  // The one that has waited longest goes first, so that a phase which is due again and again keeps no other out.
  const triedAt = (scope: Scope): number => acceptanceOf(ledger, scope)?.at ?? 0;
  return [...phasesOf(roadmap.tasks.filter(({ id }) => merged.has(id)))]
    .filter((phase) => !unfinished.has(phase))
    .map((phase) => scopeOf(situation, phase))
    .toSorted((a, b) => triedAt(a) - triedAt(b))
    .find((scope) => isDue(situation, scope));
}

function isDue({ ledger, git, config, now }: Situation, scope: Scope): boolean {
  const last = acceptanceOf(ledger, scope);
  if (!last) return scope.tasks.some(({ status }) => status === 'done');
  const [moved, waited] = [last.sha !== git.tip, now - last.at >= DAY];
  if (last.state === 'not-tried') {
    const replaced = !routeOf('tester', config).some(({ alias }) => alias === last.by);
    return replaced || last.failures < TRIES_AT_ONCE || (last.failures < TRIES && (moved || waited));
  }
  const states = fixesFrom(ledger, last).map((fix) => fixState(ledger, fix));
  if (last.state === 'accepted' || !moved || states.includes('open')) return false;
  const { rounds } = config.acceptance;
  if (states.includes('merged') && last.answers <= rounds) return true;
  const pushedByHand = !ledger.finished.some(({ commit }) => commit === git.tip);
  return pushedByHand && (last.answers <= rounds + PUSHES_TRIED || waited);
}

/** Starts the tester, or says why it cannot start now. */
export function startTester(draft: Draft<'baseJobs' | 'next_job'>, { phase, key }: Scope): Delay | undefined {
  const agents = assignTesters(draft);
  if (!Array.isArray(agents)) return agents;
  const work = { kind: 'accept', sha: draft.git.tip, phase, key } as const;
  const delay = runnerDelay(draft, runnerFor(draft.config, work, agents));
  if (!delay) startJob(draft, { jobs: draft.ledger.baseJobs }, work, agents);
  return delay;
}

/** Takes in a tester's answer. A proved finding becomes a task while a round is left, and any other a proposal. */
export function settleAcceptance(draft: Draft<'done' | 'proposals'>, job: Job): void {
  const { work, result, id } = job;
  if (work.kind !== 'accept' || !result) return;
  const { outcome } = result;
  const { phase, key, sha } = work;
  const done = (draft.ledger.done ??= {});
  done.runs = sumRuns([...(done.runs ?? []), ...result.runs]);
  if (isNoTry(outcome)) return;

  const before = acceptanceOf(draft.ledger, work);
  const { answers = 0, failures = 0 } = before ?? {};
  const record = (rest: Pick<Acceptance, 'state' | 'reason' | 'answers' | 'failures'>): void => {
    const others = done.acceptances?.filter((one) => one.phase !== phase) ?? [];
    done.acceptances = [...others, { phase, key, sha, job: id, at: draft.now, by: job.agents.at(-1)?.alias, ...rest }];
  };
  if (outcome.kind !== 'tried')
    return record({ state: 'not-tried', reason: describeOutcome(outcome), answers, failures: failures + 1 });

  const proved = outcome.findings.filter(({ vetted }) => vetted === 'proved');
  const state = outcome.signedOff && proved.length === 0 ? 'accepted' : 'open';
  record({ state, reason: outcome.reason || (proved[0]?.title ?? ''), answers: answers + 1, failures: 0 });
  const proposed: FollowUp[] = [];
  for (const finding of outcome.findings) {
    const { title, command = '' } = finding;
    // One that is being mended, or that was disputed or cancelled, is not raised again.
    if (done.fixes?.some((fix) => fix.commands.includes(command) && fixState(draft.ledger, fix) !== 'merged')) continue;
    if (proved.includes(finding) && answers < draft.config.acceptance.rounds)
      raiseFix(draft, { title, brief: briefFor(finding, sha), commands: [command], found: id, phase });
    else proposed.push({ title, detail: whyNoTask(finding) });
  }
  const followUps = [...proposed, ...(result.followUps ?? [])];
  collectProposals(draft, { ...job, result: { ...result, followUps } }, 'acceptance');
}

/** What ended the job will pass, or needs the owner, and is not the tester's doing. */
function isNoTry(outcome: Outcome): boolean {
  if (outcome.kind !== 'unavailable') return outcome.kind === 'cancelled';
  return ['limit', 'login', 'sandbox'].includes(outcome.unavailable.cause);
}

function briefFor({ title, detail, command, output = '' }: TesterFinding, sha: string): string {
  return [
    `A tester used the product at ${short(sha)} and found: ${title}`,
    detail,
    `The orchestrator ran this, and it failed:\n\n${fenced(`$ ${command}\n${output}`)}`,
    'Mend the cause, not only this one case, and add a test for it.',
  ]
    .filter(Boolean)
    .join('\n\n');
}

function whyNoTask({ vetted, command, output, detail }: TesterFinding): string {
  const why = {
    proved: `No round was left to mend it. This fails: ${command}`,
    'no-command': 'The tester gave no command that shows it.',
    passes: `The tester's command did not fail: ${command}`,
    rejected: `The reviewer rejected it: ${output}`,
  };
  return `${detail}\n${why[vetted]}`.trim();
}
