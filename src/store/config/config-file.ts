import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parse, parseDocument } from 'yaml';
import { agentsConfigIssues } from '../../config/agents/issues.ts';
import { type Config, configSchema } from '../../config/config.ts';
import { CONFIG_PATH, type ConfigIssue } from '../../config/location.ts';
import { runnersConfigIssues } from '../../config/runner-issues.ts';
import { codeOf, InputError, messageOf } from '../../model/errors.ts';
import { readAgentFile } from '../../os/agent-file.ts';
import { decodeText } from '../../os/decode.ts';
import { unlessMissing } from '../../os/files.ts';
import { explainIssue } from './explain-issue.ts';

export interface ConfigOptions {
  /** Replaces the config's roadmap. */
  roadmap?: string;
  /** The owner's checkout, where agent files are. */
  root?: string;
  /** Further checks, which need to know the checkout. */
  issues?: (config: Config) => ConfigIssue[];
}

/** Reads the config from the owner's checkout. */
export async function loadConfig(root: string, options: ConfigOptions = {}): Promise<Config> {
  return parseConfig(await readConfigText(root), { ...options, root });
}

export async function readConfigText(root: string): Promise<string> {
  const bytes = await unlessMissing(readFile(join(root, CONFIG_PATH)));
  if (!bytes) throw new InputError(`${CONFIG_PATH} does not exist in ${root}.\nWrite one with: orchestrator init`);
  return decodeText(bytes, CONFIG_PATH);
}

/** What the text says, unchecked. Nothing if it is not YAML. */
export function configData(text: string): unknown {
  try {
    return withoutNulls(parse(plainIndentation(text), { merge: true, logLevel: 'error' }) ?? {});
  } catch {
    return undefined;
  }
}

/** Throws for the first fault, with its line, its cause and its remedy. */
export function parseConfig(text: string, { roadmap, root, issues }: ConfigOptions = {}): Config {
  const lineCounter = new LineCounter();
  const document = parseDocument(plainIndentation(text), { lineCounter, prettyErrors: false, merge: true });
  const fault = (offset: number, message: string): InputError =>
    new InputError(`${CONFIG_PATH}:${lineCounter.linePos(offset).line || 1}: ${message}`);
  const [error] = document.errors;
  if (error)
    throw fault(
      error.pos[0],
      `this is not valid YAML: ${error.message}.\nCheck the indentation, and quote text that has ": " or starts with * or [.`,
    );

  let data: unknown;
  try {
    data = withoutNulls(document.toJS() ?? {});
  } catch (cause) {
    throw fault(0, `this is not valid YAML: ${messageOf(cause)}.\nQuote text that starts with *.`);
  }
  if (roadmap !== undefined && typeof data === 'object') data = { ...data, roadmap };
  // For one small document, generating a parser costs more than it saves.
  const parsed = configSchema.safeParse(data, { reportInput: true, jitless: true });
  // A misspelt key also leaves a required one missing, and the misspelling is the cause.
  const misshapen = parsed.error?.issues.find(({ code }) => code === 'unrecognized_keys') ?? parsed.error?.issues[0];
  const unread = parsed.data && root !== undefined ? takeModelsFromAgentFiles(parsed.data, root)[0] : undefined;
  const issue = parsed.data
    ? (unread ?? agentsConfigIssues(parsed.data)[0] ?? runnersConfigIssues(parsed.data)[0] ?? issues?.(parsed.data)[0])
    : misshapen && explainIssue(misshapen, data);
  if (parsed.data && !issue) return parsed.data;
  throw fault(offsetOf(document, issue?.path ?? []), issue?.message ?? 'this is not a config.');
}

/** `file:line` of a key, for a fault that only shows later. */
export async function placeInConfig(root: string, path: ConfigIssue['path']): Promise<string> {
  const lineCounter = new LineCounter();
  const text = decodeText((await unlessMissing(readFile(join(root, CONFIG_PATH)))) ?? new Uint8Array(), CONFIG_PATH);
  const offset = offsetOf(parseDocument(plainIndentation(text), { lineCounter }), path);
  return `${CONFIG_PATH}:${lineCounter.linePos(offset).line || 1}`;
}

/** Editors indent with tabs, and text pasted from a page brings non-breaking spaces. YAML takes neither. */
function plainIndentation(text: string): string {
  return text
    .replace(/\r\n?/g, '\n')
    .replaceAll('\u00A0', ' ')
    .replace(/^[ \t]+/gm, (indent) => indent.replaceAll('\t', '  '));
}

/** A key with nothing after it is as good as left out. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === null ? [] : [[key, withoutNulls(item)]])),
  );
}

/** Where the deepest part of `path` that exists is written. */
function offsetOf(document: Document, path: ConfigIssue['path']): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const part of path) {
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && String(key.value) === String(part))
      : undefined;
    node = isSeq(node) ? node.items[Number(part)] : pair?.value;
    const place = pair?.key ?? node;
    if (isNode(place)) offset = place.range?.[0] ?? offset;
  }
  return offset;
}

/** Gives each harness that names no model that of its agent file, so that routing knows it. Returns the faults. */
function takeModelsFromAgentFiles({ harnesses }: Config, root: string): ConfigIssue[] {
  return Object.entries(harnesses).flatMap(([alias, harness]) => {
    if (harness.kind === 'external' || harness.agent_file === undefined || harness.enabled === false) return [];
    try {
      const { model } = readAgentFile(root, harness.agent_file);
      harness.model ??= model;
      return [];
    } catch (error) {
      const path = ['harnesses', alias, 'agent_file'];
      if (error instanceof InputError) return [{ path, message: `${path.join('.')}: ${error.message}` }];
      const cause = codeOf(error) === 'ENOENT' ? 'does not exist' : `cannot be read (${messageOf(error)})`;
      const remedy = 'Give its path from the root of the repository, such as .claude/agents/coder.md.';
      return [{ path, message: `${path.join('.')}: ${harness.agent_file} ${cause}.\n${remedy}` }];
    }
  });
}
