import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { splitFrontMatter } from '../model/text/front-matter.ts';
import { decodeText } from './decode.ts';

export interface AgentFile {
  model?: string;
  prompt: string;
}

/** Reads an agent's definition as Claude Code and opencode keep it: front matter, then its prompt. */
export function readAgentFile(root: string, path: string): AgentFile {
  const { frontMatter, body } = splitFrontMatter(decodeText(readFileSync(resolve(root, path)), path));
  // Not parsed as YAML, which many such files are not: their descriptions hold unquoted colons.
  const model = /^model:[ \t]*["']?([^\s"'#-][^\s"']*)/m.exec(frontMatter)?.[1];
  return { prompt: body, ...(model !== undefined && model !== 'inherit' && { model }) };
}
