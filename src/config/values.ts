import * as z from 'zod';
import type { Command } from '../model/command.ts';
import { parseDuration } from '../model/time.ts';

const DURATION_HINT = 'Write a number and a unit, such as 30s, 10m or 2h.';

/** Written as `10m`, held as milliseconds. */
export const durationSchema: z.ZodType<number, string> = z
  .string({ error: (issue) => `${JSON.stringify(issue.input)} is not a duration. ${DURATION_HINT}` })
  .transform((text, context) => {
    const ms = parseDuration(text);
    if (ms === undefined)
      context.addIssue({ code: 'custom', message: `"${text}" is not a duration. ${DURATION_HINT}` });
    return ms ?? 0;
  });

const SIZE_HINT = 'must be a size with its unit, such as 500KB, 5MB or 2GB.';

/** Written as `5MB`, held as bytes. */
export const sizeSchema: z.ZodType<number, string> = z
  .string(SIZE_HINT)
  .regex(/^\d+(\.\d+)? ?[KMGT]i?B?$/i, SIZE_HINT)
  .transform((text) => {
    const unit = text.replace(/[\d. ]/g, '').charAt(0);
    return Number.parseFloat(text) * 1024 ** ('KMGT'.indexOf(unit.toUpperCase()) + 1);
  });

const SHARE_HINT = 'must be a percentage from 1% to 100%, such as 90%.';

/** Written as `90%`, held as 0.9. */
export const shareSchema: z.ZodType<number, string> = z
  .string(SHARE_HINT)
  .regex(/^(100|[1-9]\d?(\.\d+)?)%$/, SHARE_HINT)
  .transform((text) => Number.parseFloat(text) / 100);

/** A whole number, from `least` up. */
export function count(least: number): z.ZodInt {
  return z.int('must be a whole number.').min(least, `must be at least ${least}.`);
}

export const textSchema: z.ZodString = z.string().trim().min(1, 'must not be empty.');

// YAML reads the commands `true` and `false`, and arguments such as 5, as other types.
const wordSchema = z.union([z.string(), z.union([z.number(), z.boolean()]).transform(String)]);

export const commandSchema: z.ZodType<Command> = z.union(
  [textSchema, z.boolean().transform(String), z.array(wordSchema).min(1)],
  {
    error: 'must be a shell line, such as npm test, or a list of arguments. Quote a line that contains ": ".',
  },
);

/** A list, where a single value may be written without the brackets. */
export function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.preprocess((value) => (value === undefined || Array.isArray(value) ? value : [value]), z.array(item));
}

/** What a group of the config's top-level keys parses to. */
export type Parsed<Shape extends z.ZodRawShape> = z.infer<z.ZodObject<Shape>>;
