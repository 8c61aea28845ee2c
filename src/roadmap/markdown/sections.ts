import { priorityOf } from './headline.ts';
import { ancestorsOf, type Node } from './syntax/outline.ts';
import { plain } from './syntax/wording.ts';

const NOT_WORK =
  /^(?:(?:\p{L}+ ){0,2}(?:(?:success|acceptance|exit|completion) (?:criteria|metrics)|definition of done)(?: for .*| checklist)?|acceptance|done when|format validation|(?:status )?legend|(?:task|example|sample) (?:format|template|task))$/u;
/** Names for a list of conditions, in a plan that has other tasks. Alone in a file, such a list may be the work. */
const CONDITIONS =
  /^(?:.*(?:\bcriteri|\bcrit[eè]r|kriterien|критери|验收(?:标准|条件|清单)|^验收|完了条件|완료 (?:조건|기준)|受け入れ).*|(?:\p{L}+ ){0,2}(?:verification|validation|testing|test|review|quality|qa|completion|merge|flight|implementation|done|final) (?:checklist|gates?)|(?:(?:final|manual|automated|overall|self|phase) )(?:verification|validation|checks?|review|testing|qa)|verification|verify|checkpoint|post completion|before .*)$/u;
export const CALLED_WORK: RegExp = /\b(?:tasks?|to.?dos?|steps)\b/i;
const LATER =
  'op[tc]ion[an]?e?l|可选|deferred|postponed|future|later|someday(?: maybe)?|icebox|parking lot|nice to haves?|stretch|wish ?list|out of scope|non goals?|not planned|won ?t (?:do|fix)|declined|rejected|cancell?ed|dropped';
const LATER_TITLE = new RegExp(
  `^(?:${LATER})(?: (?:${LATER}|work|tasks?|items?|ideas?|goals?|features?|enhancements?|improvements?|considerations?|extras?|roadmap|plans?))*(?: (?:for|to|until) (?:now|later|the mvp|mvp|v ?\\d.*))?$`,
);
const LATER_LABEL = new RegExp(`^\\W*(?:${LATER})(?: ?[:：]| [–—-] )`, 'i');
const LATER_NOTE = new RegExp(
  `[([](?:${LATER.replaceAll(' ', '[ -]')}) ?(?:[)\\],:–—-]|(?<=deferred |postponed )(?:to|until) )`,
  'i',
);

/** What a heading or a plain bullet says about the boxes under it. */
export interface Section {
  /** They describe the result or the file, and are no tasks. */
  notWork: boolean;
  later: boolean;
  finished: boolean;
  /** Its own title says so, as in "Phase 1 ✅". */
  saysDone: boolean;
  conditions: boolean;
  priority?: number;
}

function sectionOf(title: string): Section {
  const text = plain(title.slice(0, 300));
  const name = text
    .normalize('NFC')
    .toLowerCase()
    .replace(/\([^()]*\)/g, '')
    .replace(/[^\p{L}\d]+/gu, ' ')
    .trim()
    .replace(/^(?:[pf]h?ase )?(?:\d+ )+/, '');
  const priority = /^\W*(P\d)\b|[([](P\d)[)\]]|\bpriority:? (\w+)|\b(\w+)[ -]priority\b/i
    .exec(text)
    ?.slice(1)
    .find(Boolean);
  return {
    notWork: NOT_WORK.test(name),
    // Spec Kit's template leaves that note on tests, which it lists only when they were asked for.
    later: LATER_TITLE.test(name) || LATER_LABEL.test(text) || (LATER_NOTE.test(text) && !/only if tests/i.test(text)),
    finished: /^(?:done|completed|finished|shipped)$/.test(name),
    saysDone:
      /✅|[([（](?:done|completed?|shipped|已完成|完了)(?:[)\]）]| ?[-–—,:] | \d{4}-)/i.test(text) ||
      /(?:\bCOMPLETED?|\bDONE|[-–—] (?:Completed?|Done))\W*$/.test(text.replace(/\d+% \w+|NOT \w+/, '')),
    conditions: CONDITIONS.test(name) && !/^\W*(?:phase|step|task)/i.test(text),
    priority: priority === undefined ? undefined : priorityOf(priority),
  };
}

/** Whether a box stands in a list of criteria or samples. */
export function isCriterion(node: Node): boolean {
  if (node.label !== undefined && sectionOf(node.label).notWork) return true;
  const ancestors = ancestorsOf(node);
  const at = ancestors.findIndex(({ kind }) => kind === 'heading');
  const heading = ancestors[at]?.title ?? '';
  // Numbered like the rest, the boxes of "Phase 7: Meet the success criteria" are work.
  const isStage = /^\W*(?:phase )?\d/i.test(heading) && /^\W*(?:T\d|\d+\.\d)/.test(node.title);
  if (isStage && at === 0) return false;
  // Criteria may be sorted under headings of their own. The file's title says nothing about its sections.
  const isSorted = (ancestors[at + 1]?.level ?? 0) > 1 && !/\d/.test(heading) && !CALLED_WORK.test(heading);
  const nearest = at < 0 ? ancestors : ancestors.slice(0, at + (isSorted ? 2 : 1));
  return nearest.some((above) => sectionAt(above).notWork);
}

/** Whether a box's list, or its section, is called a list of conditions. They may be sorted under headings there. */
export function namesConditions(node: Node): boolean {
  const [heading, outer] = ancestorsOf(node).filter(({ kind, level }) => kind === 'heading' && level > 1);
  const isSorted = outer !== undefined && /criteri/i.test(outer.title) && !CALLED_WORK.test(heading?.title ?? '');
  const label = node.label !== undefined && /[:：*]$/.test(node.label) ? node.label : undefined;
  return (
    (heading !== undefined && sectionAt(heading).conditions) ||
    (isSorted && sectionAt(outer).conditions) ||
    (label !== undefined && sectionOf(label).conditions)
  );
}

const sections = new WeakMap<Node, Section>();

/** A heading is asked once for each of its tasks. */
export function sectionAt(node: Node): Section {
  const section = sections.get(node) ?? sectionOf(node.title);
  sections.set(node, section);
  return section;
}
