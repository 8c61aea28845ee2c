// An edit that puts a task in or takes one out is only a guess until the reader has confirmed its effect.
import { isDeepStrictEqual } from 'node:util';
import type { FileSource } from '../../config/sources.ts';
import { InputError } from '../../model/errors.ts';
import type { Files, Task } from '../../model/task.ts';
import { readRoadmap } from '../index.ts';

export type Sources = readonly FileSource[];

interface Compared {
  added: Task[];
  removed: boolean;
  /** The old tasks whose prerequisites differ. */
  reordered: Task[];
  newProblems: string[];
}

/** Undefined if either cannot be read. */
export async function compare(sources: Sources, before: Files, after: Files): Promise<Compared | undefined> {
  try {
    const [was, is] = [await readRoadmap(sources, before, true), await readRoadmap(sources, after, true)];
    const old = new Map(was.tasks.map((task) => [task.id, task]));
    const added = is.tasks.filter(({ id }) => !old.has(id));
    const known = new Set(was.problems.map(({ message }) => message));
    return {
      added,
      removed: is.tasks.length - added.length < was.tasks.length,
      reordered: is.tasks.filter(
        ({ id, dependsOn }) => !isDeepStrictEqual(old.get(id)?.dependsOn ?? dependsOn, dependsOn),
      ),
      newProblems: is.problems.map(({ message }) => message).filter((message) => !known.has(message)),
    };
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
