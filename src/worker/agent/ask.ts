import { harnessNamed } from '../../config/agents/harnesses.ts';
import { identity, jobEmail } from '../../git/commits.ts';
import { agentGitVariables } from '../../git/own/settings.ts';
import { runHarness } from '../../harness/run.ts';
import {
  type Agent,
  type AgentEnding,
  type AgentReply,
  harnessSubject,
  type Role,
  type Unavailable,
} from '../../model/agent.ts';
import { followUpsIn } from '../../model/proposal.ts';
import { formatDuration } from '../../model/time.ts';
import { watchForContamination } from './contamination.ts';
import { spendLimit } from './spend-limit.ts';
import { saveArtifact } from '../../store/job-folder.ts';
import { failure, type JobContext, jobVariables, Stopped } from '../context.ts';
import { sandboxFolders } from '../sandbox-folders.ts';
import { watchSilence } from '../supervisor/silence.ts';

export function agentIn({ spec }: JobContext, role: Role): Agent | undefined {
  return spec.job.agents.find((agent) => agent.role === role);
}

/** Runs one agent. It throws only when the whole job has been stopped. */
export async function ask(context: JobContext, agent: Agent, cwd: string, prompt: string): Promise<AgentEnding> {
  const { root, spec, folder, log } = context;
  const name = `${context.runs.length + 1}-${agent.role}`;
  await saveArtifact(folder, `${name}.prompt.md`, log.mask(prompt));
  log.heading(`${agent.role}: ${agent.alias}${agent.model === undefined ? '' : ` (${agent.model})`}`);

  const limit = spec.config.limits.idle_timeout;
  const silence = watchSilence(limit, folder.waits);
  const contamination = await watchForContamination(context);
  const reply = await runHarness(spec.config, agent, {
    prompt,
    cwd,
    root,
    folders: sandboxFolders(context, name),
    limit: spec.spent && spendLimit(root, spec.config, spec.spent, context.runs),
    env: {
      ...jobVariables(context),
      ...silence.env,
      ...gitVariables(context, agent, cwd),
      ...identity({ name: `${agent.alias} (${agent.role})`, email: jobEmail(spec.job.id) }),
      ORCHESTRATOR_ROLE: agent.role,
    },
    signal: AbortSignal.any([context.signal, silence.signal]),
    log(text) {
      silence.heard();
      log.write(text);
    },
  });
  silence.stop();
  context.runs.push(reply.run);
  const followUps = followUpsIn(reply.status === 'answered' ? wholeText(reply) : (reply.before ?? ''));
  if (followUps.length > 0) context.followUps = [...(context.followUps ?? []), ...followUps];
  context.contamination ??= await contamination(reply.toolCalls);

  context.signal.throwIfAborted();
  if (silence.signal.aborted)
    return unavailable(reply, 'crash', `it was silent for ${formatDuration(limit)}, and its processes were idle`);
  if (reply.status === 'answered') await saveArtifact(folder, `${name}.md`, wholeText(reply));
  return (await outOfReach(context, agent, reply)) ?? reply;
}

/** A harness that the sandbox keeps from its login or its state is unavailable, and the task is not charged. */
async function outOfReach(context: JobContext, agent: Agent, reply: AgentReply): Promise<AgentEnding | undefined> {
  const { root, spec, signal } = context;
  if (reply.status === 'answered' || !spec.config.sandbox) return undefined;
  const { sandboxNeedsOf } = await import('../../harness/probe.ts');
  const detail = await sandboxNeedsOf(spec.config, root, agent, reply, { signal });
  signal.throwIfAborted();
  return detail === undefined ? undefined : unavailable(reply, 'sandbox', detail);
}

/** Puts a run down to its harness after all. */
function unavailable({ run }: AgentReply, cause: Unavailable['cause'], detail: string): AgentEnding {
  run.unavailable = { subject: harnessSubject(run.alias), cause, detail };
  delete run.failed;
  return { status: 'unavailable', unavailable: run.unavailable };
}

/** The agent's text. Without one, the job ends here. */
export function answerOf(agent: Agent, reply: AgentEnding, edited = false): string {
  if (reply.status === 'answered') return reply.text;
  if (reply.status === 'failed') throw failure(`the ${agent.role} failed: ${reply.reason}`);
  throw new Stopped({ kind: 'unavailable', unavailable: reply.unavailable, edited });
}

/** The final text, after the messages that led up to it. */
export function wholeText({ text, before }: { text: string; before?: string }): string {
  return before === undefined ? text : `${before}\n\n${text}`;
}

/** A value that the harness's own `env` gives stands. */
function gitVariables({ spec }: JobContext, { alias }: Agent, cwd: string): Record<string, string> {
  const harness = harnessNamed(spec.config, alias);
  const listed = (harness && 'env' in harness && harness.env) || [];
  const variables = Object.entries(agentGitVariables(cwd));
  return Object.fromEntries(variables.filter(([name]) => !listed.some((entry) => entry.startsWith(`${name}=`))));
}
