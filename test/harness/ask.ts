import { runHarness } from '../../src/harness/run.ts';
import type { AgentRequest, Role } from '../../src/model/agent.ts';
import { configSchema } from '../../src/config/config.ts';
import { lineageOf } from '../../src/config/agents/lineage.ts';

export type Asking = Partial<AgentRequest> & { cwd: string; role?: Role; budget?: object; limits?: object };

/** Runs one harness, given as it would be written in the config, and returns its reply and its log. */
export async function ask(harness: object, { role = 'implementer', budget, limits, ...request }: Asking) {
  const config = configSchema.parse({
    roadmap: 'ROADMAP.md',
    harnesses: { main: harness },
    budget,
    limits,
    sandbox: false,
  });
  const main = config.harnesses.main!;
  let log = '';
  const reply = await runHarness(
    config,
    { role, alias: 'main', lineage: lineageOf(main) ?? 'test', model: main.model },
    {
      prompt: 'Do the task.',
      root: request.cwd,
      folders: { temp: `${request.cwd}.tmp`, writable: [] },
      env: { ORCHESTRATOR_ROLE: role, ORCHESTRATOR_TASK: 'T1' },
      signal: new AbortController().signal,
      ...request,
      log(text) {
        log += text;
        request.log?.(log);
      },
    },
  );
  return { ...reply, log };
}
