import type { Config } from '../config/config.ts';
import { harnessNamed, type RunnableHarness } from '../config/agents/harnesses.ts';
import { inferLineage, sameModel } from '../config/agents/lineage.ts';
import {
  type Agent,
  type AgentEnding,
  type AgentReply,
  type AgentRequest,
  type AgentRun,
  type Halt,
  harnessSubject,
  hasShell,
  writes,
} from '../model/agent.ts';
import { messageOf } from '../model/errors.ts';
import { oneLine, printable, tail } from '../model/text/text.ts';
import { LONGEST_TIMER } from '../model/time.ts';
import { sandboxWrapper } from '../sandbox/sandbox.ts';
import { environmentFor, ownValues } from './environment.ts';
import { HARNESSES, stateOf } from './registry.ts';
import { masked, secretsForModels, secretsOf } from './secrets.ts';
import type { Ending, Meter, Session } from './session.ts';
import { crash, limitNotice, unavailable } from './trouble.ts';

type Halted = Ending | ({ status: 'unavailable'; before?: string } & Halt);

const MESSAGES_KEPT = 100_000;
const DENIED_KEPT = 10;
const READING_TOOLS = /^(read|read_file|grep|glob|search|list|list_files)$/i;

/** Runs one agent to its end. Whatever goes wrong with the agent is in the reply, and is not thrown. */
export async function runHarness(config: Config, agent: Agent, request: AgentRequest): Promise<AgentReply> {
  const began = performance.now();
  const secrets = secretsOf(config);
  const mask = (text: string): string => masked(text, secrets);
  const say = (text: string): void => request.log(`${printable(mask(text))}\n`);
  const meter: Meter = {};
  const halt = new AbortController();
  let paused: Halt | undefined;
  const toolCalls: string[] = [];
  let messages = '';
  const editors = new Set<string>();
  const denied = new Set<string>();
  const harness = harnessNamed(config, agent.alias);

  let ending: Halted = unavailable('unknown', 'the config has no such harness to run');
  if (harness !== undefined && harness.kind !== 'external') {
    const hidden = await secretsForModels(config, request.root);
    meter.onCount = () => {
      const tokens = (meter.input ?? 0) + (meter.output ?? 0);
      const passed = request.limit?.passedBy({ usd: costOf(meter, harness) ?? 0, tokens });
      if (passed) halt.abort(passed);
    };
    meter.onCount();
    const session: Session = {
      harness,
      prompt: masked(request.prompt, hidden),
      cwd: request.cwd,
      readOnly: !hasShell(agent.role),
      env: environmentFor(harness, request.env),
      signal: request.signal,
      idleTimeout: config.limits.idle_timeout,
      meter,
      budget: { extraUsage: config.budget.extra_usage, usdLeft: harness.price ? undefined : request.limit?.usdLeft },
      pause(trouble) {
        paused = trouble;
        halt.abort(trouble);
      },
      say,
      mask: (text) => masked(text, hidden),
      pulse: () => request.log(''),
      noteText(text) {
        say(text);
        messages = tail(`${messages}\n${mask(text)}`, MESSAGES_KEPT);
      },
      noteTool(name, input, model = meter.model) {
        const raw = textOf(input);
        say(`> ${name} ${oneLine(mask(raw), 160)}`);
        if (READING_TOOLS.test(name)) return;
        toolCalls.push(raw);
        if (model !== undefined && writes(agent.role)) editors.add(model);
      },
      noteDenied(name, input) {
        say(`Denied: ${name} ${oneLine(mask(textOf(input)), 160)}`);
        if (writes(agent.role)) denied.add(oneLine(mask(name), 100));
      },
    };
    ending = await inSandbox(config, session, request).then(
      (confined) => runUntil(config.budget.stop_at, halt, confined, request.root),
      (error: unknown) => unavailable('unknown', messageOf(error)),
    );
    const freeText = !hasShell(agent.role) && agent.role !== 'reviewer';
    if (ending.status === 'answered') ending = limitNotice(ending.text, freeText) ?? ending;
    meter.usd = costOf(meter, harness);
  }

  const reply = replyOf(ending, agent, mask);
  const final = reply.status === 'answered' ? messages.lastIndexOf(reply.text.trim()) : -1;
  const printed = ending.status !== 'answered' && ending.before;
  const before = printed ? mask(printed) : (final < 0 ? messages : messages.slice(0, final)).trim();
  const others = [...editors].filter((model) => model !== meter.model).map((model) => oneLine(model, 100));
  const run: AgentRun = {
    ...measured(agent, meter),
    ...(others.length > 0 && { other_models: others }),
    ...(denied.size > 0 && { denied: [...denied].slice(0, DENIED_KEPT) }),
    ms: Math.round(performance.now() - began),
    ...(reply.status === 'failed' && { failed: true }),
    ...(paused && { unavailable: { ...paused, subject: harnessSubject(agent.alias) } }),
    ...(reply.status === 'unavailable' && { unavailable: reply.unavailable }),
  };
  return { ...reply, ...(before && { before }), run, toolCalls };
}

