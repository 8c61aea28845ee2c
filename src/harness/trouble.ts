import { SECOND } from '../model/time.ts';
import type { Ending, Trouble } from './session.ts';

const NOTICE =
  /^\W*(error:? )?(you(['’]ve| have) (hit|reached|exceeded) your [\w -]{0,30}(limit|quota)|([\w-]+ ){0,2}(usage|rate|session|weekly|daily|hour)[ -]limit (reached|exceeded|hit)|quota exceeded|(your )?credit balance is too low)/i;
const NOTICE_SEQUEL = /^\W*(please |your limit |try again|resets? |upgrade |visit )/i;

/** A final text, unless there is none or it is nothing but a provider's notice. */
export function answerOf(text: string | undefined): Ending {
  if (!text?.trim()) return { status: 'failed', reason: 'ended without an answer' };
  return limitNotice(text) ?? { status: 'answered', text };
}

/** Output that is a usage-limit notice and nothing else. One that is quoted among other lines means nothing. */
export function limitNotice(output: string): Ending | undefined {
  const detail = output.trim();
  const [first = '', ...rest] = detail.split(/\s*\n\s*/);
  if (detail.length > 500 || !NOTICE.test(first) || !rest.every((line) => NOTICE_SEQUEL.test(line))) return undefined;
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
  if (status === 404) return 'unknown';
  if (/(usage|rate)[ _-]?limit|hit your .{0,30}limit|quota|credit balance|too many requests/i.test(detail))
    return 'limit';
  if (/unauthori[sz]ed|authenticat|api[ _-]?key|not logged in|\/login|(log|sign) in again/i.test(detail))
    return 'login';
  if (
    /overloaded|high demand|connect|ECONN|ENOTFOUND|EAI_AGAIN|timed out|network|sending request|fetch failed/i.test(
      detail,
    )
  ) {
    return 'outage';
  }
  return undefined;
}
