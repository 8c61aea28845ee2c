import * as z from 'zod';
import { claimTask, completeTask, releaseTask } from '../app/leases.ts';
import { openWorkspace } from '../app/workspace.ts';
import { claim } from '../engine/dispatch/leases.ts';
import { withoutCredentials } from '../git/git.ts';
import { masked, secretsOf } from '../harness/secrets.ts';
import { shaSchema } from '../model/job.ts';
import { buildPrompt } from '../worker/agent/prompt.ts';
import type { Site } from './site.ts';

interface Answer {
  /** For a model or a person. */
  text: string;
  /** For a program. Its keys are a public contract. */
  result: Record<string, string | null>;
}

/** AG-UI has several places where a caller might put an action, so the refusal names the one that is read. */
const WHAT_TO_SEND =
  "the action must be claim_task, complete_task or release_task. Send forwardedProps: { action: 'claim_task' }, with any arguments beside the action. Messages and tools are not read";

const LEASE_ANSWER =
  'Send complete_task with the pushed commit as `sha`, and a few sentences on what you changed as `summary`. If the code already does all that the task asks, push the starting commit as it is, and begin the summary with "Already done". If the owner must decide something first, send release_task with the question as `blocked`.';

type LeaseRequest = z.infer<typeof leaseRequest>;
export const leaseRequest = z.discriminatedUnion(
  'action',
  [
    z.object({ action: z.literal('claim_task') }),
    z.object({
      action: z.literal('complete_task'),
      lease: z.string(),
      sha: shaSchema,
      summary: z.string().optional(),
      tokens: z.int().nonnegative().optional(),
      usd: z.number().nonnegative().optional(),
    }),
    z.object({ action: z.literal('release_task'), lease: z.string(), blocked: z.string().trim().min(1).optional() }),
  ],
  { error: WHAT_TO_SEND },
);

export async function perform(site: Site, alias: string, request: LeaseRequest): Promise<Answer> {
  if (request.action === 'claim_task') return lease(site, alias);
  const workspace = await openWorkspace(site.root);
  const mask = (text?: string): string | undefined => text && masked(text, secretsOf(workspace.config));
  const task = await site.change(() =>
    request.action === 'complete_task'
      ? completeTask(workspace, alias, { ...request, summary: mask(request.summary) })
      : releaseTask(workspace, alias, { ...request, blocked: mask(request.blocked) }),
  );
  const text = request.action === 'complete_task' ? `${task} now has to pass every gate.` : `${task} is given back.`;
  return { text, result: { task } };
}

async function lease(site: Site, alias: string): Promise<Answer> {
  // An idle harness polls. Trying the cached view first spares the lock, a fetch and the forge, unless the base has moved.
  const [{ world }, workspace] = await Promise.all([site.view(), openWorkspace(site.root)]);
  const likely = claim(world, alias);
  if ('reason' in likely && !(await workspace.repository.isStale(world.git.tip).catch(() => false)))
    return nothing(likely.reason);
  const claimed = await site.change(() => claimTask(workspace, alias), { wake: false });
  if ('reason' in claimed) return nothing(claimed.reason);

  const { job, spec } = claimed;
  const { root, remote } = workspace.checkout;
  const { branch, until } = job.lease;
  const expires = new Date(until).toISOString();
  const prompt = await buildPrompt({ root, spec }, 'implementer', {
    'Where you work': `You work in a clone of your own. This overrides what is said above about worktrees, committing and pushing. Start from commit ${job.base} of ${spec.base}. Commit your work yourself and push it to the branch ${branch}, and to no other. It must be handed back with complete_task before ${expires}.`,
    'Your answer': LEASE_ANSWER,
  });
  const result = {
    task: spec.assignment?.task.id ?? null,
    title: spec.assignment?.task.title ?? null,
    lease: job.id,
    expires_at: expires,
    repository: withoutCredentials(remote?.url ?? root),
    base: spec.base,
    base_sha: job.base,
    branch,
    prompt,
  };
  return { text: prompt, result };
}

function nothing(reason: string): Answer {
  return { text: `There is nothing to claim (${reason}).`, result: { task: null, reason } };
}
