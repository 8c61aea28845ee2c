import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { ClientErrorStatusCode } from 'hono/utils/http-status';
import type * as z from 'zod';
import { InputError } from '../model/errors.ts';
import type { Site } from './site.ts';

const MAX_BODY = 256 * 1024;

/** What the routes of one workspace find in their context. */
export interface InSite {
  Variables: { site: Site; sites: Site[] };
}

export function refusal(status: ClientErrorStatusCode, message: string): Error {
  return new HTTPException(status, { message });
}

export async function bodyOf<T>(c: Context, schema: z.ZodType<T>, ifTooLarge = 'Send less.'): Promise<T> {
  if (!/^application\/json\b/i.test(c.req.header('content-type') ?? ''))
    throw refusal(415, 'Send JSON, with Content-Type: application/json.');
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (c.req.raw.body as AsyncIterable<Uint8Array> | null) ?? []) {
    // The rest is read and dropped: a caller that is cut off while it sends never sees the reason.
    if ((size += chunk.length) <= MAX_BODY) chunks.push(chunk);
  }
  if (size > MAX_BODY) throw refusal(413, `The body is larger than ${MAX_BODY / 1024} KiB. ${ifTooLarge}`);
  return shaped(parsed(Buffer.concat(chunks).toString()), schema, 'body');
}

export function shaped<T>(value: unknown, schema: z.ZodType<T>, name: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new InputError(`${[name, ...(issue?.path ?? [])].map(String).join('.')}: ${issue?.message}`);
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InputError('The body is not valid JSON.');
  }
}
