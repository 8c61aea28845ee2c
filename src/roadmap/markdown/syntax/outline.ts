import type { Problem } from '../../../model/task.ts';
import { frontMatterEnd } from '../../../model/text/front-matter.ts';
import type { TextEdit } from '../../../os/decode.ts';
import { checkBoxCount, checkLineCount, MAX_NESTING, tooDeep } from '../../limits.ts';
import { standingOf } from '../../status.ts';
import { type Block, blocksOf } from './blocks.ts';
import { BULLET_AND_BOX } from './wording.ts';

/** A Markdown file as headings and list items, with the place of each. */
export interface Outline {
  file: string;
  lines: string[];
  /** Where each line starts in the file's text. */
  offsets: number[];
  /** The file's own number for a line, counted from 1. It differs after a long run of blank lines, which is shortened. */
  lineNumber: (line: number) => number;
  /** Lines of code, comments and front matter, where a box or a label is only a sample. */
  samples: Map<number, 'code' | 'comment'>;
  /** The first line after the front matter. */
  bodyStart: number;
  /** In document order. */
  nodes: Node[];
  problems: Problem[];
}

export interface Node {
  kind: 'heading' | 'item';
  /** A heading's level, or an item's indentation. */
  level: number;
  /** Zero-based, and `end` is exclusive. */
  line: number;
  end: number;
  /** Its first line, after the bullet and the box. */
  title: string;
  box?: Box;
  /** The line that introduces an item's list, such as "Success criteria:". */
  label?: string;
  parent?: Node;
  children: Node[];
}

export type Span = Pick<Node, 'line' | 'end'>;

interface Box {
  /** What stands between the brackets: 'x' for any mark, '' for none. */
  mark: string;
  /** Kiro's `[ ]*`. */
  optional: boolean;
  markEdit: TextEdit;
}

/**
 * CommonMark says what is code, a comment or a heading. Nesting goes by indentation alone, because people put two
 * spaces under `10.` and mean a child. A box needs no bullet.
 */
