import { randomBytes } from 'node:crypto';
import { mkdir, readFile, realpath, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Config } from '../config/config.ts';
import { harnessNamed, type RunnableHarness } from '../config/agents/harnesses.ts';
import { lineageOf } from '../config/agents/lineage.ts';
import { rolesOf } from '../config/agents/routes.ts';
import { CONFIG_PATH } from '../config/location.ts';
import { sandboxLine } from '../config/sandbox.ts';
import { git } from '../git/git.ts';
import { type Agent, type AgentReply, type Role, hasShell } from '../model/agent.ts';
import { listed, oneLine, tail } from '../model/text/text.ts';
import { usefulLines } from '../model/text/useful-lines.ts';
import { formatDuration, MINUTE } from '../model/time.ts';
import { withTempFolder } from '../os/files.ts';
import { findNeeds, type Trial } from '../sandbox/needs.ts';
import { environmentFor } from './environment.ts';
import { stateOf } from './registry.ts';
import { runHarness } from './run.ts';

type Ability = keyof typeof ABILITIES;

export type Probe =
  | {
      alias: string;
      ok: true;
      latency_ms: number;
      model: string | null;
      answer: string;
      /** What it was seen to do, in each role that it was tried in. */
      did: Partial<Record<Role, Ability[]>>;
      warning?: string;
    }
  | { alias: string; ok: false; latency_ms: number; error: string };

export interface ProbeOptions {
  /** For each run. */
  timeout?: number;
  signal?: AbortSignal;
  log?: (text: string) => void;
}

const ABILITIES = {
  read: { done: 'read a file', undone: 'read a file' },
  write: { done: 'wrote one', undone: 'write a file' },
  run: { done: 'ran a command', undone: 'run a command' },
};

const [GIVEN, COPY] = ['orchestrator-test.txt', 'orchestrator-test-copy.txt'];
const OPENING = 'This only tests your tools, in a throwaway clone. Do nothing but this, and if a step fails, say why.';
const READING = `${OPENING}\nRead ${GIVEN} in the working folder, and reply with the word that it holds.\n`;
const WRITING = `${OPENING}
1. Read ${GIVEN} in the working folder. It holds one word.
2. Write that word to a new file beside it, ${COPY}.
3. Run this shell command: git add -f ${COPY}
4. Reply with the word.
`;

/**
 * Has a harness use its tools, once for its reading roles and once for its writing ones, since a program gets other
 * flags in each and may exit 0 having been allowed nothing. Budgets and cool-downs do not apply.
 */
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
  const probe: Probe = { alias, ok: true, latency_ms: 0, model: null, answer: '', did: {} };
  for (const role of rolesToTry(alias, config)) {
    const agent: Agent = { role, alias, lineage: lineageOf(harness) ?? '', model: harness.model };
    const { reply, did } = await tryRole(config, root, agent, options);
    const answer = reply.status === 'answered' ? reply.text.trim() : '';
    probe.latency_ms += reply.run.ms ?? 0;
    const failed = (error: string): Probe => ({ alias, ok: false, latency_ms: probe.latency_ms, error });
    if (answer === '') {
      const needs = await sandboxNeedsOf(config, root, agent, reply, options);
      return failed(`${probe.answer && `as ${role}: `}${needs ?? errorIn(reply)}`);
    }

    const lack = abilitiesOf(role).find((ability) => !did.includes(ability));
    const denied = reply.run.denied ? ` (denied: ${reply.run.denied.join(', ')})` : '';
    const fault = lack && `as ${role} it did not ${ABILITIES[lack].undone}${denied}. It said: ${oneLine(answer, 200)}`;
    if (fault && !mayStillServe(harness, role, did, reply)) return failed(fault);
    if (fault) probe.warning ??= fault;
    probe.model ??= reply.run.model ?? null;
    probe.answer ||= oneLine(answer, 80);
    probe.did[role] = did;
  }
  return probe;
}

/**
 * Says so, with the line to add, if it was the sandbox that kept a harness from reaching its model. That is found by
 * tests like `testHarness`, which see nothing of the task and never leave the sandbox.
 */
export async function sandboxNeedsOf(
  config: Config,
  root: string,
  agent: Agent,
  reply: AgentReply,
  options: ProbeOptions,
): Promise<string | undefined> {
  const { sandbox, env_file } = config;
  const harness = harnessNamed(config, agent.alias);
  if (!sandbox || !harness || harness.kind === 'external' || !failedToBegin(reply)) return undefined;
  const trial: Trial = async (settings) => {
    let output = '';
    const log = (text: string): void => void (output = tail(output + text, 8000));
    const tried = await tryRole({ ...config, sandbox: settings }, root, agent, { ...options, log });
    return tried.reply.status === 'answered' ? undefined : `${output}\n${errorIn(tried.reply)}`;
  };
  const output = await trial(sandbox);
  if (output === undefined) return undefined;
  const state = stateOf(harness, environmentFor(harness, {}));
  const failing = { root, config: { sandbox, env_file }, output, state };
  const wider = await withTempFolder('needs', async (made) =>
    findNeeds({ ...failing, scratch: await realpath(made) }, trial),
  );
  if (!wider || options.signal?.aborted) return undefined;
  return `it fails only for the sandbox. It works with this line in ${CONFIG_PATH}: ${sandboxLine(wider)}`;
}

