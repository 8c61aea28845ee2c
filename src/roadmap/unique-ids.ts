import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import type { Problem } from '../model/task.ts';
import type { Draft, Sheet } from './parsed-task.ts';
import { append, slugOf } from './names.ts';

/** An id for each task that no other has. Tasks of one sheet that cannot be told apart are blocked. */
export function uniqueIds(sheets: readonly Sheet[], problems: Problem[]): Map<Draft, string> {
  const ids = new Map<Draft, string>();
  const uses = new Map<string, number>();
  for (const sheet of sheets) {
    const namesakes = namesakesOf(sheet.drafts);
    // An earlier source keeps its short ids, so that adding a source renames nothing in flight.
    const collides = [...namesakes.keys()].some((id) => uses.has(id));
    const scope = sheet.scope ?? (collides ? (sheet.name ?? scopeOf(sheet.file)) : undefined);
    for (const [name, drafts] of namesakes) {
      for (const draft of drafts) {
        const wanted = scope === undefined || scope === name ? name : `${scope}:${name}`;
        let id = wanted;
        while (uses.has(id)) {
          const count = (uses.get(wanted) ?? 1) + 1;
          uses.set(wanted, count);
          id = `${wanted}~${count}`;
        }
        uses.set(id, 1);
        ids.set(draft, id);
      }
      if (drafts.length > 1) reportDuplicates(name, drafts, problems);
    }
  }
  return ids;
}

/** A short name for a sheet: its folder's, where every such file is called tasks.md. */
export function scopeOf(file: string): string {
  const { dir, name } = posix.parse(file);
  return slugOf(/^(?:tasks|prd)$/i.test(name) && dir ? posix.basename(dir) : name);
}

function namesakesOf(drafts: readonly Draft[]): Map<string, Draft[]> {
  const namesakes = new Map<string, Draft[]>();
  const written = new Set(drafts.filter((draft) => draft.context === undefined).map((draft) => draft.id));
  const firsts = new Map<string, string>();
  for (const draft of drafts) {
    // "Add tests" may well stand under two headings. The later one is told apart by its words, not by its position.
    const identity = `${draft.context}\n${draft.title}`;
    if (!firsts.has(draft.id)) firsts.set(draft.id, identity);
    const isPlain = draft.context === undefined || (!written.has(draft.id) && firsts.get(draft.id) === identity);
    const suffix = isPlain ? '' : `-${createHash('sha256').update(identity).digest('hex').slice(0, 6)}`;
    append(namesakes, draft.id + suffix, draft);
  }
  return namesakes;
}

function reportDuplicates(name: string, drafts: Draft[], problems: Problem[]): void {
  drafts.forEach((draft, index) => {
    const other = drafts[index === 0 ? 1 : 0] ?? draft;
    const message = `The id ${name} is also used at ${other.file}:${other.line}. Give each task its own id.`;
    if (draft.status === 'open') draft.problem ??= message;
    else if (index > 0 && draft.context === undefined) problems.push({ file: draft.file, line: draft.line, message });
  });
}
