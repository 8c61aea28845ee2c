import type { Files } from '../../model/task.ts';
import { linesOf } from '../markdown/syntax/outline.ts';
import type { Sheet } from '../parsed-task.ts';
import { textOf } from '../paths.ts';
import { standingOf } from '../status.ts';

const STORY = /^(\s+["']?(\d+)-(\d+[a-z]?)(?:-[^:]*)?: *["']?)([\w-]+)/;

/** BMAD keeps its stories' status in a file of its own, under keys such as `1-2-load-a-file`. The mark goes there. */
export function withSprintStatus(sheet: Sheet, file: string, files: Files): Sheet {
  const { lines, offsets, lineNumber } = linesOf(file, textOf(files, file));
  const stories = new Map(sheet.parsedTasks.map((parsed) => [parsed.id, parsed]));
  lines.forEach((text, at) => {
    const [, key = '', epic, story, status = ''] = STORY.exec(text) ?? [];
    const parsed = stories.get(`${epic}.${story}`);
    if (!parsed || parsed.status === 'done') return;
    const start = (offsets[at] ?? 0) + key.length;
    Object.assign(parsed, standingOf(status), {
      file,
      line: lineNumber(at + 1),
      boxStates: `${status},${parsed.boxStates}`,
      marks: [{ start, end: start + status.length, text: 'done' }],
    });
  });
  return sheet;
}
