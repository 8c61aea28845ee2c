import { readFile, stat } from 'node:fs/promises';
import type * as z from 'zod';
import { InputError, messageOf } from '../../model/errors.ts';
import { decodeText } from '../../os/decode.ts';
import { MAX_FILE_BYTES } from '../../roadmap/limits.ts';

export async function readInput(path: string): Promise<string> {
  try {
    if ((await stat(path)).size > MAX_FILE_BYTES) throw new Error('it is larger than 20 MB');
    return decodeText(await readFile(path), path);
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`${path} cannot be read: ${messageOf(error)}.\nCheck the path.`);
  }
}

/** `what` names the file that was expected, for the error. */
export async function readJson<T>(path: string, schema: z.ZodType<T>, what: string): Promise<T> {
  const text = await readInput(path);
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    throw new InputError(`${path} is not valid JSON: ${messageOf(error)}.\nGive ${what}.`);
  }
  const parsed = schema.safeParse(data);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new InputError(`${path}: ${issue?.path.join('.') || 'the top level'}: ${issue?.message}.\nGive ${what}.`);
}
