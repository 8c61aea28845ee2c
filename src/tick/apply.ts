import { remoteBranch } from '../engine/change/state.ts';
import { jobSpec, taskFor } from '../engine/dispatch/job-spec.ts';
import { afterActions } from '../engine/explain/task-views.ts';
import type { Ports, Store } from '../engine/ports.ts';
import { recordResult } from '../engine/settle/record-result.ts';
import type { World } from '../engine/world.ts';
import { messageOf } from '../model/errors.ts';
import { ForgeError, PushError, SecretPushError } from '../model/forge.ts';
import { type Change, copyLedger, type Ledger } from '../model/ledger.ts';
import type { Action, ActionResult, Event, Plan } from '../model/plan.ts';
import { marked } from '../model/talk.ts';
import { oneLine } from '../model/text/text.ts';
import { rateLimitEnd } from '../model/trouble.ts';
import { candidateText } from '../report/candidate-text.ts';
import { hasBeenSpokenTo, hasIssueMoved } from './listen.ts';

export interface Applied {
  /** The plan with its actions' results in it. */
  plan: Plan;
  events: Event[];
  failures: string[];
  moved: boolean;
}

const OK: ActionResult = { kind: 'ok' };

/** Saves the plan's intent, then acts, and saves each action's result. `planned` is left as it was. */
export async function apply(ports: Ports, world: World, planned: Plan): Promise<Applied> {
  const { store } = ports;
  const { actions, events: settled } = planned;
  await saveIntent(store, planned);
  const ledger = actions.length > 0 ? copyLedger(planned.ledger) : planned.ledger;

  const [events, failures, stopped]: [Event[], string[], Set<string | undefined>] = [[], [], new Set()];
  // A change that has just been finished is collected by the next tick.
  let moved = ledger.finished.length > world.ledger.finished.length;
  for (const action of actions) {
    const limited =
      rateLimitEnd(ledger, world.now) !== undefined && action.kind !== 'start' && action.kind !== 'end-job';
    if (limited || stopped.has(action.task)) continue;
    // The owner has paused, held, stopped or cancelled since this plan was made, so the next tick makes another.
    if (['start', 'publish', 'publish-candidate', 'merge'].includes(action.kind) && (await store.hasPost())) {
      moved = true;
      continue;
    }
    const result = await perform(ports, world, ledger, action).catch(failed);
    const recorded = recordResult(ledger, action, result, world);
    if (recorded.event) events.push(recorded.event);
    moved ||= recorded.moved;
    if (result.kind === 'failed') {
      // Statuses and replies only inform, and no other action depends on a rerun or on a candidate's removal.
      if (!['statuses', 'say', 'rerun', 'discard'].includes(action.kind)) stopped.add(action.task);
      failures.push(`${action.task ?? world.git.base}: ${action.kind} failed: ${result.message}`);
    }
    if (action.kind === 'merge') await store.save(ledger);
  }
  if (actions.length > 0) await store.save(ledger);
  await store.record(events);
  return { plan: afterActions(planned, ledger), events: [...settled, ...events], failures, moved };
}

async function saveIntent(store: Store, { ledger, events }: Plan): Promise<void> {
  await store.save(ledger);
  await store.record(events);
}

async function perform(ports: Ports, world: World, ledger: Ledger, action: Action): Promise<ActionResult> {
  const { runner, forge, repository } = ports;
  switch (action.kind) {
    case 'start':
      await runner.start(jobSpec(world, ledger, action.job));
      return OK;
    case 'end-job':
      await runner.end(action.job, action.as);
      return OK;
    case 'statuses':
      await forge.setStatuses(action.sha, action.statuses);
      await showReview(ports, world, ledger, action);
      return OK;
    case 'rerun':
      return (await forge.rerun(action.sha, action.attempt)) === 'refused' ? { kind: 'no-rerun' } : OK;
    case 'dequeue':
      await forge.dequeue?.(action.pr);
      return OK;
    case 'record-done':
      await ports.source.recordDone(action);
      return OK;
    case 'ask':
      return { kind: 'asked', comment: await ports.source.ask(action) };
    case 'say': {
      const text = marked(action.key, action.text);
      await (action.onIssue ? forge.issues?.comment(action.pr, text) : forge.talk?.say(action.pr, text));
      return OK;
    }
    case 'collect':
      await forge.deleteBranch(action.branch, action.sha);
      return { kind: 'collected', kept: (await repository.collect(action, action.sha)) ?? undefined };
    case 'discard':
      if (action.pr !== undefined) await forge.close?.(action.pr);
      if (action.pushed !== undefined && !(await forge.deleteBranch(action.branch, action.pushed)))
        throw new Error(`somebody has just pushed to ${action.branch}`);
      await repository.discard(action.branch, action.sha);
      return OK;
    case 'publish-candidate':
    case 'publish':
    case 'merge':
      return deliver(ports, world, ledger, action);
  }
}

