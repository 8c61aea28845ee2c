import * as z from 'zod';
import { ForgeError } from '../../model/forge.ts';
import { oneLine, tail } from '../../model/text/text.ts';
import type { Api } from './api.ts';

interface Failed {
  name: string;
  cancelled?: boolean;
  details: Array<string | null | undefined>;
  /** Set if it has a log. */
  job?: number;
}

interface Logs {
  /** Gives the log of `{job}`. */
  route: string;
  /** A log without what the runner has added. */
  useful(log: string): string;
}

const LOGS_READ = 4;
const LOG_LIMIT = 6000;
/** How much of a log's end is held while it is read. A whole one can be larger than memory. */
const WINDOW = 1_000_000;

/** A line for each failed check, and the ends of the first few logs. */
export async function describeFailures(api: Api, checks: Failed[], logs: Logs): Promise<string> {
  // When one job of a matrix fails the rest are cancelled, and their logs tell nothing.
  const failed = checks.toSorted((a, b) => Number(a.cancelled ?? false) - Number(b.cancelled ?? false));
  const logged = failed.filter(({ job }) => job).slice(0, LOGS_READ);
  const parts: string[] = [];
  for (const check of failed.slice(0, 50)) {
    const heading = oneLine(`${check.name}: ${check.details.filter(Boolean).join(', ')}`, 600);
    parts.push(logged.includes(check) ? `${heading}\n${await jobLog(api, check, logs)}` : heading);
  }
  return parts.join('\n\n');
}

async function jobLog(api: Api, { job }: Failed, logs: Logs): Promise<string> {
  try {
    const { data } = await api.send(logs.route, { job }, z.instanceof(ReadableStream), { stream: true });
    let end = '';
    for await (const text of data.pipeThrough(new TextDecoderStream())) end = (end + text).slice(-WINDOW);
    return tail(logs.useful(end).trim(), LOG_LIMIT);
  } catch (error) {
    // Logs expire, and a fixer can do without one. A rate limit must be heard of.
    if (error instanceof ForgeError && error.retryAt) throw error;
    return '(Its log could not be read.)';
  }
}
