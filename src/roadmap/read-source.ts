import { posix } from 'node:path';
import { InputError } from '../model/errors.ts';
import type { RoadmapFormat, FileSource } from '../config/sources.ts';
import type { Files } from '../model/task.ts';
import { formatOf } from './detect.ts';
import type { Sheet } from './parsed-task.ts';
import { readChecklist } from './formats/checklist.ts';
import { outlineOf } from './markdown/outline.ts';
import { append, slugOf } from './names.ts';
import { cleanPath, isMarkdown, pathsUnder, specFolders, textOf } from './paths.ts';
import { scopeOf } from './unique-ids.ts';

/** Reads one entry of the config's `roadmap`. Readers other than the checklist's load only when they are needed. */
export async function readSource(source: FileSource, all: readonly FileSource[], files: Files): Promise<Sheet[]> {
  const path = cleanPath(source.path);
  const sheets = files.has(path)
    ? [await readFile({ ...source, path }, all, files)]
    : await readFolder({ ...source, path }, all, files);
  const [first] = sheets;
  if (first && sheets.every(({ parsedTasks, problems }) => parsedTasks.length + problems.length === 0))
    first.problems.push({
      file: first.file,
      line: 1,
      message: 'No tasks were found. Write them as "- [ ] Title", or set format.',
    });
  return sheets;
}

async function readFile(source: FileSource, all: readonly FileSource[], files: Files): Promise<Sheet> {
  const { path } = source;
  const text = textOf(files, path);
  const looksLikeJson = /\.jsonc?$/i.test(path) || (!isMarkdown(path) && text.trimStart().startsWith('{'));
  if (source.format ? source.format === 'taskmaster' || source.format === 'ralph' : looksLikeJson) {
    const { parseJson, member } = await import('./formats/json.ts');
    const json = parseJson(path, text);
    const format = checked(source, source.format ?? (member(json.root, 'userStories') ? 'ralph' : 'taskmaster'));
    if (format === 'ralph') return (await import('./formats/ralph.ts')).readRalph(json);
    const otherTags = all.flatMap((other) => (cleanPath(other.path) === path ? (other.tag ?? []) : []));
    return (await import('./formats/taskmaster.ts')).readTaskmaster(json, source.tag, otherTags);
  }

  const outline = outlineOf(path, text);
  const format = checked(source, source.format ?? formatOf(outline, source));
  switch (format) {
    case 'report':
      return (await import('./formats/report.ts')).readReport(outline, specFolders(source), files);
    case 'spec-kit':
    case 'kiro':
    case 'openspec':
      return (await import('./formats/task-list.ts')).readTaskList(outline, format, source.group_by);
    case 'briefs':
      return (await import('./formats/briefs.ts')).readBriefs(posix.dirname(path), [path], files);
    case 'backlog-md':
      return (await import('./formats/backlog.ts')).readBacklog(posix.dirname(path), [path], files);
    default:
      return readChecklist(outline, source.group_by);
  }
}

async function readFolder(source: FileSource, all: readonly FileSource[], files: Files): Promise<Sheet[]> {
  const { path: folder, format } = source;
  const everything = pathsUnder(files, folder);
  if (everything.length === 0)
    throw new InputError(`${folder}: there is no such roadmap. Commit and push it, or correct the path.`);
  const paths = everything.filter(
    (path) => !/(?:^|\/)(?:archived?|completed|node_modules)\//.test(posix.relative(folder, path)),
  );
  const pages = paths.filter(isMarkdown);

  const inner = posix.join(folder, 'tasks');
  const tasksFolder = pages.some((path) => posix.dirname(path) === inner) ? inner : folder;
  const inTasks = pages.filter((path) => posix.dirname(path) === tasksFolder);
  const isBacklog = inTasks.some((path) => /^\p{L}+-[\d.]+ - /u.test(posix.basename(path)));
  if (format ? format === 'backlog-md' : isBacklog) {
    checked(source, 'backlog-md');
    return [(await import('./formats/backlog.ts')).readBacklog(tasksFolder, inTasks, files)];
  }

  // Ids in a subfolder always carry its name, so that they stay the same as features come and go.
  const lists =
    format === 'briefs'
      ? []
      : paths.filter((path) => /(?:^|\/)(?:tasks\.(?:md|json)|prd\.json|next_stage_report\.md)$/i.test(path));
  const sheets: Sheet[] = [];
  for (const path of lists) {
    const isFeature = /tasks\.md$/i.test(path) && posix.dirname(path) !== folder;
    sheets.push({ ...(await readFile({ ...source, path }, all, files)), scope: isFeature ? scopeOf(path) : undefined });
  }
  if (sheets.length === 0 && (format ?? 'briefs') === 'briefs') {
    const { readBriefs } = await import('./formats/briefs.ts');
    const convoys = new Map<string, string[]>();
    for (const path of pages) append(convoys, posix.dirname(path), path);
    for (const [convoy, members] of convoys) {
      const sheet = readBriefs(
        convoy,
        members.filter((path) => !convoys.has(path.replace(/\.md$/, ''))),
        files,
      );
      if (sheet.parsedTasks.length > 0)
        sheets.push({ ...sheet, scope: convoy === folder ? undefined : slugOf(posix.relative(folder, convoy)) });
    }
    if (sheets.length > 0) checked(source, 'briefs');
  }
  if (
    sheets.length === 0 &&
    (format === 'checklist' || (!format && !/(?:^|\/)(?:specs|changes|openspec)$/.test(folder)))
  )
    for (const path of pages)
      sheets.push({ ...(await readFile({ ...source, path }, all, files)), scope: scopeOf(path) });
  return sheets.length > 0 ? sheets : [{ file: folder, parsedTasks: [], groundRules: '', problems: [] }];
}

/** An option that the format would ignore is a mistake to be told of. */
function checked({ path, group_by, tag, specs }: FileSource, format: RoadmapFormat): RoadmapFormat {
  const stray =
    (group_by && !['checklist', 'spec-kit', 'kiro', 'openspec'].includes(format) && 'group_by') ||
    (tag && format !== 'taskmaster' && 'tag') ||
    (specs && format !== 'report' && 'specs');
  if (stray)
    throw new InputError(`${path}: ${stray} does not apply to the ${format} format. Remove it, or set format.`);
  return format;
}
