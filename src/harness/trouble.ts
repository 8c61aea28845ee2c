import { SECOND } from '../model/time.ts';
import type { Ending, Trouble } from './session.ts';

const NOTICE =
  /^\W*(error:? )?(you(['’]ve| have) (hit|reached|exceeded) your [\w -]{0,30}(limit|quota)|([\w-]+ ){0,2}(usage|rate|session|weekly|daily|hour)[ -]limit (reached|exceeded|hit)|quota exceeded|(your )?credit balance is too low)/i;
const NOTICE_SEQUEL = /^\W*(please |your limit |try again|resets? |upgrade |visit )/i;
const NO_PROSE = /^\W*\d*$/;
const BAD_MODEL = /\bmodel\b.{0,80}\b(not found|not exist|not supported)|\binvalid model|does not support tools/i;

/** A longer wait for a provider is the cool-down's job, which holds no slot. */
export const LONGEST_WAIT: number = 30 * SECOND;

/** The harness could not serve, which costs the task nothing. */
export function unavailable(cause: Trouble['cause'], detail: string, until?: number): Ending {
  return { status: 'unavailable', cause, detail, ...(until !== undefined && { until }) };
}

/** A final text, unless there is none. */
export function answerOf(text: string | undefined): Ending {
  return text?.trim() ? { status: 'answered', text } : crash('ended without an answer');
}

/** The program broke off, and did not say why. That is not shown to be the task's fault. */
export function crash(detail: string): Ending {
  return unavailable('crash', detail);
}

/** Whether a provider's error says that the conversation no longer fits. */
export function isContextFull(detail: string, status: number | undefined): boolean {
  const words =
    /context[ _-](?:length|window|size|limit)|maximum (?:context|prompt|number of tokens)|(?:prompt|input) is too long|input token count|reduce the length/i;
  return status === 413 || (status !== 429 && words.test(detail));
}

/**
 * Output that is a usage-limit notice and nothing else. One that is quoted among other lines means nothing. Where the
 * answer is `freeText`, neither does a sentence that only begins like one, as a diagnosis of a rate limiter may.
 */
export function limitNotice(output: string, freeText = false): Ending | undefined {
  const detail = output.trim();
  const [first = '', ...rest] = detail.split(/\s*\n\s*/);
  if (detail.length > 500 || !NOTICE.test(first) || !rest.every((line) => NOTICE_SEQUEL.test(line))) return undefined;
  const sequel = first.replace(NOTICE, '');
  if (freeText && !/^\W*your?\b/i.test(first) && !NO_PROSE.test(sequel) && !NOTICE_SEQUEL.test(sequel))
    return undefined;
  const epoch = /\|(\d{10})$/.exec(first)?.[1];
  return unavailable('limit', detail, epoch === undefined ? undefined : Number(epoch) * SECOND);
}

/**
 * An error that a program or its provider reports is the harness's, in any words, unless the task has filled the
 * context. `detail` must come from an error field, never from a model's or a tool's text.
 */
export function providerError(detail: string, status?: number, until?: number): Ending {
  const cause = causeOf(detail, status);
  if (cause === 'outage' && isContextFull(detail, status)) return { status: 'failed', reason: detail };
  return unavailable(cause, detail, until);
}

/** Whether nothing is known of an error but that it happened. */
export function isUnexplained(ending: Ending): boolean {
  return ending.status === 'unavailable' && ending.cause === 'outage';
}

/** The time that a `retry-after` header names, in seconds from now or as a date. */
export function retryTime(header: string | null | undefined): number | undefined {
  if (!header) return undefined;
  const time = /^[\d.]+$/.test(header) ? Date.now() + Number(header) * SECOND : Date.parse(header);
  return Number.isNaN(time) ? undefined : time;
}

/** The words only choose the remedy: to wait for a reset, to log in, or to correct the config. */
function causeOf(detail: string, status: number | undefined): Trouble['cause'] {
  if (status === 429 || status === 402) return 'limit';
  if (status === 401 || status === 403) return 'login';
  if (status === 408 || (status ?? 0) >= 500) return 'outage';
  // A wrong model or address, which every task would meet.
  if (status === 404 || BAD_MODEL.test(detail)) return 'unknown';
  if (/(usage|rate)[ _-]?limit|hit your .{0,30}limit|quota|credit balance|too many requests/i.test(detail))
    return 'limit';
  if (/unauthori[sz]ed|authenticat|api[ _-]?key|not logged in|\/login|(log|sign) in again/i.test(detail))
    return 'login';
  return 'outage';
}
