import { existsSync } from 'node:fs';
import { isAbsolute, parse, relative, resolve } from 'node:path';
import type { Command } from 'commander';
import { roadmapViews } from '../../engine/explain/task-views.ts';
import { InputError } from '../../model/errors.ts';
import type { TaskView } from '../../model/plan.ts';
import { fileSourceSchema } from '../../config/sources.ts';
import type { Problem } from '../../model/task.ts';
import { oneLine } from '../../model/text/text.ts';
import { mermaid } from '../../report/mermaid.ts';
import { readRoadmap } from '../../roadmap/index.ts';
import { wantedPaths } from '../../roadmap/paths.ts';
import { roadmapFilesIn } from '../../store/roadmap-files.ts';
import { paint, print, printJson, withExamples } from '../output.ts';
import { taskTable } from '../task-table.ts';

interface Options {
  file?: string;
  format?: string;
  specs?: string;
  groupBy?: string;
  tag?: string;
  sequence?: string;
  graph?: boolean;
  json?: boolean;
}

interface Listing {
  tasks: TaskView[];
  problems: Problem[];
  reading?: string;
}

export function register(program: Command): void {
  withExamples(program.command('tasks'), 'tasks', 'tasks --file docs/plan.md', 'tasks --graph')
    .description('show the roadmap as it is understood')
    .option('--file <PATH>', 'read this file or folder from disk; needs no repository or config')
    .option('--format <FORMAT>', 'with --file: do not detect the format')
    .option('--specs <FOLDER>', "with --file: a report's package specs")
    .option('--group-by <UNIT>', 'with --file: make one task of each phase or file')
    .option('--tag <TAG>', 'with --file: the Task Master tag to read')
    .option('--sequence <ORDER>', 'with --file: tasks, phases or none, in place of the order that its shape implies')
    .option('--graph', 'print the dependencies as a Mermaid graph')
    .option('--json', 'print JSON')
    .action(async (options: Options) => {
      const { tasks, problems, reading } = await (options.file === undefined
        ? fromBase()
        : fromDisk(options.file, options));
      if (options.json) return printJson({ tasks, problems, reading });
      if (options.graph) return print(mermaid(tasks));
      const columns = {
        AFTER: ({ depends_on }: TaskView) => oneLine(depends_on.join(', '), 30),
        SOURCE: ({ file, line, url = '' }: TaskView) =>
          file === undefined ? oneLine(url) : `${file.length > 44 ? `…${file.slice(-43)}` : file}:${line}`,
      };
      print(
        tasks.length > 0
          ? taskTable(tasks, columns)
          : 'No tasks were found. A task is a line such as: - [ ] T1: Add a health route',
      );
      if (tasks.length > 0 && reading) print(`\nRead as ${reading}.`);
      if (problems.length > 0) print();
      for (const { file, line, message } of problems) print(paint('red', oneLine(`${file}:${line}: ${message}`, 600)));
    });
}

async function fromBase(): Promise<Listing> {
  const [{ look }, { openWorkspace }] = await Promise.all([
    import('../../tick/tick.ts'),
    import('../../app/workspace.ts'),
  ]);
  const { world, plan } = await look(await openWorkspace('.'));
  if (world.roadmap.unread) process.stderr.write(`These are the tasks as last read: ${world.roadmap.unread}\n`);
  return { tasks: plan.tasks, problems: world.roadmap.problems, reading: world.roadmap.reading };
}

async function fromDisk(file: string, { format, specs, groupBy, tag, sequence }: Options): Promise<Listing> {
  if (!existsSync(file))
    throw new InputError(`${file} does not exist. Give --file the path of a roadmap file or folder.`);
  // Readers look beside and above a file for its specs, so paths are taken from a folder that has all of them under it.
  const isOutside = (path: string): boolean => relative('.', path).startsWith('..') || isAbsolute(relative('.', path));
  const outside = [...wantedPaths([{ path: resolve(file) }]), specs ?? file].some(isOutside);
  const top = outside ? parse(resolve(file)).root : '.';
  const within = (path: string): string => relative(top, path).replaceAll('\\', '/') || '.';
  const parsed = fileSourceSchema.safeParse({
    path: within(file),
    format,
    specs: specs && within(specs),
    group_by: groupBy,
    tag,
    sequence,
  });
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    throw new InputError(`--${String(issue?.path[0] ?? 'file').replace('_', '-')}: ${issue?.message}`);
  }
  const roadmap = await readRoadmap([parsed.data], await roadmapFilesIn(top, [parsed.data]));
  const nearest = (path: string): string => (isOutside(path) ? path : relative('.', path).replaceAll('\\', '/'));
  const shown = <Placed extends { file?: string }>(entry: Placed): Placed =>
    outside ? { ...entry, file: nearest(resolve(top, entry.file ?? '')) } : entry;
  return { tasks: roadmapViews(roadmap).map(shown), problems: roadmap.problems.map(shown), reading: roadmap.reading };
}
