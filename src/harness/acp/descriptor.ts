import type { AcpHarness } from '../../config/agents/harnesses.ts';
import type { HarnessDescriptor } from '../session.ts';
import { knownAgent } from './known-agents.ts';

/** Any program that speaks the Agent Client Protocol. The protocol's library is only loaded when one runs. */
export const acp: HarnessDescriptor<AcpHarness> = {
  run: async (session) => (await import('./run.ts')).runAcp(session),
  moreNeeds: ({ command }) => [knownAgent(command) ?? []].flat(),
};
