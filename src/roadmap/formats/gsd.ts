import { posix } from 'node:path';
import type { Files } from '../../model/task.ts';
import { oneLine } from '../../model/text/text.ts';
import { chain } from '../graph/sequence.ts';
import { checkTaskCount } from '../limits.ts';
import { parsedTask, type ParsedTask, type Sheet } from '../parsed-task.ts';
import { textOf } from '../paths.ts';

/** GSD's plans, whose tasks are `<task>` elements in Markdown. They are no XML: code stands in them unescaped. */
export function readGsd(file: string, plans: string[], files: Files): Sheet {
  // Waves let some plans run side by side, but none needs one with a higher number.
  const sorted = plans.toSorted((a, b) => a.localeCompare(b, 'en', { numeric: true }));
  const parsedTasks = sorted.flatMap((path) => tasksOf(path, files));
  checkTaskCount(parsedTasks.length, file);
  chain(parsedTasks.map((parsed) => [parsed]));
  return { file, parsedTasks, groundRules: '', problems: [] };
}

function tasksOf(file: string, files: Files): ParsedTask[] {
  const text = textOf(files, file);
  const plan = posix.basename(file).replace(/-?PLAN\.md$|\.md$/i, '');
  const isSummedUp = file.endsWith('PLAN.md') && files.has(file.replace(/PLAN\.md$/, 'SUMMARY.md'));
  const objective = inside(text, 'objective');
  let [start, line] = [0, 1];
  return text.split(/^(?=[ \t]*<task[ >])/m).flatMap((piece, number) => {
    const [at, first] = [start, line];
    start += piece.length;
    line += piece.split('\n').length - 1;
    if (number === 0) return [];
    const element = `${piece.split('</task>')[0]}</task>`;
    const name = inside(element, 'name');
    const isDone = isSummedUp || name.startsWith('[x] ');
    const byHand = /^\s*<task[^>]*type="checkpoint/.test(element);
    const [verify, mark] = [inside(element, 'verify'), at + element.indexOf(name, element.indexOf('<name>') + 6)];
    const command = inside(verify, 'automated') || /^`([^`]+)`$/.exec(verify)?.[1];
    return parsedTask({
      id: plan === '' ? String(number) : `${plan}.${number}`,
      title: oneLine(name.replace(/^(?:\[x\] )?(?:Task \d+: )?/, '') || inside(element, 'what-built') || 'Checkpoint'),
      file,
      line: first,
      status: isDone ? 'done' : byHand ? 'skipped' : 'open',
      skipReason: byHand ? 'it is a checkpoint for a person' : undefined,
      problem: name === '' ? 'It has no <name>. Give it one.' : undefined,
      text: [objective && `The plan's objective: ${objective}`, element].filter(Boolean).join('\n\n'),
      wording: element.replace('[x] ', '').split(/\s*\n\s*/),
      acceptance: [inside(element, 'done')].filter(Boolean),
      proofs: verify === '' ? [] : [{ text: command ?? verify, command }],
      files: inside(element, 'files')
        .split(/[\s,]+/)
        .filter(Boolean),
      marks: [{ start: mark, end: mark, text: '[x] ' }],
    });
  });
}

function inside(text: string, tag: string): string {
  const [opening, end] = [text.indexOf(`<${tag}>`), text.indexOf(`</${tag}>`)];
  return opening < 0 || end < opening ? '' : text.slice(opening + tag.length + 2, end).trim();
}
