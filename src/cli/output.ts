import { styleText } from 'node:util';
import type { Command } from 'commander';
import { stackInWords, type StackView } from '../engine/explain/stacks.ts';
import type { ActionItem, TaskState } from '../model/plan.ts';
import { oneLine, plural, printable } from '../model/text/text.ts';

type Style = Parameters<typeof styleText>[0];

const STATE_STYLES: Record<TaskState, Style> = {
  done: 'green',
  skipped: 'dim',
  blocked: 'red',
  active: 'cyan',
  waiting: 'dim',
  ready: 'yellow',
};

let printed = 0;

/** How many lines have been printed, for a command that must fit a screen. */
export function linesPrinted(): number {
  return printed;
}

export function print(text = ''): void {
  printed += text.split('\n').length;
  process.stdout.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, undefined, process.stdout.isTTY ? 2 : undefined));
}

/** Colours only on a terminal, and never with NO_COLOR. */
export function paint(style: Style, text: string): string {
  return process.stdout.isTTY && !process.env.NO_COLOR && process.stdout.hasColors() ? styleText(style, text) : text;
}

export function paintState(state: TaskState, text: string = state): string {
  return paint(STATE_STYLES[state], text);
}

/** Aligns rows of untrusted text. `style` colours a cell after it has been measured, and `fit` takes the last one. */
export function table(
  rows: string[][],
  style: (cell: string, column: number, row: number) => string = (cell) => cell,
  fit: (line: string, indent: number) => string = wrap,
): string {
  const widest = Math.min(56, Math.floor(terminalWidth() * 0.35));
  const cells = rows.map((row) => row.map((cell, column) => oneLine(cell, column === row.length - 1 ? 200 : widest)));
  const widths = (cells[0] ?? [])
    .slice(0, -1)
    .map((_, column) => cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const indent = widths.reduce((sum, width) => sum + width + 2, 0);
  const padded = (cell: string, column: number, row: number): string => {
    const width = widths[column];
    return width === undefined
      ? style(fit(cell, indent), column, row)
      : style(cell, column, row) + ' '.repeat(width - cell.length);
  };
  const line = (row: string[], index: number): string =>
    row.map((cell, column) => padded(cell, column, index)).join('  ');
  return cells.map((row, index) => line(row, index).trimEnd()).join('\n');
}

/** On a terminal, breaks a line that starts at column `indent` between its words. Piped text stays on one line. */
export function wrap(line: string, indent: number): string {
  const room = terminalWidth() - indent - 1;
  if (line.length <= room || room < 20) return line;
  return line.replace(new RegExp(String.raw`(.{1,${room}}|\S+)(?: +|$)`, 'g'), `$1\n${' '.repeat(indent)}`).trimEnd();
}

/** As `wrap`, but it cuts the line short. */
export function clip(line: string, indent: number): string {
  return oneLine(line, Math.max(20, terminalWidth() - indent));
}

function terminalWidth(): number {
  return (process.stdout.isTTY && process.stdout.columns) || Infinity;
}

export function printActionItems(items: ActionItem[], most: number = items.length): void {
  if (items.length === 0) return;
  print(`\n${paint('bold', 'Action items')}`);
  for (const { task, message, command, holds_up } of items.slice(0, most)) {
    const label = task === undefined ? '' : `${oneLine(task)}: `;
    const weight = holds_up ? ` (holds up ${plural(holds_up, 'other task')})` : '';
    print(`  ${label && paint('bold', label)}${wrap(oneLine(message, 600) + weight, 2 + label.length)}`);
    print(`    ${paint('cyan', oneLine(command, Infinity))}`);
  }
  if (items.length > most) print(`  and ${items.length - most} more: orchestrator status --all`);
}

export function printStack(stack: StackView, withCommand: boolean): void {
  print(`Stack: ${wrap(oneLine(stackInWords(stack), 1000), 7)}`);
  if (withCommand && stack.command !== undefined) print(`       ${paint('cyan', printable(stack.command))}`);
}

/** Ends a command's help with examples. */
export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText(
    'after',
    `\nExamples:\n${examples.map((example) => `  orchestrator ${example}`).join('\n')}`,
  );
}
