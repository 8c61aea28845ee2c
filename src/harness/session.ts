import type { AgentEnding, Unavailable, WeeklyUse } from '../model/agent.ts';
import type { RunnableHarness } from '../config/agents/harnesses.ts';

/** What an adapter is given for one run. */
export interface Session<Harness extends RunnableHarness = RunnableHarness> {
  harness: Harness;
  prompt: string;
  cwd: string;
  readOnly: boolean;
  /** The whole environment of whatever it starts. */
  env: NodeJS.ProcessEnv;
  /** The arguments that put a program in the sandbox, if there is one. */
  sandbox?: string[];
  signal: AbortSignal;
  /** How long a job lets an agent be silent before it ends it, at the task's cost. */
  idleTimeout: number;
  /** Filled in as the run goes, so that a run which is cut short still has its spend. */
  meter: Meter;
  /** `budget.extra_usage`, and the dollars that the budget has left for this run. */
  budget: { extraUsage: boolean; usdLeft?: number };
  /** Ends the run, and pauses the harness. An answer that has been given by then stands. */
  pause: (trouble: Trouble) => void;
  /** Writes lines to the job's log. */
  say: (text: string) => void;
  /** Logs a message of the model's own, and keeps it for the reply. */
  noteText: (text: string) => void;
  /** Shows activity that is not worth a line. */
  pulse: () => void;
  /** Hides secrets in what goes to the model. */
  mask: (text: string) => string;
  /** `model` made the call, where that is not the one in the meter. */
  noteTool: (name: string, input: unknown, model?: string) => void;
  /** Reports a call that the agent was not allowed to make. */
  noteDenied: (name: string, input: unknown) => void;
}

export interface Meter {
  /** The model that answered. */
  model?: string;
  input?: number;
  output?: number;
  usd?: number;
  weekly?: WeeklyUse;
  /** Called whenever tokens or dollars are added. */
  onCount?: () => void;
}

export type Trouble = Omit<Unavailable, 'subject'>;

export type Ending =
  | Exclude<AgentEnding, { status: 'unavailable' }>
  | ({ status: 'unavailable'; before?: string } & Trouble)
  | { status: 'refused'; reason: string; before?: string };

export function countTokens(meter: Meter, input = 0, output = 0): void {
  meter.input = (meter.input ?? 0) + input;
  meter.output = (meter.output ?? 0) + output;
  meter.onCount?.();
}

export function countUsd(meter: Meter, usd: number | undefined): void {
  // The programs report 0 for a model that they have no price for.
  if (usd) meter.usd = (meter.usd ?? 0) + usd;
  meter.onCount?.();
}

/** What a program must be given so that its login works. */
export interface Needs {
  /** The variables in which it looks for its own login and settings. They are passed on unasked. */
  variables?: RegExp;
  /** Where it keeps its login and its sessions, which it may write in the sandbox. See sandbox/places.ts. */
  state?: string[];
}

/** What `init` must know of a program that it finds on PATH. */
export interface Detection {
  /** Where a user sees their models. */
  listModels: string;
  /** A drafter's and a reviewer's, where its models have names that last. */
  models?: [string, string];
}

/** One kind of harness. Its keys are in config/agents/harnesses.ts, since the pure layers read them too. */
export interface HarnessDescriptor<Harness extends RunnableHarness = RunnableHarness> extends Needs {
  run(session: Session<Harness>): Promise<Ending>;
  /** The needs that depend on how it is set up. */
  moreNeeds?(harness: Harness, env: NodeJS.ProcessEnv): Needs[];
  /** Says so, with the remedy, if a key in this environment will be billed although there is a subscription. */
  billedKey?(env: NodeJS.ProcessEnv): string | undefined;
  /** What else `doctor` should warn of, once it has tried the harness. */
  caveat?(harness: Harness): Promise<string | undefined>;
  /** Set for a program that `init` looks for on PATH, under the kind's name. */
  detection?: Detection;
}
