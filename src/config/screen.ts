import * as z from 'zod';
import { count, listOf, sizeSchema, textSchema } from './values.ts';

export type ScreenConfig = z.infer<typeof screenSchema>;
export const screenSchema = z
  .strictObject({
    max_file: sizeSchema.prefault('5MB'),
    max_new_files: count(1).default(500),
    allow: listOf(textSchema).default([]),
  })
  .prefault({});
