import * as z from 'zod';
import { commandSchema, textSchema } from './values.ts';

const ROADMAP_FORMATS = [
  'checklist',
  'report',
  'briefs',
  'backlog-md',
  'spec-kit',
  'kiro',
  'openspec',
  'taskmaster',
  'ralph',
  'feature-list',
  'cursor',
  'gsd',
] as const;

export type RoadmapFormat = NonNullable<FileSource['format']>;
export type Grouping = NonNullable<FileSource['group_by']>;
export type Sequence = NonNullable<FileSource['sequence']>;

/** Tasks in files that are committed on the base. */
export type FileSource = z.infer<typeof fileSourceSchema>;
export const fileSourceSchema = z.strictObject({
  /** A file or a folder. */
  path: textSchema,
  /** Detected from path and content when absent. */
  format: z.enum(ROADMAP_FORMATS).optional(),
  /** The folder of a report's package specs. */
  specs: textSchema.optional(),
  /** Makes one task of all the boxes of a phase or a file. */
  group_by: z.enum(['phase', 'file']).optional(),
  /** What waits for what, beside the stated prerequisites. By default the plan's shape says. */
  sequence: z.enum(['tasks', 'phases', 'none']).optional(),
  /** The Task Master tag to read. */
  tag: textSchema.optional(),
});

const issueSourceSchema = z.strictObject({
  /** The label that admits an issue. */
  issues: textSchema,
});

const commandSourceSchema = z.strictObject({
  /** Prints the tasks as JSON. */
  command: commandSchema,
  /** Is told of a merge, in place of `command`. */
  done: commandSchema.optional(),
});

/** Each kind of entry in `roadmap`, under the key that only its entries have. */
const SOURCE_SCHEMAS = { path: fileSourceSchema, command: commandSourceSchema, issues: issueSourceSchema };

export type SourceKind = keyof typeof SOURCE_SCHEMAS;
export type SourceEntry<Kind extends SourceKind = SourceKind> = z.infer<(typeof SOURCE_SCHEMAS)[Kind]>;

export const sourceEntrySchema = z.preprocess(
  (entry) => (typeof entry === 'string' ? { path: entry } : entry),
  z.union(Object.values(SOURCE_SCHEMAS)),
);

export function entriesOf<Kind extends SourceKind>(roadmap: SourceEntry[], kind: Kind): Array<SourceEntry<Kind>> {
  return roadmap.filter((entry): entry is SourceEntry<Kind> => kind in entry);
}

/** Undefined where the roadmap has no issues, which are then not asked for. */
export function issueLabels(roadmap: SourceEntry[]): string[] | undefined {
  const labels = entriesOf(roadmap, 'issues').map(({ issues }) => issues);
  return labels.length > 0 ? labels : undefined;
}
