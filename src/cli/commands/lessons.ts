import type { Command } from 'commander';
import { dropLesson, listLessons } from '../../app/lessons.ts';
import { openWorkspace } from '../../app/workspace.ts';
import { oneLine } from '../../model/text/text.ts';
import { wholeNumber } from '../arguments.ts';
import { paint, print, printJson, withExamples, wrap } from '../output.ts';

export function register(program: Command): void {
  withExamples(program.command('lessons'), 'lessons', 'lessons --drop 2')
    .description('list what agents have learned about this repository, which later ones are told')
    .option('--drop <N>', 'forget that lesson', wholeNumber('Give its number, as orchestrator lessons lists it.'))
    .option('--json', 'print JSON')
    .action(async ({ drop, json }: { drop?: number; json?: boolean }) => {
      const workspace = await openWorkspace('.');
      if (drop !== undefined) await dropLesson(workspace, drop);
      if (drop !== undefined && !json) return print(`Lesson ${drop} is dropped.`);
      const lessons = await listLessons(workspace);
      if (json) return printJson({ lessons });
      if (lessons.length === 0) return print('No lesson is kept.');
      for (const { n, text, task } of lessons)
        print(`${paint('bold', String(n).padStart(3))}  ${wrap(`${oneLine(text, 400)} (from ${oneLine(task)})`, 5)}`);
    });
}
