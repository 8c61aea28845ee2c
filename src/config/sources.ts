import * as z from 'zod';
import { textSchema } from './values.ts';

export const ROADMAP_FORMATS = [
  'checklist',
  'report',
  'briefs',
  'backlog-md',
  'spec-kit',
  'kiro',
  'openspec',
  'taskmaster',
  'ralph',
] as const;
export type RoadmapFormat = (typeof ROADMAP_FORMATS)[number];

export const GROUPINGS = ['phase', 'file'] as const;
export type Grouping = (typeof GROUPINGS)[number];

/** One entry of the config's `roadmap`. */
export interface RoadmapSource {
  /** A file or a folder. */
  path: string;
  /** Detected from path and content when absent. */
  format?: RoadmapFormat;
  /** The folder of a report's package specs. */
  specs?: string;
  /** Makes one task of all the boxes of a phase or a file. */
  group_by?: Grouping;
  /** The Task Master tag to read. */
  tag?: string;
}

export const roadmapSourceSchema: z.ZodType<RoadmapSource> = z.preprocess(
  (entry) => (typeof entry === 'string' ? { path: entry } : entry),
  z.strictObject({
    path: textSchema,
    format: z.enum(ROADMAP_FORMATS).optional(),
    specs: textSchema.optional(),
    group_by: z.enum(GROUPINGS).optional(),
    tag: textSchema.optional(),
  }),
);
