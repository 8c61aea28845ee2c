import type { SourceEntry } from '../config/sources.ts';
import type { Roadmap, Task } from '../model/task.ts';
import { readJsonIfWhole, writeAtomic } from '../os/files.ts';
import { statePath } from '../os/state-folder.ts';

interface Reading {
  tip: string;
  sources: SourceEntry[];
  mayWrite: boolean;
}

/** Ground rules are long and shared by many tasks, so each task holds an index into `rules`. */
interface Copy extends Omit<Roadmap, 'tasks'> {
  key: string;
  rules: string[];
  tasks: Array<Omit<Task, 'groundRules'> & { groundRules: number }>;
}

/**
 * What `read` gives, or gave last time. A roadmap depends only on its commit, its sources and the program, whose
 * bundle has its hash in its name. All three are in the key, so the copy cannot go stale.
 */
export async function cachedRoadmap(
  root: string,
  { tip, sources, mayWrite }: Reading,
  read: () => Promise<Roadmap>,
): Promise<Roadmap> {
  const path = statePath(root, 'roadmap-cache.json');
  const key = JSON.stringify([tip, sources, import.meta.filename]);
  const copy = await readJsonIfWhole<Copy>(path).catch(() => undefined);
  if (copy?.key === key) return unpack(copy);
  const roadmap = await read();
  // Without the copy, the next tick only has to read again.
  if (mayWrite) await writeAtomic(path, JSON.stringify(pack(key, roadmap)), { mayBeLost: true }).catch(() => undefined);
  return roadmap;
}

function pack(key: string, { tasks, ...rest }: Roadmap): Copy {
  const rules = [...new Set(tasks.map((task) => task.groundRules))];
  return {
    ...rest,
    key,
    rules,
    tasks: tasks.map((task) => ({ ...task, groundRules: rules.indexOf(task.groundRules) })),
  };
}

function unpack({ key: _key, rules, tasks, ...rest }: Copy): Roadmap {
  return { ...rest, tasks: tasks.map((task) => ({ ...task, groundRules: rules[task.groundRules] ?? '' })) };
}
