import { hash } from 'node:crypto';
import { posix } from 'node:path';
import type { Problem } from '../../model/task.ts';
import { append, slugOf } from '../names.ts';
import type { ParsedTask, Sheet } from '../parsed-task.ts';

/** An id for each task that no other has. Tasks of one sheet that cannot be told apart are blocked. */
export function uniqueIds(sheets: readonly Sheet[], problems: Problem[]): Map<ParsedTask, string> {
  const ids = new Map<ParsedTask, string>();
  const uses = new Map<string, number>();
  for (const sheet of sheets) {
    const namesakes = namesakesOf(sheet.parsedTasks);
    // An earlier source keeps its short ids, so that adding a source renames nothing in flight.
    const collides = [...namesakes.keys()].some((id) => uses.has(id));
    const scope = sheet.scope ?? (collides ? (sheet.name ?? scopeOf(sheet.file)) : undefined);
    for (const [name, parsedTasks] of namesakes) {
      for (const parsed of parsedTasks) {
        const wanted = scope === undefined || scope === name ? name : `${scope}:${name}`;
        let id = wanted;
        while (uses.has(id)) {
          const count = (uses.get(wanted) ?? 1) + 1;
          uses.set(wanted, count);
          id = `${wanted}~${count}`;
        }
        uses.set(id, 1);
        ids.set(parsed, id);
      }
      if (parsedTasks.length > 1) reportDuplicates(name, parsedTasks, problems);
    }
  }
  return ids;
}

/** A short name for a sheet: its folder's, where every such file is called tasks.md. */
export function scopeOf(file: string): string {
  const { dir, name } = posix.parse(file);
  return slugOf(/^(?:tasks|prd)$/i.test(name) && dir ? posix.basename(dir) : name);
}

function namesakesOf(parsedTasks: readonly ParsedTask[]): Map<string, ParsedTask[]> {
  const namesakes = new Map<string, ParsedTask[]>();
  const written = new Set(parsedTasks.filter((parsed) => parsed.context === undefined).map((parsed) => parsed.id));
  const firsts = new Map<string, string>();
  for (const parsed of parsedTasks) {
    // "Add tests" may well stand under two headings. The later one is told apart by its words, not by its position.
    const identity = `${parsed.context}\n${parsed.title}`;
    if (!firsts.has(parsed.id)) firsts.set(parsed.id, identity);
    const isPlain = parsed.context === undefined || (!written.has(parsed.id) && firsts.get(parsed.id) === identity);
    const suffix = isPlain ? '' : `-${hash('sha256', identity).slice(0, 6)}`;
    append(namesakes, parsed.id + suffix, parsed);
  }
  return namesakes;
}

function reportDuplicates(name: string, parsedTasks: ParsedTask[], problems: Problem[]): void {
  parsedTasks.forEach((parsed, index) => {
    const other = parsedTasks[index === 0 ? 1 : 0] ?? parsed;
    const message = `The id ${name} is also used at ${other.file}:${other.line}. Give each task its own id.`;
    if (parsed.status === 'open') parsed.problem ??= message;
    else if (index > 0 && parsed.context === undefined)
      problems.push({ file: parsed.file, line: parsed.line, message });
  });
}
