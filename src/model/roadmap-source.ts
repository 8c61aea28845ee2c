import * as z from 'zod';
import { textSchema } from './config-values.ts';

/** One entry of the config's `roadmap`. */
export interface RoadmapSource {
  path: string;
}

export const roadmapSourceSchema: z.ZodType<RoadmapSource> = z.preprocess(
  (entry) => (typeof entry === 'string' ? { path: entry } : entry),
  z.strictObject({ path: textSchema }),
);
