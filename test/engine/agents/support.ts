import { configSchema } from '../../../src/config/config.ts';
import { assignAgents } from '../../../src/engine/agents/assign.ts';
import { noteJobEnded } from '../../../src/engine/agents/note-job-ended.ts';
import type { Agent, AgentRun } from '../../../src/model/agent.ts';
import type { Job, Outcome } from '../../../src/model/job.ts';
import { type Change, emptyLedger } from '../../../src/model/ledger.ts';
import type { Task } from '../../../src/model/task.ts';

/** A Wednesday, at noon. */
export const NOW = Date.UTC(2027, 0, 6, 12);
export const SHA = 'a'.repeat(40);
export const DONE: Outcome = { kind: 'done', head: SHA, base: SHA, summary: '' };

export const HARNESSES = {
  sonnet: { kind: 'claude', model: 'sonnet' },
  opus: { kind: 'claude', model: 'opus' },
  codex: { kind: 'codex' },
  qwen: { kind: 'opencode', model: 'ollama/qwen3-coder' },
};

export function configOf(keys: object = {}) {
  const roles = { implementer: 'sonnet', reviewer: 'codex' };
  return configSchema.parse({ roadmap: 'ROADMAP.md', harnesses: HARNESSES, roles, ...keys });
}

export function agent(role: Agent['role'], alias: keyof typeof HARNESSES): Agent {
  const lineage = { sonnet: 'anthropic', opus: 'anthropic', codex: 'openai', qwen: 'qwen' }[alias];
  return { role, alias, lineage, model: (HARNESSES[alias] as { model?: string }).model };
}

/** One task's change, and a clock, to which things are done in turn. */
export function scene(keys: object = {}) {
  const change: Change = {
    task: 'T1',
    title: 'One',
    branch: 'orchestrator/T1',
    worktree: 'T1',
    started_at: NOW,
    base: SHA,
    jobs: [],
    retryFrom: 0,
    approved: [],
  };
  const context = { config: configOf(keys), now: NOW, utcOffset: 0, ledger: { ...emptyLedger(), changes: [change] } };

  function start(...agents: Agent[]) {
    const id = `j${change.jobs.length}`;
    const job: Job = { id, work: { kind: 'implement' }, started_at: context.now, slot: 0, agents, base: SHA };
    change.jobs.push(job);
    return job;
  }

  function end(job: Job, outcome: Outcome, run: Partial<AgentRun> = {}) {
    context.now += 1000;
    job.result = { outcome, ended_at: context.now, runs: job.agents.map((one) => ({ ...one, ...run })) };
    noteJobEnded(context.ledger, job, context);
    return job;
  }

  /** The aliases that are assigned, or the delay. */
  function assign(purpose: Parameters<typeof assignAgents>[0] = 'implement', task: Partial<Task> = {}) {
    const result = assignAgents(purpose, { id: 'T1', ...task } as Task, change, context);
    return Array.isArray(result) ? result.map(({ alias, focus }) => (focus ? `${alias}:${focus}` : alias)) : result;
  }

  return { change, context, start, end, assign };
}

export function unavailable(alias: string, more: object = {}, edited = false): Outcome {
  const subject = /^(hardware|runner:)/.test(alias) ? alias : `harness:${alias}`;
  return { kind: 'unavailable', edited, unavailable: { subject, cause: 'limit', detail: 'Limit reached.', ...more } };
}
