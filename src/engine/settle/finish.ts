import type { AgentRun } from '../../model/agent.ts';
import type { Change, Finished } from '../../model/ledger.ts';
import type { Event } from '../../model/plan.ts';
import { oneLine, short, tail } from '../../model/text/text.ts';
import { wasEscalation } from '../agents/escalation.ts';
import { failedInSetup, fixRounds } from '../change/failures/blockers.ts';
import { brokeOnOthers } from '../change/failures/clash.ts';
import { factsOf } from '../change/state.ts';
import { LONGEST_SUMMARY, summariesOf } from '../dispatch/briefing.ts';
import { keepLessons } from '../done/lessons.ts';
import { keepProofs } from '../done/proofs.ts';
import type { Editing } from '../draft.ts';
import { timingOf } from '../forecast/timing.ts';
import { checksKey } from '../gates/evidence.ts';
import { evidenceInWords } from '../gates/table.ts';
import { verificationOf } from '../gates/verify.ts';
import type { World } from '../world.ts';
import { recordRevert } from '../change/revert.ts';
import { decisionOn } from '../situation.ts';
import { DAY } from '../../model/time.ts';
import { shippedOf } from '../change/account.ts';

/** The parts of the ledger that change when a change is over. */
export type Finishing = 'changes' | 'finished' | 'decisions' | 'base' | 'done';

const REMEMBERED_COMMITS = 100;
/** Every tick reads the ledger, so it may not grow by a page for each task. */
const REMEMBERED_SUMMARIES = 100;

/** Shrinks a change that is over to its line of history. Its worktree stays as a leftover until it is collected. */
export function finish(
  ledger: Editing<Finishing>,
  change: Change,
  world: Pick<World, 'now' | 'config' | 'forge' | 'git'>,
): Event {
  const { task, title, pr, url, repairs, branch, worktree, merged } = change;
  const hosted = !('hosted' in world.forge) || world.forge.hosted;
  const { cancelled, notes = [] } = decisionOn(ledger, task) ?? {};
  const said = notes.map((note) => `the owner said: ${oneLine(note, 1000)}`);
  const evidence = merged
    ? [...evidenceInWords(change, merged.head, hosted && world.config.ci !== 'none'), ...said]
    : [];
  ledger.changes = ledger.changes.filter((other) => other !== change);
  ledger.finished.push({
    task,
    title,
    pr,
    url,
    repairs,
    reverts: change.reverts?.task,
    end: merged ? 'merged' : 'dropped',
    at: merged?.at ?? world.now,
    head: merged?.head,
    commit: merged?.commit,
    evidence,
    shipped: merged && shippedOf(change, merged.head),
    summary: (merged && tail(summariesOf(change).join('\n\n'), LONGEST_SUMMARY)) || undefined,
    runs: sumRuns(change.jobs.flatMap((job) => job.result?.runs ?? [])),
    draft: merged && firstDraft(change),
    needed: change.jobs.findLast(wasEscalation)?.agents.at(-1)?.alias,
    clashed: (merged && brokeOnOthers(change)) || undefined,
    took: timingOf(change, ledger, world),
    approval_wait: change.approval_wait,
    leftover: { branch, worktree, ...(cancelled && !merged && { change }) },
    untold: merged && change.tracker !== undefined ? { tracker: change.tracker } : undefined,
  });
  const aged = ledger.finished.length - 1 - REMEMBERED_SUMMARIES;
  const old = ledger.finished[aged];
  if (old)
    ledger.finished[aged] = { ...old, summary: undefined, shipped: world.now - old.at < DAY ? old.shipped : undefined };
  if (!merged) return { at: world.now, kind: 'dropped', task, message: 'closed without a merge' };

  ledger.decisions = ledger.decisions.filter((decision) => decision.task !== task);
  keepProofs(ledger, change, world.now);
  keepLessons(ledger, change);
  if (change.reverts) recordRevert(ledger, change.reverts);
  if (change.tested?.head === merged.head) ledger.base.passed = change.tested.tree;
  // A hosted forge pins only the head, so what it merged may hold a push that slipped in.
  const tested =
    !hosted && change.merging === merged.head && world.config.merge.up_to_date && verificationOf(change, merged.head);
  if (tested && merged.commit !== undefined && ledger.base.checks === checksKey(world.config)) {
    ledger.base.green = remember(ledger.base.green, merged.commit);
  }
  const checks = 'pulls' in world.forge ? world.forge.pulls.find(({ number }) => number === pr)?.ci.passed : undefined;
  const tree = change.tested?.tree ?? factsOf(world, change).tree;
  if (checks && merged.commit !== undefined) ledger.base.ci_passed = { sha: merged.commit, as_pull: { tree, checks } };
  const message = `merged${merged.commit === undefined ? '' : ` as ${short(merged.commit)}`}: ${evidence.join('; ')}`;
  return { at: world.now, kind: 'merged', task, message };
}

function firstDraft(change: Change): Finished['draft'] {
  const [first] = change.jobs.filter(
    ({ work, result }) =>
      work.kind === 'implement' &&
      ['done', 'failed'].includes(result?.outcome.kind ?? '') &&
      !failedInSetup(result?.outcome),
  );
  const by = first?.agents.at(-1)?.alias;
  const held = first?.result?.outcome.kind === 'done' && fixRounds({ ...change, retryFrom: 0 }) === 0;
  return by === undefined ? undefined : { by, held };
}

export function remember(commits: string[], sha: string): string[] {
  return commits.includes(sha) ? commits : [...commits, sha].slice(-REMEMBERED_COMMITS);
}

/** Runs with unknown figures are kept apart from the others, so that a sum never hides them. */
export function sumRuns(runs: AgentRun[]): AgentRun[] {
  const sums = new Map<string, AgentRun>();
  for (const { role, alias, lineage, model, tokens, usd, denied = [] } of runs) {
    const key = JSON.stringify([role, alias, model, tokens === undefined, usd === undefined]);
    const before = sums.get(key);
    const tools = [...new Set([...(before?.denied ?? []), ...denied])];
    const spent = { tokens: add(tokens, before?.tokens), usd: add(usd, before?.usd) };
    sums.set(key, { role, alias, lineage, model, ...spent, ...(tools.length > 0 && { denied: tools }) });
  }
  return [...sums.values()];
}

function add(figure: number | undefined, sum = 0): number | undefined {
  return figure === undefined ? undefined : figure + sum;
}
