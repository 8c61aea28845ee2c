import { styleText } from 'node:util';
import type { Command } from 'commander';
import type { ActionItem, TaskState } from '../model/plan.ts';
import { oneLine } from '../model/text.ts';

type Style = Parameters<typeof styleText>[0];

const STATE_STYLES: Record<TaskState, Style> = {
  done: 'green',
  skipped: 'dim',
  blocked: 'red',
  active: 'cyan',
  waiting: 'dim',
  ready: 'yellow',
};

export function print(text = ''): void {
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

/** Aligns rows of untrusted text. `style` colours a cell after it has been measured. */
export function table(
  rows: string[][],
  style: (cell: string, column: number, row: number) => string = (cell) => cell,
): string {
  const cells = rows.map((row) => row.map((cell, column) => oneLine(cell, column === row.length - 1 ? 200 : 56)));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  const line = (row: string[], index: number): string =>
    row.map((cell, column) => style(cell, column, index) + ' '.repeat((widths[column] ?? 0) - cell.length)).join('  ');
  return cells.map((row, index) => line(row, index).trimEnd()).join('\n');
}

export function printActionItems(items: ActionItem[], most: number = items.length): void {
  if (items.length === 0) return;
  print(`\n${paint('bold', 'Action items')}`);
  for (const { task, message, command } of items.slice(0, most)) {
    print(`  ${task === undefined ? '' : `${paint('bold', oneLine(task))}: `}${oneLine(message, 600)}`);
    print(`    ${paint('cyan', oneLine(command, 1000))}`);
  }
  if (items.length > most) print(`  and ${items.length - most} more: orchestrator status --all`);
}

/** Ends a command's help with examples. */
export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText(
    'after',
    `\nExamples:\n${examples.map((example) => `  orchestrator ${example}`).join('\n')}`,
  );
}
