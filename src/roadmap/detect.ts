import { posix } from 'node:path';
import type { RoadmapFormat, FileSource } from '../config/sources.ts';
import type { Outline } from './markdown/syntax/outline.ts';

/** The format of a Markdown file, from its path and its content. */
export function formatOf(outline: Outline, source: FileSource): RoadmapFormat {
  const { file, lines, nodes, bodyStart } = outline;
  const boxes = nodes.filter(({ box }) => box);
  const most = (pattern: RegExp): boolean => boxes.filter(({ title }) => pattern.test(title)).length * 2 > boxes.length;
  const hasHeading = (pattern: RegExp): boolean =>
    nodes.some(({ kind, title }) => kind === 'heading' && pattern.test(title));
  const name = posix.basename(file);

  if (source.specs || /^next.?stage.?report/i.test(name) || hasHeading(/^2\W.{0,40}deployable set/i)) return 'report';
  if (lines.slice(0, bodyStart).some((line) => /^(?:brief|brief_number):/.test(line))) return 'briefs';
  if (lines.slice(0, bodyStart).some((line, at) => /^todos:\s*$/.test(line) && /^\s*- /.test(lines[at + 1] ?? '')))
    return 'cursor';
  if (lines.some((line) => /^\s*<task type=/.test(line)) && lines.some((line) => line.startsWith('<tasks>')))
    return 'gsd';
  if (/(?:^|\/)\.kiro\//.test(file)) return 'kiro';
  if (/(?:^|\/)openspec\//.test(file)) return 'openspec';
  const isTasksFile = /^tasks\.md$/i.test(name);
  const hasStoryTags = boxes.some(({ title }) => /^\S+ \[(?:P|US\d+)\]/i.test(title));
  if (
    most(/^\W{0,3}T\d/) &&
    (hasStoryTags || (isTasksFile && (/(?:^|\/)specs\//.test(file) || hasHeading(/^\W*phase \d/i))))
  )
    return 'spec-kit';
  if (!most(/^\W{0,3}\d+(?:\.\d*)*\W{0,3} /)) return 'checklist';
  const citesRequirements = nodes.some(({ title }) => /^[_*]Requirements:/i.test(title));
  if (citesRequirements || (isTasksFile && boxes.some(({ title }) => /^\d+\. /.test(title)))) return 'kiro';
  return isTasksFile ? 'openspec' : 'checklist';
}
