import { isMap, parseDocument } from 'yaml';
import { messageOf } from '../../model/errors.ts';
import { oneLine } from '../../model/text/text.ts';
import type { TextEdit } from '../../os/decode.ts';
import type { Outline } from '../markdown/syntax/outline.ts';

export interface Yaml {
  /** By key, in lower case with underscores. Every scalar is a string, so that 08 and 3.10 stay as written. */
  values: Map<string, unknown>;
  /** Why some of it may have been misread. */
  fault?: string;
}

const MAX_YAML = 256 * 1024;

export function frontMatterOf({ lines, bodyStart }: Outline): Yaml {
  return yamlOf(lines.slice(1, Math.max(1, bodyStart - 1)).join('\n'));
}

export function yamlOf(text: string): Yaml {
  if (text.length > MAX_YAML) return { values: new Map(), fault: 'it is longer than 256 KB' };
  // People write `assignee: @me`, `title: Fix: the parser` and tabs, which YAML forbids and nobody could mistake.
  const mended = text
    .replace(/^\t+/gm, (tabs) => '  '.repeat(tabs.length))
    .replace(/^(title: +)([^"'|>\s].*: .*)$/gim, (_, key: string, value: string) => key + JSON.stringify(value.trim()));
  try {
    const document = parseDocument(mended, { schema: 'failsafe', logLevel: 'error' });
    const error = document.errors.find(({ code }) => code !== 'BAD_SCALAR_START');
    if (!error && document.contents && !isMap(document.contents))
      return { values: new Map(), fault: 'it is not lines of the form "key: value"' };
    return { values: mapOf(document.toJS()), fault: error && oneLine(error.message.replace(/ at line [^]*/, '')) };
  } catch (error) {
    return { values: new Map(), fault: oneLine(messageOf(error)) };
  }
}

export function mapOf(value: unknown): Map<string, unknown> {
  const entries = typeof value === 'object' && value !== null && !Array.isArray(value) ? Object.entries(value) : [];
  return new Map(entries.map(([key, inner]) => [key.toLowerCase().replace(/[ -]/g, '_'), inner]));
}

/** The first of these keys that has a scalar value. */
export function scalarIn(values: ReadonlyMap<string, unknown>, ...keys: string[]): string | undefined {
  return keys
    .map((key) => values.get(key))
    .find(isStated)
    ?.trim();
}

/** The scalars under these keys, whether or not they stand in a list. */
export function listIn(values: ReadonlyMap<string, unknown>, ...keys: string[]): string[] {
  return keys.flatMap((key) => values.get(key)).filter(isStated);
}

/** The edit that sets `status`, keeping its quotes and any comment. A file with no front matter gets some. */
export function setStatus({ lines, offsets, bodyStart }: Outline, word: string): TextEdit {
  const index = lines.findIndex((line, at) => at < bodyStart && /^["']?status["']? *:/i.test(line));
  const [, key, quote = '', value = ''] = /^([^:]*:[ \t]*)(["']?)([^"'#]*)/.exec(lines[index] ?? '') ?? [];
  const isPlain = /^[\p{L}\d][\p{L}\d _-]*$/u.test(word);
  const status = isPlain ? word : JSON.stringify(word);
  if (key !== undefined) {
    const start = (offsets[index] ?? 0) + key.length + (isPlain ? quote.length : 0);
    const end = start + value.trimEnd().length + (isPlain ? 0 : 2 * quote.length);
    return { start, end, text: key.endsWith(':') ? ` ${status}` : status };
  }
  const eol = (offsets[1] ?? 0) - (lines[0]?.length ?? 0) === 2 ? '\r\n' : '\n';
  const start = bodyStart > 0 ? (offsets[bodyStart - 1] ?? 0) : 0;
  return {
    start,
    end: start,
    text: bodyStart > 0 ? `status: ${status}${eol}` : `---${eol}status: ${status}${eol}---${eol}`,
  };
}

function isStated(value: unknown): value is string {
  return typeof value === 'string' && !/^\s*(?:null|~)?\s*$/.test(value);
}
