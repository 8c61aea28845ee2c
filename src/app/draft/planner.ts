import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Config } from '../../config/config.ts';
import { agentsFor, aliasesOf } from '../../config/agents/routes.ts';
import { CONFIG_PATH } from '../../config/location.ts';
import { spentSoFar } from '../../engine/agents/budget.ts';
import { localDay } from '../../engine/agents/local-time.ts';
import { withSpend } from '../../engine/agents/note-job-ended.ts';
import { fetchedBaseTip } from '../../git/checkout.ts';
import { resolveRef } from '../../git/commits.ts';
import { git } from '../../git/git.ts';
import type { Checkout } from '../../git/remote.ts';
import { makeScratch } from '../../git/scratch.ts';
import { runHarness } from '../../harness/run.ts';
import { type AgentRun, describeAgent } from '../../model/agent.ts';
import { InputError, messageOf } from '../../model/errors.ts';
import { formatDuration } from '../../model/time.ts';
import { fileStore } from '../../store/file-store.ts';
import { spendLimit } from '../../worker/agent/spend-limit.ts';
import { withLedger } from '../owner.ts';

export interface Progress {
  signal: AbortSignal;
  /** A step of the drafting, and a line of what the agent is doing. */
  step: (text: string) => void;
  log: (text: string) => void;
}

export interface Planner {
  ask(prompt: string): Promise<string>;
  runs: AgentRun[];
}

/** The planner's harnesses, or else the implementer's, read-only in a throwaway checkout under `temp`. */
export async function openPlanner(checkout: Checkout, config: Config, temp: string, told: Progress): Promise<Planner> {
  const { root } = checkout;
  const aliases = new Set([...aliasesOf('planner', config), ...aliasesOf('implementer', config)]);
  const agents = agentsFor('planner', [...aliases], config);
  if (agents.length === 0)
    throw new InputError('No harness can draft. Route one: orchestrator harness route planner <alias>');
  const [cwd, artifacts] = [join(temp, 'checkout'), join(temp, 'artifacts')];
  await mkdir(artifacts);
  // An idea may come before the first commit.
  const tip = (await fetchedBaseTip(checkout, config.base)) ?? (await resolveRef(root, 'HEAD'));
  if (tip === undefined) await git(temp, ['init', '--quiet', cwd]);
  else await makeScratch(root, cwd, tip, { name: config.base ?? 'main', tip });

  const store = fileStore(root);
  const utcOffset = -new Date().getTimezoneOffset();
  const spent = spentSoFar(await store.load(), undefined, { now: Date.now(), utcOffset });
  const runs: AgentRun[] = [];
  const count = (run: AgentRun): Promise<void> =>
    withLedger({ store }, (ledger) =>
      store.save({ ...ledger, allowance: withSpend(ledger.allowance, [run], localDay(Date.now(), utcOffset)) }),
    );

  function keepToBudget(): void {
    const passed = spendLimit(root, config, spent, runs)?.passedBy({ usd: 0, tokens: 0 });
    if (passed)
      throw new Error(`The draft is over the budget: ${passed.detail}.\nRaise that in ${CONFIG_PATH} to go on.`);
  }

  /** A harness that gives no answer leaves the list, and the next is asked. */
  async function ask(prompt: string): Promise<string> {
    const [agent, ...others] = agents;
    if (!agent) throw new Error('no harness is left');
    keepToBudget();
    told.step(`Asking ${describeAgent(agent)}.`);
    const deadline = AbortSignal.timeout(config.limits.job_timeout);
    // The owner is here and has asked for it, so the budget's amounts apply, and its hours do not.
    const reply = await runHarness({ ...config, budget: { ...config.budget, stop_at: undefined } }, agent, {
      limit: spendLimit(root, config, spent, runs),
      prompt,
      cwd,
      root,
      folders: { temp: join(temp, 'tmp'), writable: [artifacts] },
      env: { ORCHESTRATOR_ROLE: 'planner', ORCHESTRATOR_TASK: 'draft', ORCHESTRATOR_ARTIFACTS: artifacts },
      signal: AbortSignal.any([deadline, told.signal]),
      log: told.log,
    });
    runs.push(reply.run);
    if (reply.run.usd || reply.run.tokens)
      await count(reply.run).catch((error: unknown) => told.step(`Its cost was not recorded: ${messageOf(error)}`));
    if (told.signal.aborted) throw new Error('Interrupted.');
    if (deadline.aborted) throw new Error(`${agent.alias} took over ${formatDuration(config.limits.job_timeout)}.`);
    if (reply.status === 'answered') return reply.text;
    keepToBudget();
    const why = `${agent.alias} gave no answer: ${reply.status === 'failed' ? reply.reason : reply.unavailable.detail}`;
    if (others.length === 0) throw new Error(`${why}\nTry it with: orchestrator harness test ${agent.alias}`);
    told.step(why);
    agents.shift();
    return ask(prompt);
  }
  return { ask, runs };
}