export function outlineOf(file: string, text: string): Outline {
  checkBoxCount(text, file);
  const { lines, offsets, lineNumber } = linesOf(file, text);
  const bodyStart = frontMatterEnd(lines);
  const outline: Outline = { file, lines, offsets, lineNumber, samples: new Map(), bodyStart, nodes: [], problems: [] };
  const blocks = blocksOf(file, bodyStart > 0 ? [...lines].fill('', 0, bodyStart) : lines);
  if (bodyStart > 0) blocks.set(lines.findIndex(hasText), { kind: 'comment', end: bodyStart, level: 0 });

  const open: Node[] = [];
  let lastText = -1;
  let label: string | undefined;
  function close(ends: (node: Node) => boolean): void {
    for (let node = open.at(-1); node && ends(node); node = open.at(-1)) {
      node.end = lastText + 1;
      open.pop();
    }
  }
  function add(node: Node): void {
    node.parent = open.at(-1);
    node.parent?.children.push(node);
    outline.nodes.push(node);
    open.push(node);
    if (open.length > MAX_NESTING && open.filter(({ kind }) => kind === 'item').length > MAX_NESTING)
      throw tooDeep(file, node.line + 1);
  }

  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? '';
    if (!hasText(line)) continue;
    // An indented list is code to CommonMark. Straight under an item or a heading, its author meant a list.
    const isList = isItem(line) && (open.at(-1)?.kind === 'item' || (open.at(-1)?.line ?? -1) === lastText);
    const block = isList && blocks.get(index)?.kind === 'indented' ? undefined : blocks.get(index);
    const indent = indentOf(line);
    const isBare = !block && isBareBox(line);
    if (block?.kind === 'heading') {
      close((node) => node.kind === 'item' || node.level >= block.level);
      add(nodeAt(outline, index, 'heading', block.level));
      label = undefined;
    } else if (
      isBare ||
      (block?.kind !== 'rule' && isItem(line) && (!block || /^\s*\S+\s+(?:```|~~~|<!--)/.test(line)))
    ) {
      close((node) => node.kind === 'item' && indent < node.level + 2);
      add({ ...nodeAt(outline, index, 'item', indent), label });
    } else {
      const continues =
        !block && lastText === index - 1 && !outline.samples.has(lastText) && !/^<|^\*\*.*\*\*:?$/.test(line);
      if (!continues) close((node) => node.kind === 'item' && indent <= node.level);
      if (open.at(-1)?.kind !== 'item') label = block ? undefined : line.trim();
    }
    if (block) {
      noteSamples(outline, index, block);
      index = Math.max(index, Math.min(block.end, lines.length) - 1);
    }
    lastText = index;
  }
  close(() => true);
  return outline;
}

export function indentOf(line: string): number {
  let columns = 0;
  for (let index = 0; line[index] === ' ' || line[index] === '\t'; index++)
    columns += line[index] === ' ' ? 1 : 4 - (columns % 4);
  return columns;
}

export function isItem(line: string): boolean {
  return /^\s*(?:[-*+•]|\d{1,9}[.)])(?:\s|$|\[[ xX]?\])/.test(line);
}

/** The nodes that enclose this one, nearest first. */
export function ancestorsOf(node: Node): Node[] {
  const ancestors = [];
  for (let above = node.parent; above; above = above.parent) ancestors.push(above);
  return ancestors;
}

export function descendantsOf(node: Node): Node[] {
  return node.children.flatMap((child) => [child, ...descendantsOf(child)]);
}

/** Where a section's own text ends: at its first subsection, if it has one. */
export function ownEndOf({ children, end }: Node): number {
  return children.find(({ kind }) => kind === 'heading')?.line ?? end;
}

/** For each line, 1 if it lies in one of the spans. */
export function linesCovered({ lines }: Outline, spans: Iterable<Span>): Uint8Array {
  const covered = new Uint8Array(lines.length);
  for (const { line, end } of spans) covered.fill(1, line, end);
  return covered;
}

function nodeAt({ lines, offsets }: Outline, line: number, kind: Node['kind'], level: number): Node {
  const text = lines[line] ?? '';
  const [whole = '', space = '', bullet = '', inside, star] = BULLET_AND_BOX.exec(text) ?? [];
  const title = text.slice(whole.length).trim();
  const node: Node = { kind, level, line, end: line + 1, title, children: [] };
  if (kind === 'heading') node.title = title.replace(/\s#+$/, '').trim();
  if (inside === undefined) return node;
  const start = (offsets[line] ?? 0) + space.length + bullet.length + 1;
  const mark = inside.trim().replace(/[XхХ✓✔✅]\uFE0F?/u, 'x');
  node.box = { mark, optional: star !== undefined, markEdit: { start, end: start + inside.length, text: 'x' } };
  return node;
}

function isBareBox(line: string): boolean {
  const box = /^\s*\[[ xX]\] +(?=[^\s=:-])/.exec(line)?.[0];
  return box !== undefined && !isLegend(line.slice(box.length));
}

/** Whether what follows a box only explains it. */
export function isLegend(text: string): boolean {
  return /(?<!`)\[[ xX~]\]/.test(text) || (text.length < 16 && !standingOf(text).problem);
}

function hasText(line: string): boolean {
  return line.trim() !== '';
}

function noteSamples({ file, lines, samples, problems }: Outline, start: number, { kind, end }: Block): void {
  if (kind === 'heading' || kind === 'rule') return;
  for (let line = start; line < end; line++) samples.set(line, kind === 'comment' ? kind : 'code');
  if (kind === 'indented' && /^\s*[-*+] \[ ?\]/.test(lines[start] ?? '')) {
    const message =
      'These boxes are indented like code, so they are not read. Unindent them, or fence them as a sample.';
    problems.push({ file, line: start + 1, message });
  }
  if (end < lines.length - 1 || !/^\s*(?:```|~~~|<!--)/.test(lines[start] ?? '')) return;
  const inside = lines.slice(start + 1, end).filter(hasText);
  if (/```|~~~|-->/.test(inside.at(-1) ?? '') || !inside.some((line) => isItem(line) && /\[ ?\]/.test(line))) return;
  const what = kind === 'code' ? 'code block' : 'comment';
  problems.push({ file, line: start + 1, message: `This ${what} never ends, so it hides the boxes below. Close it.` });
}

export function hasBoxes(node: Node): boolean {
  return node.box !== undefined || node.children.some(hasBoxes);
}

const MOST_BLANK = 20;

/** The lines of a text. Every reader keeps a few numbers for each, so a long run of blank ones is shortened. */
export function linesOf(file: string, saved: string): Pick<Outline, 'lines' | 'offsets' | 'lineNumber'> {
  const text = saved.replace(/[\u00A0\u2007\u202F\u3000]/g, ' ');
  const [lines, offsets, numbers]: [string[], number[], number[]] = [[], [], []];
  const ends = /\r\n|\r|\n|$/g;
  for (let [start, number, blank] = [0, 1, 0]; ; start = ends.lastIndex, number++) {
    const end = ends.exec(text);
    const line = text.slice(start, end?.index);
    blank = line.trim() === '' ? blank + 1 : 0;
    if (blank <= MOST_BLANK) {
      checkLineCount(lines.push(line), file);
      offsets.push(start);
      numbers.push(number);
    }
    if (!end?.[0]) return { lines, offsets, lineNumber: (at) => numbers[at - 1] ?? at };
  }
}
