import * as z from 'zod';
import { listOf, sizeSchema, textSchema } from './values.ts';

export type ScreenConfig = z.infer<typeof screenSchema>;
export const screenSchema = z
  .strictObject({
    max_file: sizeSchema.prefault('5MB'),
    max_new_files: z.int('must be a whole number.').min(1, 'must be at least 1.').default(500),
    allow: listOf(textSchema).default([]),
  })
  .prefault({});
