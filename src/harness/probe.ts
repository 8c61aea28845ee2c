import { mkdir, mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Config } from '../config/config.ts';
import { harnessNamed } from '../config/harnesses.ts';
import { lineageOf } from '../config/lineage.ts';
import { rolesOf } from '../config/routes.ts';
import { git } from '../git/git.ts';
import type { Agent, AgentReply } from '../model/agent.ts';
import { oneLine } from '../model/text.ts';
import { formatDuration, MINUTE } from '../model/time.ts';
import { removeTree } from '../os/files.ts';
import { runHarness } from './run.ts';

export type Probe =
  | { alias: string; ok: true; latency_ms: number; model: string | null; answer: string }
  | { alias: string; ok: false; latency_ms: number; error: string };

export interface ProbeOptions {
  timeout?: number;
  signal?: AbortSignal;
}

const PROMPT = 'This only tests the connection. Use no tool and change nothing. Reply with the one word OK.\n';

/** Asks a harness for one word, in a throwaway clone of the repository. Budgets and cool-downs do not apply. */
export async function testHarness(
  config: Config,
  root: string,
  alias: string,
  options: ProbeOptions = {},
): Promise<Probe> {
  const harness = harnessNamed(config, alias);
  if (harness === undefined || harness.kind === 'external') {
    const error = harness ? 'an external harness calls in, so it cannot be called' : 'there is no such harness';
    return { alias, ok: false, latency_ms: 0, error };
  }
  const { timeout = 2 * MINUTE, signal } = options;
  const role = rolesOf(alias, config)[0] ?? 'reviewer';
  const agent: Agent = { role, alias, lineage: lineageOf(harness) ?? '', model: harness.model };
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'orchestrator-probe-')));
  try {
    const [cwd, artifacts] = [join(folder, 'checkout'), join(folder, 'artifacts')];
    await mkdir(artifacts);
    await git(folder, ['clone', '--quiet', '--shared', root, cwd]);
    // With no remote, nothing in the clone leads back to the owner's checkout.
    await git(cwd, ['remote', 'remove', (await git(cwd, ['remote'])).trim()]);
    const deadline = AbortSignal.timeout(timeout);
    const reply = await runHarness({ ...config, budget: { windows: [] } }, agent, {
      prompt: PROMPT,
      cwd,
      root,
      folders: { temp: join(folder, 'tmp'), writable: [artifacts] },
      env: { ORCHESTRATOR_ROLE: role, ORCHESTRATOR_TASK: 'harness-test', ORCHESTRATOR_ARTIFACTS: artifacts },
      signal: AbortSignal.any([deadline, signal ?? deadline]),
      log: () => undefined,
    });
    const { ms: latency_ms = 0, model = null } = reply.run;
    const answer = reply.status === 'answered' ? oneLine(reply.text, 80) : '';
    if (answer !== '' && !deadline.aborted) return { alias, ok: true, latency_ms, model, answer };
    const error = deadline.aborted ? `no answer within ${formatDuration(timeout)}` : errorIn(reply);
    return { alias, ok: false, latency_ms, error };
  } finally {
    await removeTree(folder);
  }
}

function errorIn(reply: AgentReply): string {
  if (reply.status === 'unavailable') return reply.unavailable.detail;
  return reply.status === 'failed' ? reply.reason : 'it printed nothing';
}