async function inSandbox(config: Config, session: Session, { root, folders }: AgentRequest): Promise<Session> {
  const { harness, cwd, env } = session;
  const commands = [harness.wrapper ?? [], ('command' in harness && harness.command) || []];
  const named = [
    ...commands.flat(),
    ...('args' in harness ? (harness.args ?? []) : []),
    harness.kind,
    ...ownValues(harness, env),
  ];
  const state = stateOf(harness, env);
  return { ...session, sandbox: await sandboxWrapper(config, { ...folders, root, cwd, env, state, commands, named }) };
}

/** The budget also ends a run that is under way. Its work stays in the worktree, and the task is not charged. */
async function runUntil(
  stopAt: number | undefined,
  halt: AbortController,
  session: Session,
  root: string,
): Promise<Halted> {
  const left = (stopAt ?? Infinity) - Date.now();
  const stop = (): void => halt.abort({ cause: 'limit', detail: 'budget.stop_at has passed' } satisfies Halt);
  const halted = (): Halted => ({ status: 'unavailable', ...(halt.signal.reason as Halt) });
  if (left <= 0) stop();
  if (halt.signal.aborted) return halted();
  const timer = left > LONGEST_TIMER ? undefined : setTimeout(stop, left);
  const ending = await runSession({ ...session, signal: AbortSignal.any([session.signal, halt.signal]) }, root);
  clearTimeout(timer);
  if (halt.signal.aborted && ending.status !== 'answered') return halted();
  // How a run breaks off when it is ended from outside says nothing about its harness.
  const brokeOff = ending.status === 'unavailable' && (ending.cause === 'crash' || ending.cause === 'outage');
  return brokeOff && session.signal.aborted
    ? { status: 'failed', reason: 'was stopped', before: ending.before }
    : ending;
}

async function runSession(bare: Session, root: string): Promise<Ending> {
  try {
    const session = await withAgentFile(bare, root);
    const adapter = HARNESSES[session.harness.kind];
    const ending = await adapter.run(session);
    if (ending.status !== 'refused' || session.signal.aborted) return ending;
    session.say('The model refused. Asking once more.');
    return await adapter.run(session);
  } catch (error) {
    return crash(messageOf(error));
  }
}

async function withAgentFile(session: Session, root: string): Promise<Session> {
  if (session.harness.agent_file === undefined) return session;
  const { readAgentFile } = await import('../os/agent-file.ts');
  const { prompt } = readAgentFile(root, session.harness.agent_file);
  return { ...session, prompt: `${prompt}\n\n${session.prompt}` };
}

function replyOf(ending: Halted, agent: Agent, mask: (text: string) => string): AgentEnding {
  if (ending.status === 'answered') return { status: 'answered', text: mask(ending.text) };
  if (ending.status === 'unavailable') {
    const { status, before: _before, ...trouble } = ending;
    return {
      status,
      unavailable: { subject: harnessSubject(agent.alias), ...trouble, detail: oneLine(mask(trouble.detail)) },
    };
  }
  const prefix = ending.status === 'refused' ? 'the model refused twice: ' : '';
  return { status: 'failed', reason: oneLine(mask(prefix + ending.reason)) };
}

function measured(agent: Agent, { model, input, output = 0, usd, weekly }: Meter): AgentRun {
  // A stated lineage holds for the model that was asked for, but not for another that answered in its place.
  const rerouted = model !== undefined && !sameModel(model, agent.model ?? '');
  return {
    ...agent,
    lineage: (rerouted ? inferLineage(model) : undefined) ?? agent.lineage,
    ...(model !== undefined && { model: oneLine(model, 100) }),
    ...(input !== undefined && { tokens: input + output }),
    ...(usd !== undefined && { usd }),
    ...(weekly && { weekly }),
  };
}

function costOf({ input, output = 0, usd }: Meter, { price }: RunnableHarness): number | undefined {
  return price && input !== undefined ? (input * price.input + output * price.output) / 1e6 : usd;
}

/** The strings in a tool's input, unescaped, so that a Windows path in it can be found. */
function textOf(input: unknown): string {
  if (typeof input === 'string') return input;
  return typeof input === 'object' && input !== null ? Object.values(input).map(textOf).filter(Boolean).join('\n') : '';
}
