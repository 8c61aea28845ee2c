import { posix } from 'node:path';
import type { Files } from '../../model/task.ts';
import { checkTaskCount } from '../limits.ts';
import { valuesOf } from '../markdown/fields.ts';
import { headlineOf, priorityOf } from '../markdown/headline.ts';
import { entriesOf, pageOf, sectionsOf, statusEdit } from '../markdown/page.ts';
import { isIdList, referencesOf } from '../markdown/references.ts';
import { outlineOf, type Outline } from '../markdown/syntax/outline.ts';
import { keyOf, slugOf } from '../names.ts';
import { DEFAULT_PRIORITY, parsedTask, type ParsedTask, type Sheet } from '../parsed-task.ts';
import { textOf } from '../paths.ts';
import { standingOf } from '../status.ts';
import { frontMatterOf, listIn, mapOf, scalarIn, setStatus, type Yaml } from './front-matter.ts';

const NEEDS = ['slice_dependencies', 'depends_on', 'dependencies', 'deps', 'blocked_by'];
const IDS = ['brief', 'brief_number', 'id'];

/** One folder's briefs. The other files there, and the convoy's own beside the folder, are the ground rules. */
export function readBriefs(folder: string, paths: readonly string[], files: Files): Sheet {
  checkTaskCount(paths.length, folder);
  const pages = [...paths, ...(files.has(`${folder}.md`) ? [`${folder}.md`] : [])].map((path) => {
    const outline = outlineOf(path, textOf(files, path));
    const matter = frontMatterOf(outline);
    return { outline, matter, isConvoy: path === `${folder}.md` || slicesOf(matter).length > 0 };
  });
  const convoy = pages.find(({ isConvoy }) => isConvoy)?.matter;
  const slices = new Map(slicesOf(convoy).map((slice) => [keyOf(scalarIn(slice, ...IDS) ?? ''), slice]));
  // Briefs of a convoy may have no status of their own. Its being under way says nothing about one of them.
  const shared = scalarIn(convoy?.values ?? new Map(), 'status') ?? '';
  const inherited = standingOf(shared).status === 'open' ? '' : shared;

  const parsedTasks: ParsedTask[] = [];
  const rules: string[] = [];
  for (const { outline, matter, isConvoy } of pages) {
    if (!isConvoy && isBrief(outline.file, matter)) parsedTasks.push(briefOf(outline, matter, slices, inherited));
    else if (isConvoy || /readme/i.test(posix.basename(outline.file)))
      rules.push(outline.lines.slice(outline.bodyStart).join('\n').trim());
  }
  return { file: folder, parsedTasks, groundRules: rules.join('\n\n'), problems: [] };
}

function slicesOf(matter: Yaml | undefined): Map<string, unknown>[] {
  return [matter?.values.get('slice_dependencies')]
    .flat()
    .map(mapOf)
    .filter((slice) => slice.size > 0);
}

function isBrief(file: string, { values, fault }: Yaml): boolean {
  if (/^(?:readme|index|_|\.|(?:\w+[-_])?template\.)/i.test(posix.basename(file))) return false;
  return (
    fault !== undefined || numberIn(file) !== undefined || [...IDS, ...NEEDS, 'status'].some((key) => values.has(key))
  );
}

function numberIn(file: string): string | undefined {
  return /^(?!\d{4}-?\d\d-?\d\d)(?:(?:task|brief|slice|story|step)[-_ ]?)?(\d{1,9}(?:\.\d+)*[a-z]?)[-_. ]/i.exec(
    posix.basename(file),
  )?.[1];
}

function briefOf(
  outline: Outline,
  { values, fault }: Yaml,
  slices: Map<string, Map<string, unknown>>,
  inherited: string,
): ParsedTask {
  const { heading, header, parts } = pageOf(outline);
  const { name } = posix.parse(outline.file);
  const id = scalarIn(values, ...IDS) ?? numberIn(outline.file) ?? slugOf(name);
  const slice = slices.get(keyOf(id)) ?? new Map<string, unknown>();
  const headline = headlineOf(scalarIn(values, 'title') ?? (heading.replace(/^(?:task|brief): /i, '') || name));
  const statusLine = values.has('status') ? undefined : header.find((field) => field.name === 'status');
  const status = scalarIn(values, 'status') ?? statusLine?.values.join(' ') ?? inherited;
  const labels = listIn(values, 'tags', 'labels').map((label) => label.toLowerCase());
  const flag = (tag: 'hardware' | 'docs'): boolean =>
    headline.tags.has(tag) || labels.includes(tag) || /^(?:true|yes)$/i.test(scalarIn(values, tag) ?? '');
  const stated = [...listIn(values, ...NEEDS), ...listIn(slice, ...NEEDS), ...valuesOf(header, 'needs')];
  // A Dependencies section is prose, and also names libraries and documents.
  const inProse = NEEDS.some((key) => values.has(key)) ? [] : entriesOf(outline, /^(?:dependencies|depends on)$/i);
  const files = [...listIn(values, 'files', 'deletes'), ...listIn(slice, 'files')];
  const acceptance = listIn(values, 'acceptance', 'acceptance_criteria');

  return parsedTask({
    ...parts,
    id,
    title: headline.isBare ? headline.whole : headline.title,
    text: outline.lines.join('\n').trim(),
    wording: [...files, ...parts.wording],
    priority: priorityOf(scalarIn(values, 'priority') ?? '') ?? DEFAULT_PRIORITY,
    acceptance: [...acceptance, ...parts.acceptance],
    files: [...new Set([...files, ...parts.files])],
    hardware: flag('hardware'),
    docs: flag('docs'),
    aliases: [name, posix.basename(outline.file), `brief-${id}`, `task-${id}`],
    needs: [...headline.needs, ...stated.flatMap(referencesOf), ...inProse.flatMap(namedIn)],
    prompt: promptOf(outline),
    role: scalarIn(values, 'role'),
    modelTier: scalarIn(values, 'model_tier'),
    recommendedModel: scalarIn(values, 'recommended_model'),
    boxStates: `${status},${parts.boxStates}`,
    marks: [
      statusLine
        ? statusEdit(outline, statusLine)
        : setStatus(outline, name.endsWith('.code-task') ? 'completed' : 'done'),
    ],
    ...standingOf(status),
    ...(fault && { problem: `Its front matter is not valid YAML: ${fault}. Correct it.` }),
  });
}

function namedIn(entry: string): string[] {
  if (/^\W*(?:none|no |blocks|independent)/i.test(entry)) return [];
  const lists = entry.matchAll(/\b(?:task|brief|slice)s?[ -]#?(\d[\d.]{0,12}(?:(?:, ?| and |-)\d[\d.]{0,12}){0,50})/gi);
  return isIdList(entry) ? referencesOf(entry) : [...lists].flatMap(([, list = '']) => referencesOf(list));
}

function promptOf(outline: Outline): string | undefined {
  const [section] = sectionsOf(outline, /^prompt\b/i);
  return (
    section &&
    (outline.lines
      .slice(section.line + 1, section.end)
      .join('\n')
      .trim() ||
      undefined)
  );
}
