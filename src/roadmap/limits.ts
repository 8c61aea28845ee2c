import { InputError } from '../model/errors.ts';

export const MAX_FILE_BYTES: number = 20 * 1024 * 1024;
const MAX_TASKS = 50_000;
const MAX_LINES = 2_000_000;
export const MAX_NESTING = 32;
/** A reference to a phase or a range stands for many, so a small file could otherwise ask for billions. */
export const MAX_DEPENDENCIES = 2_000_000;

export function checkTaskCount(count: number, file: string): void {
  if (count <= MAX_TASKS) return;
  throw new InputError(`${file}: the roadmap has more than 50,000 tasks. Move finished or distant work elsewhere.`);
}

export function checkLineCount(count: number, file: string): void {
  if (count > MAX_LINES) throw new InputError(`${file}: the file has more than 2,000,000 lines. Split it.`);
}

/** Refuses a file that is far past the limit without parsing it. The margin is for boxes that are steps or samples. */
export function checkBoxCount(text: string, file: string): void {
  const boxes = /^(?:[-*+]|\d+[.)])\s\[/gm;
  let count = 0;
  while (boxes.test(text)) checkTaskCount(++count / 5, file);
}

export function tooDeep(file: string, line: number): InputError {
  return new InputError(`${file}:${line}: this is nested more than ${MAX_NESTING} levels deep. Flatten it.`);
}
