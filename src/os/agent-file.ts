import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

export interface AgentFile {
  model?: string;
  prompt: string;
}

/** Reads an agent's definition as Claude Code and opencode keep it: frontmatter, then its prompt. */
export function readAgentFile(root: string, path: string): AgentFile {
  const text = readFileSync(resolve(root, path), 'utf8').replace(/^\uFEFF/, '');
  const [, frontmatter = '', body = text] = /^---\r?\n(.*?)^---[ \t]*$(.*)/ms.exec(text) ?? [];
  // Not parsed as YAML, which many such files are not: their descriptions hold unquoted colons.
  const model = /^model:[ \t]*["']?([^\s"'#-][^\s"']*)/m.exec(frontmatter)?.[1];
  return { prompt: body.trim(), ...(model !== undefined && model !== 'inherit' && { model }) };
}
