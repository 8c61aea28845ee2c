import { CI } from '../../model/allowance.ts';
import type { Ci, ForgeSnapshot } from '../../model/forge.ts';
import type { Rerun } from '../../model/ledger.ts';
import { someOf } from '../../model/text/text.ts';
import { HOUR } from '../../model/time.ts';
import { isPaused, troubleWith, withFailure, withoutTrouble } from '../../model/trouble.ts';
import type { Draft } from '../draft.ts';
import { halt, type Situation } from '../situation.ts';

/** A commit that CI runs on, and where its reruns are recorded. */
interface Tested {
  owner: { rerun?: Rerun; pushed?: { sha: string; at: number } } | undefined;
  sha: string;
  ci: Ci;
  about: { task?: string; candidate?: true };
}

/** So many runs of one commit without a step, while another commit's run steps, are that commit's own failure. */
const STRIKES = 3;

const USUAL_CAUSE =
  'The usual cause is used-up Actions minutes or a spending limit, so look at the billing page. A protected environment can refuse a job too, and on GitLab or Gitea no runner may be online';

/** CI that never ran a step is the forge's fault. It is asked for again after each pause, and uses none of a commit's reruns. */
export function rerunUnstartedCi(draft: Draft<'troubles' | 'changes' | 'base'>): void {
  const { ledger, snapshot, now } = draft;
  if (!snapshot?.hosted || halt(draft)) return;
  const commits = testedCommits(draft, snapshot);
  noteOthersRan(commits, now);
  const unstarted = commits.filter(({ ci }) => ci.unstarted && ci.state === 'pending');
  const trouble = troubleWith(ledger, 'job', CI);
  if (unstarted.length === 0) {
    // What has just been rerun is pending for a moment, whether it will start or not.
    const unsure = trouble && now < trouble.until + HOUR / 2 && commits.some(({ ci }) => ci.state === 'pending');
    if (!unsure) ledger.troubles = withoutTrouble(ledger, CI, 'job');
    return;
  }
  if (isPaused(trouble, now)) return;

  const detail = `${someOf([...new Set(unstarted.flatMap(({ ci }) => ci.checks))])} failed without running a step. ${USUAL_CAUSE}`;
  ledger.troubles = withFailure(ledger, { action: 'job', subject: CI, cause: 'limit', detail, at: now });
  for (const { owner, sha, ci, about } of unstarted) {
    if (!owner || ci.attempt === undefined) continue;
    const last = owner.rerun?.sha === sha ? owner.rerun : undefined;
    const runs = (last?.unstarted?.runs ?? 0) + Number(last?.attempt !== ci.attempt);
    const record = { since: now, ...last?.unstarted, runs };
    owner.rerun = { sha, attempt: ci.attempt, at: now, count: last ? last.count : 0, unstarted: record };
    draft.actions.push({ kind: 'rerun', sha, attempt: ci.attempt, ...about });
  }
}

/** What the forge says, with each commit that keeps its own CI from starting shown as failed, and as past rerunning. */
export function withOwnUnstartedFailed(situation: Situation): ForgeSnapshot | undefined {
  const { snapshot } = situation;
  if (!snapshot?.hosted) return snapshot;
  const own = testedCommits(situation, snapshot).filter(isOwnFault);
  if (own.length === 0) return snapshot;
  const judged = <Seen extends { ci: Ci }>(seen: Seen): Seen =>
    own.some(({ ci }) => ci === seen.ci) ? { ...seen, ci: { ...seen.ci, state: 'fail', attempt: undefined } } : seen;
  return { ...snapshot, base: judged(snapshot.base), pulls: snapshot.pulls.map(judged) };
}

/** The last run must have been asked for after the other commit's ran, since an outage may have just ended. */
function isOwnFault({ owner, sha, ci }: Tested): boolean {
  const rerun = owner?.rerun;
  if (!ci.unstarted || rerun?.sha !== sha || rerun.attempt === ci.attempt || !rerun.unstarted) return false;
  const { runs, others_ran = Infinity } = rerun.unstarted;
  return runs + 1 >= STRIKES && rerun.at >= others_ran;
}

/** A run that began before a commit's trouble says nothing about it. */
function noteOthersRan(commits: Tested[], now: number): void {
  const starts = commits
    .filter(({ ci }) => !ci.unstarted && (ci.state === 'pass' || ci.state === 'fail'))
    .flatMap(({ owner, sha, ci }) =>
      [owner?.pushed, owner?.rerun?.attempt === ci.attempt ? undefined : owner?.rerun].flatMap((run) =>
        run?.sha === sha ? run.at : [],
      ),
    );
  for (const { owner, ci } of commits) {
    const record = owner?.rerun?.unstarted;
    if (owner?.rerun && record && ci.unstarted && starts.some((at) => at >= record.since))
      owner.rerun = { ...owner.rerun, unstarted: { others_ran: now, ...record } };
  }
}

function testedCommits({ ledger, git }: Situation, snapshot: ForgeSnapshot): Tested[] {
  const pullsOf = (owner: (Tested['owner'] & { pr?: number }) | undefined, task: string, candidate?: true): Tested[] =>
    snapshot.pulls
      .filter(({ number, state }) => number === owner?.pr && state === 'open')
      .map(({ head, ci }) => ({ owner, sha: head, ci, about: { task, candidate } }));
  return [
    ...ledger.changes.flatMap((change) => [
      ...pullsOf(change, change.task),
      ...pullsOf(change.candidate, change.task, true),
    ]),
    { owner: ledger.base, sha: git.tip, ci: snapshot.base.ci, about: {} },
  ];
}
