import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { identity } from '../../git/commits.ts';
import { runHarness } from '../../harness/run.ts';
import type { Agent, AgentEnding, Role } from '../../model/agent.ts';
import { formatDuration } from '../../model/time.ts';
import { anyoneWaits } from '../../os/machine-lock.ts';
import { jobEmail, watchForContamination } from './contamination.ts';
import { failure, type JobContext, jobVariables, Stopped } from '../context.ts';
import { everyAwakeBeat } from '../supervisor/watchdog.ts';

export function agentIn({ spec }: JobContext, role: Role): Agent | undefined {
  return spec.job.agents.find((agent) => agent.role === role);
}

/** Runs one agent. It throws only when the whole job has been stopped. */
export async function ask(context: JobContext, agent: Agent, cwd: string, prompt: string): Promise<AgentEnding> {
  const { root, spec, folder, log } = context;
  const name = `${context.runs.length + 1}-${agent.role}`;
  await writeFile(join(folder.artifacts, `${name}.prompt.md`), log.mask(prompt));
  log.heading(`${agent.role}: ${agent.alias}${agent.model === undefined ? '' : ` (${agent.model})`}`);

  const limit = spec.config.limits.idle_timeout;
  const idle = new AbortController();
  let silence = 0;
  const timer = everyAwakeBeat(async (elapsed) => {
    if (!(await anyoneWaits(folder.waits))) silence += elapsed;
    if (silence > limit) idle.abort();
  });
  const contamination = await watchForContamination(context);
  const reply = await runHarness(spec.config, agent, {
    prompt,
    cwd,
    root,
    env: {
      ...jobVariables(context),
      ...identity({ name: `${agent.alias} (${agent.role})`, email: jobEmail(spec.job.id) }),
      ORCHESTRATOR_ROLE: agent.role,
    },
    signal: AbortSignal.any([context.signal, idle.signal]),
    log(text) {
      silence = 0;
      log.write(text);
    },
  });
  clearInterval(timer);
  context.runs.push(reply.run);
  context.contamination ??= await contamination(reply.toolCalls);

  context.signal.throwIfAborted();
  if (idle.signal.aborted) return { status: 'failed', reason: `it was silent for ${formatDuration(limit)}` };
  if (reply.status === 'answered') await writeFile(join(folder.artifacts, `${name}.md`), reply.text);
  return reply;
}

/** The agent's text. Without one, the job ends here. */
export function answerOf(agent: Agent, reply: AgentEnding, edited = false): string {
  if (reply.status === 'answered') return reply.text;
  if (reply.status === 'failed') throw failure(`the ${agent.role} failed: ${reply.reason}`);
  throw new Stopped({ kind: 'unavailable', unavailable: reply.unavailable, edited });
}
