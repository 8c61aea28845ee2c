import type { RunnableHarness } from '../config/agents/harnesses.ts';
import { acp } from './acp/descriptor.ts';
import { agUiHarness, minimal } from './endpoints/descriptors.ts';
import { claude } from './programs/claude.ts';
import { codex } from './programs/codex.ts';
import { commandHarness } from './programs/command.ts';
import { omp } from './programs/omp.ts';
import { opencode } from './programs/opencode.ts';
import type { HarnessDescriptor, Needs } from './session.ts';

type Kind = RunnableHarness['kind'];

/** Every kind of harness that runs here. `init` prefers the earlier programs. */
export const HARNESSES: Record<Kind, HarnessDescriptor> = {
  claude,
  codex,
  opencode,
  omp,
  acp,
  command: commandHarness,
  minimal,
  'remote-ag-ui': agUiHarness,
  crewai: agUiHarness,
  langgraph: agUiHarness,
} satisfies { [One in Kind]: HarnessDescriptor<RunnableHarness & { kind: One }> };

export function needsOf(harness: RunnableHarness, env: NodeJS.ProcessEnv): Needs[] {
  const descriptor = HARNESSES[harness.kind];
  return [descriptor, ...(descriptor.moreNeeds?.(harness, env) ?? [])];
}
