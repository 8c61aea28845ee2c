import type { EndpointHarness } from '../../config/agents/harnesses.ts';
import { messageOf } from '../../model/errors.ts';
import type { Ending, Session } from '../session.ts';
import { unavailable } from '../trouble.ts';

const DEFAULT_STEPS = 100;

/** Takes steps until one ends the run. A step is one request, and the tool calls that its reply asks for. */
export async function takeSteps(
  { harness, signal }: Session<EndpointHarness>,
  step: () => Promise<Ending | undefined>,
): Promise<Ending> {
  const { auth_env_var: variable, max_steps: steps = DEFAULT_STEPS } = harness;
  if (variable !== undefined && tokenOf(harness) === undefined)
    return unavailable('login', `the variable ${variable} is not set`);
  for (let taken = 0; taken < steps; taken++) {
    signal.throwIfAborted();
    const ending = await step();
    if (ending) return ending;
  }
  return { status: 'failed', reason: `no answer after ${steps} steps (max_steps)` };
}

export function tokenOf({ auth_env_var: variable }: EndpointHarness): string | undefined {
  return (variable && process.env[variable]?.trim()) || undefined;
}

/** A failed fetch says what happened only in its cause, or in that one's. */
export function withCauses(error: unknown): string {
  const cause = error instanceof Error && error.cause !== undefined ? withCauses(error.cause) : '';
  const own = error instanceof AggregateError ? error.errors.map(messageOf).join(', ') : messageOf(error);
  return cause && !own.includes(cause) ? `${own.replace(/\.$/, '')}: ${cause}` : own;
}