function failedToBegin(reply: AgentReply): boolean {
  if (reply.status === 'answered' || reply.run.tokens || reply.toolCalls.length > 0) return false;
  return reply.status === 'failed' || ['login', 'crash', 'unknown'].includes(reply.unavailable.cause);
}

/** Such as "as implementer it read a file, wrote one and ran a command; as reviewer it read a file". */
export function describeDeeds({ did }: Probe & { ok: true }): string {
  return Object.entries(did)
    .map(([role, abilities]) => `as ${role} it ${listed(abilities.map((ability) => ABILITIES[ability].done))}`)
    .join('; ');
}

/** Whether a harness that did not do all that the test asked may still work in this role. */
function mayStillServe(harness: RunnableHarness, role: Role, did: Ability[], { toolCalls }: AgentReply): boolean {
  // It may be a script with a job of its own, which follows no prompt.
  if (harness.kind === 'command') return true;
  // So may an endpoint, and no permission keeps it from our own tools. A reader has the diff in its prompt.
  return 'endpoint_url' in harness && (!hasShell(role) || (did.length === 0 && toolCalls.length > 0));
}

function rolesToTry(alias: string, config: Config): Role[] {
  const tiered = Object.values(config.tiers).flat().includes(alias);
  const roles: Role[] = [...rolesOf(alias, config), ...(tiered ? ['implementer' as const] : [])];
  const modes = [roles.find(hasShell), roles.find((role) => !hasShell(role))].filter((role) => role !== undefined);
  return modes.length > 0 ? modes : ['reviewer'];
}

function abilitiesOf(role: Role): Ability[] {
  return hasShell(role) ? ['read', 'write', 'run'] : ['read'];
}

async function tryRole(
  config: Config,
  root: string,
  agent: Agent,
  { timeout = 2 * MINUTE, signal, log = () => undefined }: ProbeOptions,
): Promise<{ reply: AgentReply; did: Ability[] }> {
  return withTempFolder('probe', async (made) => {
    const folder = await realpath(made);
    const [cwd, artifacts] = [join(folder, 'checkout'), join(folder, 'artifacts')];
    await mkdir(artifacts);
    await git(folder, ['clone', '--quiet', '--shared', '--config', 'index.version=2', root, cwd]);
    // With no remote, nothing in the clone leads back to the owner's checkout.
    await git(cwd, ['remote', 'remove', (await git(cwd, ['remote'])).trim()]);
    const word = `word${randomBytes(4).toString('hex')}`;
    await writeFile(join(cwd, GIVEN), `${word}\n`);
    const deadline = AbortSignal.timeout(timeout);
    const reply = await runHarness(
      { ...config, budget: { windows: [], extra_usage: config.budget.extra_usage } },
      agent,
      {
        prompt: hasShell(agent.role) ? WRITING : READING,
        cwd,
        root,
        folders: { temp: join(folder, 'tmp'), writable: [artifacts] },
        env: { ORCHESTRATOR_ROLE: agent.role, ORCHESTRATOR_TASK: 'harness-test', ORCHESTRATOR_ARTIFACTS: artifacts },
        signal: AbortSignal.any([deadline, signal ?? deadline]),
        log,
      },
    );
    if (deadline.aborted) {
      const reason = `no answer within ${formatDuration(timeout)}`;
      return { reply: { ...reply, status: 'failed', reason }, did: [] };
    }
    const textOf = (path: string): Promise<string> => readFile(join(cwd, path), 'latin1').catch(() => '');
    const copy = await textOf(COPY);
    const seen: Record<Ability, boolean> = {
      read: `${reply.status === 'answered' && reply.text} ${copy}`.includes(word),
      write: copy !== '',
      // Git is not asked, since it would heed whatever the agent put in the clone's config.
      run: (await textOf('.git/index')).includes(COPY),
    };
    return { reply, did: abilitiesOf(agent.role).filter((ability) => seen[ability]) };
  });
}

function errorIn(reply: AgentReply): string {
  if (reply.status === 'answered') return 'it printed nothing';
  const reason = reply.status === 'failed' ? reply.reason : reply.unavailable.detail;
  const brokeOff = reply.status === 'failed' || reply.unavailable.cause === 'crash';
  // Some programs say why on standard output alone.
  return brokeOff && reply.before && !reason.includes(': ') ? `${reason}: ${usefulLines(reply.before, 250)}` : reason;
}
