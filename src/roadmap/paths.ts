import { posix } from 'node:path';
import { InputError } from '../model/errors.ts';
import type { FileSource } from '../config/sources.ts';
import type { Files } from '../model/task.ts';
import { decodeText } from '../os/decode.ts';
import { MAX_FILE_BYTES } from './limits.ts';

/** The files and folders that reading these sources may need. Some may not exist. */
export function wantedPaths(sources: readonly FileSource[]): string[] {
  const paths = sources.flatMap((source) => {
    const path = cleanPath(source.path);
    const isTaskFolder = posix.basename(path) === 'tasks' || source.format === 'backlog-md';
    const backlog = isTaskFolder ? near(path, ['../config.yml', '../completed']) : [];
    // A convoy's own file lies beside the folder of its briefs.
    const convoy = posix.extname(path) === '' && !path.endsWith('.') ? [`${path}.md`] : [];
    const summary = /\d-PLAN\.md$/.test(path) ? [path.replace(/PLAN\.md$/, 'SUMMARY.md')] : [];
    return [path, ...specFolders(source), ...backlog, ...convoy, ...summary, ...sprintStatusPaths(path)];
  });
  return [...new Set(paths)];
}

/** Whether a file found under a wanted folder is worth loading. */
export function isRoadmapFile(path: string): boolean {
  return isMarkdown(path) || /(?:^|\/)(?:tasks\.json|prd\.json|feature_list\.json|config\.yml)$/i.test(path);
}

export function isMarkdown(path: string): boolean {
  return /\.(?:md|markdown|mdx)$/i.test(path);
}

/** Where BMAD may keep the status of the stories in this file or folder of epics. */
export function sprintStatusPaths(path: string): string[] {
  if (!/(?:^|\/)epics?\b[^/]*$/i.test(path)) return [];
  const folders = ['..', '../sprint-artifacts', '../stories', '../../implementation-artifacts'];
  return near(
    path,
    folders.map((folder) => `${folder}/sprint-status.yaml`),
  );
}

/** Where a report's specs may be, best first. */
export function specFolders(source: FileSource): string[] {
  if (source.specs) return [cleanPath(source.specs)];
  const path = cleanPath(source.path);
  const isReport = source.format ? source.format === 'report' : /next.?stage|report/i.test(posix.basename(path));
  return isReport ? near(path, ['../packages', '../../packages']) : [];
}

export function cleanPath(path: string): string {
  return posix.normalize(path.replaceAll('\\', '/')).replace(/(?<=.)\/$/, '');
}

/** The paths under a folder, in the order that a person would number them. */
export function pathsUnder(files: Files, folder: string): string[] {
  const prefix = folder === '.' ? '' : `${folder}/`;
  const padded = (path: string): string => path.replace(/\d+/g, (digits) => digits.padStart(12, '0'));
  return [...files.keys()]
    .filter((path) => path.startsWith(prefix))
    .map((path) => ({ path, key: padded(path) + path }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ path }) => path);
}

export function textOf(files: Files, path: string): string {
  const bytes = files.get(path) ?? new Uint8Array();
  if (bytes.length > MAX_FILE_BYTES) throw new InputError(`${path}: the file is larger than 20 MB. Split it.`);
  return decodeText(bytes, path);
}

function near(path: string, relatives: string[]): string[] {
  return relatives
    .map((relative) => posix.join(path, relative))
    .filter((sibling) => path.startsWith('../') || !sibling.startsWith('../'));
}
