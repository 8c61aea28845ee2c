import type { Outline } from './outline.ts';

export interface Table {
  line: number;
  end: number;
  columns: string[];
  rows: Row[];
}

export interface Row {
  line: number;
  cells: Cell[];
}

export interface Cell {
  text: string;
  /** Where its text starts in its line. */
  at: number;
}

/** The pipe tables of a file. */
export function tablesOf({ lines, samples }: Outline): Table[] {
  const tables: Table[] = [];
  const isRow = (line: number): boolean => !samples.has(line) && (lines[line] ?? '').includes('|');
  for (let line = 0; line < lines.length; line++) {
    if (!isRow(line) || !isRow(line + 1) || !/^[\s|:-]+$/.test(lines[line + 1] ?? '')) continue;
    const table: Table = { line, end: 0, columns: cellsOf(lines[line] ?? '').map(({ text }) => text), rows: [] };
    for (line += 2; isRow(line); line++) table.rows.push({ line, cells: cellsOf(lines[line] ?? '') });
    tables.push({ ...table, end: line });
  }
  return tables;
}

export function cellsOf(line: string): Cell[] {
  const body = line.trimEnd().replace(/(?<!\\)\|$/, '');
  let at = /^\s*\|/.exec(body)?.[0].length ?? 0;
  return body
    .slice(at)
    .split(/(?<!\\)\|/)
    .map((raw) => {
      const cell = {
        text: raw.trim(),
        at: at + Math.min(raw.length - raw.trimStart().length, raw.trim() ? Infinity : 1),
      };
      at += raw.length + 1;
      return cell;
    });
}
