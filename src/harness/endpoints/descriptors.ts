import type { EndpointHarness } from '../../config/agents/harnesses.ts';
import type { HarnessDescriptor } from '../session.ts';

// Each adapter brings a large library, so it is only loaded when it runs.

export const minimal: HarnessDescriptor<EndpointHarness> = {
  run: async (session) => (await import('./minimal.ts')).runMinimal(session),
  caveat: async (harness) => (await import('./ollama.ts')).smallContext(harness),
};

export const agUiHarness: HarnessDescriptor<EndpointHarness> = {
  run: async (session) => (await import('./ag-ui.ts')).runAgUi(session),
};
