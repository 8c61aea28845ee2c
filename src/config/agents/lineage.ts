import type { Agent } from '../../model/agent.ts';
import type { Config } from '../config.ts';
import type { HarnessConfig } from './harnesses.ts';
import { programName } from './program-name.ts';

/** The only place that knows any model's name. The first match wins, so a distillation counts as its teacher. */
const LINEAGES: Array<[lineage: string, names: RegExp]> = [
  ['anthropic', /\b(anthropic|claude|fable|opus|opusplan|sonnet|haiku)(?![a-z])/],
  ['deepseek', /\bdeepseek/],
  ['qwen', /\b(qwen|qwq|codeqwen)/],
  ['google', /\b(gemini|gemma|codegemma)/],
  ['meta', /\b(llama|codellama)/],
  ['mistral', /\b(mistral|mixtral|codestral|devstral|magistral|ministral)/],
  ['xai', /\bgrok/],
  ['moonshot', /\bkimi/],
  ['zhipu', /\b(glm|chatglm)/],
  ['minimax', /\bminimax/],
  ['microsoft', /\bphi(?![a-z])/],
  ['openai', /\b(gpt|chatgpt|codex)(?![a-z])|^o\d\b/],
];

/** The family of a harness's model: as stated, else as its model's name says, else that of the program's maker. */
export function lineageOf(harness: HarnessConfig): string | undefined {
  const stated = harness.lineage?.toLowerCase();
  // `lineage: claude` must not pass for a family other than anthropic.
  if (stated !== undefined) return (/^[a-z]+$/.test(stated) ? inferLineage(stated) : undefined) ?? stated;
  // A program that has a maker is named like that maker's models.
  const program = harness.kind === 'acp' ? programName(harness.command) : harness.kind;
  return inferLineage(harness.model ?? '') ?? inferLineage(program);
}

export function inferLineage(model: string): string | undefined {
  const name = bareName(model);
  return LINEAGES.find(([, names]) => names.test(name))?.[0];
}

/** Whether two names may mean one model, as a one-word alias and a dated id that contains it do. */
export function sameModel(one: string, other: string): boolean {
  const [a, b] = [bareName(one), bareName(other)];
  return a === b || isAliasOf(a, b) || isAliasOf(b, a);
}

function isAliasOf(alias: string, name: string): boolean {
  return /^[a-z]+$/.test(alias) && name.split('-').includes(alias);
}

/** Without the provider, which only serves the model, and without a date or a context size. */
function bareName(model: string): string {
  return model
    .toLowerCase()
    .replace(/^.*\//, '')
    .replace(/\[.*\]$/, '')
    .replace(/[._:@]/g, '-')
    .replace(/-(latest|\d{8}|\d{4}-\d\d-\d\d)$/, '');
}

export type Author = Pick<Agent, 'lineage' | 'model'>;

export function isIndependent(reviewer: Author, editors: Author[], config: Pick<Config, 'review'>): boolean {
  return editors.every((editor) => {
    if (editor.lineage !== reviewer.lineage) return !isOneKnownModel(editor, reviewer);
    // A model that is not named may be the same one.
    if (editor.model === undefined || reviewer.model === undefined) return false;
    return config.review.independence === 'model' && !sameModel(editor.model, reviewer.model);
  });
}

/** Stating two lineages for a model does not make two of it. A name such as `default` may well mean two. */
function isOneKnownModel({ model: one = '' }: Author, { model: other = '' }: Author): boolean {
  return inferLineage(one) !== undefined && inferLineage(one) === inferLineage(other) && sameModel(one, other);
}
