import MarkdownIt, { type Token } from 'markdown-it';
import { MAX_NESTING, tooDeep } from '../../limits.ts';

/** Lines that CommonMark does not read as running text. `end` is exclusive. */
export interface Block {
  kind: 'heading' | 'code' | 'indented' | 'comment' | 'rule';
  end: number;
  /** A heading's level. */
  level: number;
}

const KINDS: Record<string, Block['kind']> = {
  heading_open: 'heading',
  fence: 'code',
  code_block: 'indented',
  html_block: 'comment',
  hr: 'rule',
};

const parser = new MarkdownIt('commonmark', { maxNesting: 4 * MAX_NESTING }).disable('reference');

// Only a few kinds of token matter here, and keeping the others takes gigabytes on a file of short bullets.
parser.block.State = class extends parser.block.State {
  override push(type: string, tag: string, nesting: -1 | 0 | 1): Token {
    const token = super.push(type, tag, nesting);
    if (!(type in KINDS)) this.tokens.pop();
    const { file } = this.env as { file: string };
    // The parser drops what lies deeper than its own limit, without a word.
    if (this.level > 3 * MAX_NESTING) throw tooDeep(file, this.line + 1);
    return token;
  }
};

/** The blocks of a file, by their first line. */
export function blocksOf(file: string, lines: readonly string[]): Map<number, Block> {
  // HTML other than a comment would swallow the list after it, as in <details>, where its author means tasks.
  const source = lines.map((line) => line.replace(/^(\s*)<(?!!--|pre\b)/, '$1_')).join('\n');
  const tokens: Parameters<typeof parser.block.parse>[3] = [];
  parser.block.parse(`${source}\n`, parser, { file }, tokens);
  const blocks = new Map<number, Block>();
  for (const { type, map, level, tag } of tokens) {
    const kind = KINDS[type];
    if (!kind || !map || (kind === 'heading' && level > 0)) continue;
    blocks.set(map[0], { kind, end: map[1], level: kind === 'heading' ? Number(tag.slice(1)) : 0 });
  }
  return blocks;
}
