import { posix } from 'node:path';
import type { RoadmapFormat, FileSource } from '../config/sources.ts';
import { InputError } from '../model/errors.ts';
import type { Files } from '../model/task.ts';
import { formatOf } from './detect.ts';
import { readChecklist } from './formats/checklist.ts';
import { putInSequence } from './graph/sequence.ts';
import { scopeOf } from './graph/unique-ids.ts';
import { type Outline, outlineOf } from './markdown/syntax/outline.ts';
import { append, slugOf } from './names.ts';
import { orDraftFrom } from './offer-draft.ts';
import type { Sheet } from './parsed-task.ts';
import { cleanPath, isMarkdown, pathsUnder, specFolders, sprintStatusPaths, textOf } from './paths.ts';

/** Reads one entry of the config's `roadmap`. Readers other than the checklist's load only when they are needed. */
export async function readSource(source: FileSource, all: readonly FileSource[], files: Files): Promise<Sheet[]> {
  const path = cleanPath(source.path);
  const sheets = files.has(path)
    ? [await readFile({ ...source, path }, all, files)]
    : await readFolder({ ...source, path }, all, files);
  const [first] = sheets;
  // A draft is made from one file, never from a folder.
  const document = first && files.has(first.file) ? first.file : pathsUnder(files, path).find(isMarkdown);
  if (first && sheets.every(({ parsedTasks, problems }) => parsedTasks.length + problems.length === 0))
    first.problems.push({
      file: first.file,
      line: 1,
      message: `No tasks were found. Write them as "- [ ] Title", set format, ${document === undefined ? 'or have them written: orchestrator draft "your goal"' : orDraftFrom(document)}`,
    });
  const status = sprintStatusPaths(path).find((file) => files.has(file));
  if (status === undefined) return sheets;
  const { withSprintStatus } = await import('./formats/bmad.ts');
  return sheets.map((sheet) => withSprintStatus(sheet, status, files));
}

async function readFile(source: FileSource, all: readonly FileSource[], files: Files): Promise<Sheet> {
  const { path } = source;
  const text = textOf(files, path);
  const looksLikeJson = /\.jsonc?$/i.test(path) || (!isMarkdown(path) && text.trimStart().startsWith('{'));
  if (source.format ? ['taskmaster', 'ralph', 'feature-list'].includes(source.format) : looksLikeJson)
    return readJson(source, text, all);
  const outline = outlineOf(path, text);
  const format = checked(source, source.format ?? formatOf(outline, source));
  const sheet = readAs(format, source, await readMarkdown(format, outline, source, files));
  for (const placed of [...sheet.parsedTasks, ...sheet.problems])
    if (placed.file === path) placed.line = outline.lineNumber(placed.line);
  return sheet;
}

async function readJson(source: FileSource, text: string, all: readonly FileSource[]): Promise<Sheet> {
  const { path } = source;
  if (/\.jsonl$/i.test(path) || /^\s*\{.{0,100000}"issue_type"/.test(text))
    throw new InputError(
      `${path}:1: JSON Lines, as in a Beads export, is not supported as a file: a tracker has to be told when a task has merged. Use a command source, as docs/trackers.md shows for bd.`,
    );
  const { parseJson, member } = await import('./formats/json.ts');
  const json = parseJson(path, text);
  const { featuresIn, readFeatures, readRalph } = await import('./formats/ralph.ts');
  const hasPasses = featuresIn(json)?.some((feature) => member(feature, 'passes'));
  const detected = member(json.root, 'userStories') ? 'ralph' : hasPasses ? 'feature-list' : 'taskmaster';
  const format = checked(source, source.format ?? detected);
  if (format !== 'taskmaster') return readAs(format, source, format === 'ralph' ? readRalph(json) : readFeatures(json));
  const otherTags = all.flatMap((other) => (cleanPath(other.path) === path ? (other.tag ?? []) : []));
  return readAs(format, source, (await import('./formats/taskmaster.ts')).readTaskmaster(json, source.tag, otherTags));
}

async function readMarkdown(format: RoadmapFormat, outline: Outline, source: FileSource, files: Files): Promise<Sheet> {
  const { path } = source;
  switch (format) {
    case 'report':
      return (await import('./formats/report.ts')).readReport(outline, specFolders(source), files);
    case 'spec-kit':
    case 'kiro':
    case 'openspec':
      return (await import('./formats/task-list.ts')).readTaskList(outline, format, source.group_by);
    case 'briefs':
      return (await import('./formats/briefs.ts')).readBriefs(posix.dirname(path), [path], files);
    case 'cursor':
      return (await import('./formats/cursor.ts')).readCursor(outline);
    case 'gsd':
      return (await import('./formats/gsd.ts')).readGsd(path, [path], files);
    case 'backlog-md':
      return (await import('./formats/backlog.ts')).readBacklog(posix.dirname(path), [path], files);
    default:
      return readChecklist(outline, source);
  }
}

/** Notes the format, and puts the order that the owner asks for in place of the format's own. */
function readAs(format: RoadmapFormat, { sequence }: FileSource, sheet: Sheet): Sheet {
  if (sheet.reading) return sheet;
  if (sequence) putInSequence(sheet.parsedTasks, sequence);
  const implied = sheet.parsedTasks.some(({ follows }) => follows.length > 0) ? 'tasks' : 'none';
  return { ...sheet, reading: { from: `the ${format} format`, sequence: sequence ?? implied } };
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
    const { readBacklog } = await import('./formats/backlog.ts');
    return [readAs(checked(source, 'backlog-md'), source, readBacklog(tasksFolder, inTasks, files))];
  }

  const plans = pages.filter((path) => /(?:^|\/)\d[\d.]*-\d+-PLAN\.md$/.test(path));
  if (format ? format === 'gsd' : plans.length > 0)
    return [readAs(checked(source, 'gsd'), source, (await import('./formats/gsd.ts')).readGsd(folder, plans, files))];

  // Ids in a subfolder always carry its name, so that they stay the same as features come and go.
  const lists =
    format === 'briefs'
      ? []
      : paths.filter(
          (path) =>
            path.endsWith('.plan.md') ||
            /(?:^|\/)(?:tasks\.(?:md|json)|prd\.json|feature_list\.json|next_stage_report\.md)$/i.test(path) ||
            isTrack(path),
        );
  const sheets: Sheet[] = [];
  for (const path of lists) {
    const isFeature = /tasks\.md$/i.test(path) && posix.dirname(path) !== folder;
    const scope = isTrack(path)
      ? scopeOf(`${posix.dirname(path)}/tasks.md`)
      : isFeature || path.endsWith('.plan.md')
        ? scopeOf(path)
        : undefined;
    sheets.push({ ...(await readFile({ ...source, path }, all, files)), scope });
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
        sheets.push({
          ...readAs('briefs', source, sheet),
          scope: convoy === folder ? undefined : slugOf(posix.relative(folder, convoy)),
        });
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

/** Conductor keeps a plan for each track, beside its spec. */
function isTrack(path: string): boolean {
  return /(?:^|\/)tracks\/[^/]+\/plan\.md$/.test(path);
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
