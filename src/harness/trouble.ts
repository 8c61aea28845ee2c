import { SECOND } from '../model/time.ts';
import type { Ending, Trouble } from './session.ts';

const NOTICE =
  /^\W*(error:? )?(you(['’]ve| have) (hit|reached|exceeded) your [\w -]{0,30}(limit|quota)|([\w-]+ ){0,2}(usage|rate|session|weekly|daily|hour)[ -]limit (reached|exceeded|hit)|quota exceeded|(your )?credit balance is too low)/i;
const NOTICE_SEQUEL = /^\W*(please |your limit |try again|resets? |upgrade |visit )/i;
const NO_PROSE = /^\W*\d*$/;
const BAD_MODEL = /\bmodel\b.{0,80}\b(not found|not exist|not supported)|\binvalid model|does not support tools/i;

/** A final text, unless there is none. */
export function answerOf(text: string | undefined): Ending {
  return text?.trim() ? { status: 'answered', text } : { status: 'failed', reason: 'ended without an answer' };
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
  return { status: 'unavailable', cause: 'limit', detail, ...(epoch && { until: Number(epoch) * SECOND }) };
}

/** Classifies a provider's error. `detail` must come from an error field, never from a model's or a tool's text. */
export function providerError(detail: string, status?: number, until?: number): Ending {
  const cause = causeOf(detail, status);
  if (cause === undefined) return { status: 'failed', reason: detail };
  return { status: 'unavailable', cause, detail, ...(until !== undefined && { until }) };
}

/** The time that a `retry-after` header names, in seconds from now or as a date. */
export function retryTime(header: string | null | undefined): number | undefined {
  if (!header) return undefined;
  const time = /^[\d.]+$/.test(header) ? Date.now() + Number(header) * SECOND : Date.parse(header);
  return Number.isNaN(time) ? undefined : time;
}

function causeOf(detail: string, status: number | undefined): Trouble['cause'] | undefined {
  if (status === 429 || status === 402) return 'limit';
  if (status === 401 || status === 403) return 'login';
  if (status === 408 || (status ?? 0) >= 500) return 'outage';
  // A wrong model or address, which every task would meet.
  if (status === 404 || BAD_MODEL.test(detail)) return 'unknown';
  if (/(usage|rate)[ _-]?limit|hit your .{0,30}limit|quota|credit balance|too many requests/i.test(detail))
    return 'limit';
  if (/unauthori[sz]ed|authenticat|api[ _-]?key|not logged in|\/login|(log|sign) in again/i.test(detail))
    return 'login';
  // A server that turned the request down is up, whatever words its reason has.
  if ((status ?? 0) >= 400) return undefined;
  if (
    /overloaded|high demand|internal_?server|service_?unavailable|connect|ECONN|ENOTFOUND|EAI_AGAIN|timed out|network|sending request|fetch failed/i.test(
      detail,
    )
  ) {
    return 'outage';
  }
  return undefined;
}
