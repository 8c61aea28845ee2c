import { InputError } from '../model/errors.ts';
import type { RoadmapSource } from '../model/roadmap-source.ts';
import type { Files } from '../model/task.ts';
import type { Sheet } from './draft.ts';
import { readChecklist } from './formats/checklist.ts';
import { outlineOf } from './markdown/outline.ts';
import { cleanPath, textOf } from './paths.ts';

export async function readSource(source: RoadmapSource, files: Files): Promise<Sheet[]> {
  const path = cleanPath(source.path);
  if (!files.has(path))
    throw new InputError(`${path}: there is no such roadmap. Commit and push it, or correct the path.`);
  return [readChecklist(outlineOf(path, textOf(files, path)))];
}
