import type { AcpHarness, EndpointHarness, RunnableHarness } from '../config/agents/harnesses.ts';
import { programName } from '../config/agents/program-name.ts';
import { knownAgent } from './acp/known-agents.ts';
import { claude } from './programs/claude.ts';
import { codex } from './programs/codex.ts';
import { commandHarness } from './programs/command.ts';
import { omp } from './programs/omp.ts';
import { opencode } from './programs/opencode.ts';
import type { HarnessDescriptor, Needs } from './session.ts';

type Kind = RunnableHarness['kind'];

// Each of these three adapters brings a large library, so it is only loaded when it runs.

const acp: HarnessDescriptor<AcpHarness> = {
  run: async (session) => (await import('./acp/run.ts')).runAcp(session),
  moreNeeds: ({ command }) => [knownAgent(command) ?? []].flat(),
};

const minimal: HarnessDescriptor<EndpointHarness> = {
  run: async (session) => (await import('./endpoints/minimal.ts')).runMinimal(session),
  caveat: async (harness) => (await import('./endpoints/ollama.ts')).smallContext(harness),
};

const agUiHarness: HarnessDescriptor<EndpointHarness> = {
  run: async (session) => (await import('./endpoints/ag-ui.ts')).runAgUi(session),
};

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

/** Where a harness keeps its login and its sessions. A `command` that starts a known program has that program's. */
export function stateOf(harness: RunnableHarness, env: NodeJS.ProcessEnv): string[] {
  const words = harness.kind === 'command' ? [harness.command].flat().flatMap((word) => word.split(/\s+/)) : [];
  const started = words.flatMap((word): Needs | [] => {
    const program = Object.entries(HARNESSES).find(([kind]) => kind === programName([word]));
    return program?.[1] ?? knownAgent([word]) ?? [];
  });
  return [...needsOf(harness, env), ...started].flatMap(({ state = [] }) => state);
}

export function needsOf(harness: RunnableHarness, env: NodeJS.ProcessEnv): Needs[] {
  const descriptor = HARNESSES[harness.kind];
  return [descriptor, ...(descriptor.moreNeeds?.(harness, env) ?? [])];
}
