import { oneLine } from '../model/text/text.ts';
import type { ParsedTask } from './parsed-task.ts';

export type Standing = Pick<ParsedTask, 'status' | 'problem' | 'skipReason'>;

const DONE = /^(?:done|completed?|implemented|finished|shipped|merged|closed|resolved|landed)\b/;
const OPEN =
  /^(?:$|(?:open|ready|to ?do|pending|new|planned|not started|approved|drafted|queued|backlog|in progress|doing|wip|active)\b)/;
/** Only as the whole status, since a hedge in these languages would go unnoticed. */
const DONE_ABROAD =
  /^(?:conclu[ií]d[oa]|feit[oa]|complet(?:ad)?[oa]|hech[oa]|terminée?|erledigt|готово|выполнено|已?完成|完了|완료)$/;
const OPEN_ABROAD =
  /^(?:pendi?ente|não iniciad[oa]|a fazer|à faire|offen|не начато|未[开開]始|待[办辦]|未着手|대기|진행 ?중|[进進]行中|en curso|em andamento|en cours|в работе)$/;
const SKIPPED =
  /^(?:deferred|postponed|cancell?ed|obsolete|superseded|won'?t (?:do|fix)|declined|rejected|dropped|abandoned|archived|skipped|draft|paused|on hold|icebox|not (?:yet )?ready)\b/;
/** An empty box, or work that waits or is under way. */
const OPEN_SIGN = /^[☐⬜🔲◻□⚪○⏳⌛📋📝🔜🚧🔄]/u;
const HEDGE =
  /\b(?:pending|partial(?:ly)?|awaiting|except|but|not (?:yet )?(?:merged|verified|done)|unverified|in review)\b/;

/** What a written status means. A word that is not known, or a hedged one, is left to the owner. */
export function standingOf(written: string): Standing {
  const words = written
    .slice(0, 2000)
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_*`-]+/g, ' ')
    .replace(/^[^\p{L}\d]+/u, '')
    .trim();
  const quoted = `"${oneLine(written, 80)}"`;
  const isSymbol = words === '' && written.trim() !== '';
  if (isSymbol ? /^[✅✓✔]/u.test(written.trim()) : DONE.test(words) && !HEDGE.test(words)) return { status: 'done' };
  if (DONE_ABROAD.test(words)) return { status: 'done' };
  if (OPEN_ABROAD.test(words) || (isSymbol && OPEN_SIGN.test(written.trim()))) return { status: 'open' };
  if (SKIPPED.test(words)) return { status: 'skipped', skipReason: `its status is ${quoted}` };
  if (
    !isSymbol &&
    OPEN.test(words) &&
    !/^(?:pending|ready for) (?:review|approval|decision|qa)|\bblocked\b/.test(words)
  )
    return { status: 'open' };
  return { status: 'open', problem: `Its status is ${quoted}, which is neither open nor done. Set it to one of them.` };
}

export function standingOfCell(text: string): Standing {
  if (/^(?:(?:- )?\[[xX]\]|[xX]$|yes$)/i.test(text)) return { status: 'done' };
  return standingOf(text.replace(/^(?:(?:- )?\[ ?\]|[-–—]$|no$)/i, ''));
}
