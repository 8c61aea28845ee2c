import type { ErrorResponse, StopReason } from '@agentclientprotocol/sdk';
import type { Ending } from '../session.ts';
import { answerOf, isUnexplained, providerError, unavailable } from '../trouble.ts';

const AUTH_REQUIRED = -32000;
const STATUS = /(?:^|\b(?:HTTP|status|code|Error)\W{1,3})([45]\d\d)\b/i;
/** How programs open an error that they pass off as the model's message. */
const OWN_ERROR = /^\s*((API )?Error: |unexpected status \d|exceeded retry limit|stream disconnected|[45]\d\d \{)/;
const ANSWER_LINE = /^\W*(RESULT|VERDICT):/m;
const LONGEST_ERROR = 1000;

/** `pieces` are those of the turn's last message. A model's come as it writes them, and a program's error in one. */
export function endingOfTurn(stopReason: StopReason, pieces: string[]): Ending {
  const [text, last = ''] = [pieces.join(''), pieces.at(-1)];
  if (stopReason === 'refusal') return { status: 'refused', reason: text.trim() || 'it gave no answer' };
  if (stopReason !== 'end_turn') return { status: 'failed', reason: `it stopped early (${stopReason})` };
  const status = statusIn(last);
  const isError = OWN_ERROR.test(last) && last.length < LONGEST_ERROR && !ANSWER_LINE.test(last);
  return isError && (pieces.length === 1 || status !== undefined) ? providerError(last.trim(), status) : answerOf(text);
}

/** Before the prompt no model has seen the task, so the task is never to blame. */
export function endingOfError({ code, message, data }: ErrorResponse, began: boolean): Ending {
  const more = typeof data === 'object' && data !== null ? Object.values(data) : [data];
  const words = more.filter((value) => typeof value === 'string');
  const detail = [message, ...words].join(': ');
  // Gemini CLI gives the provider's status as the code.
  const status = code >= 400 && code < 600 ? code : [message, ...words].map(statusIn).find(Boolean);
  const ending = providerError(detail, status);
  if (!isUnexplained(ending) || (status ?? 0) >= 500) return ending;
  if (code === AUTH_REQUIRED && status === undefined) return unavailable('login', detail);
  return began ? ending : unavailable('unknown', detail);
}

/** The program has been trying again and again. It rarely says why, and a rate limit is the usual reason. */
export function endingOfRetries(notice: string): Ending {
  const status = statusIn(notice);
  const ending = providerError(notice, status);
  const explained = ending.status === 'unavailable' && (status !== undefined || !isUnexplained(ending));
  return explained ? ending : unavailable('limit', notice);
}

function statusIn(text: string): number | undefined {
  const digits = STATUS.exec(text)?.[1];
  return digits === undefined ? undefined : Number(digits);
}