async function deliver(
  ports: Ports,
  world: World,
  ledger: Ledger,
  action: Action & { kind: 'publish' | 'publish-candidate' | 'merge' },
): Promise<ActionResult> {
  const { forge, reporter, repository } = ports;
  const { sha } = action;
  const { base, tip } = world.git;
  const change = ledger.changes.find(({ task }) => task === action.task);
  if (!change) throw new Error('its change is not in the ledger');
  const branch = remoteBranch(change);
  const { title, pullRequest, commit, ...words } = await reporter.describe(change, taskFor(world, change), sha);

  if (action.kind === 'publish-candidate') {
    const text = candidateText(shownTitle(world, change) ?? title, change, ledger);
    const request = { proposedNumber: ledger.next_change, base, branch: action.branch, sha, throwaway: true, ...text };
    return { kind: 'published', ...(await forge.publish(request)) };
  }
  if (action.kind === 'publish') {
    const body = change.adopted ? undefined : pullRequest;
    return {
      kind: 'published',
      title,
      ...(await forge.publish({
        ...world.config.pull_request,
        titled: words.titled,
        number: change.pr,
        proposedNumber: ledger.next_change,
        base,
        branch,
        sha,
        title,
        body,
      })),
    };
  }
  if (change.pr === undefined) throw new Error('it has not been published');
  // No fetch shows a new default branch that is at the old one's commit.
  if (await repository.followDefault?.()) return { kind: 'merge', result: { state: 'moved' } };
  const { tree, enqueue } = action;
  const hosted = 'hosted' in world.forge && world.forge.hosted;
  if (hosted && (await wouldDiffer(ports, action, tip))) return { kind: 'merge', result: { state: 'conflict' } };
  if ((await hasIssueMoved(ports, world, change.task)) || (await hasBeenSpokenTo(ports, world, ledger, change.pr)))
    return { kind: 'spoken-to' };
  const request = { number: change.pr, branch, head: sha, base, baseSha: tip, title, body: commit, ...words };
  const result = await forge.merge({ ...request, tree, enqueue });
  // Commands that only look do not fetch, and would find the merged task still open. The next tick fetches anyway.
  if (result.state === 'merged' && hosted) await repository.fetch(ledger).catch(() => undefined);
  return { kind: 'merge', result };
}

/** A hosted forge makes the tree itself. It is not asked to unless that will be the one that passed. */
async function wouldDiffer(
  { repository }: Ports,
  { sha, tree }: Action & { kind: 'merge' },
  tip: string,
): Promise<boolean> {
  return tree !== undefined && (await repository.mergedTree(sha, tip)) !== tree;
}

/** The title that the forge shows, which a person may have corrected. */
function shownTitle({ forge }: World, { pr }: Change): string | undefined {
  return 'pulls' in forge && forge.hosted ? forge.pulls.find(({ number }) => number === pr)?.title : undefined;
}

/** A pull request is opened before its review, so the findings are added when the review's status is. */
async function showReview(
  { forge, reporter }: Ports,
  world: World,
  ledger: Ledger,
  { task, sha, statuses }: Action & { kind: 'statuses' },
): Promise<void> {
  const change = ledger.changes.find((open) => open.task === task);
  if (!forge.reword || change?.pr === undefined || change.adopted || change.pushed?.sha !== sha) return;
  if (!statuses.some(({ name }) => name === 'review')) return;
  await forge.reword(change.pr, (await reporter.describe(change, taskFor(world, change), sha)).pullRequest);
}

function failed(error: unknown): ActionResult {
  return {
    kind: 'failed',
    message: oneLine(messageOf(error), 600),
    retryAt: error instanceof ForgeError ? error.retryAt : undefined,
    unstated: error instanceof ForgeError && error.unstated,
    denied: error instanceof PushError || (error instanceof ForgeError && error.needsOwner),
    secret: error instanceof SecretPushError,
  };
}
