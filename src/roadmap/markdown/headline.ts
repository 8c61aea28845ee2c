import { ID, isIdList, referencesOf } from './references.ts';
import { plain } from './syntax/wording.ts';

/** What a task's first line says. */
export interface Headline {
  id?: string;
  /** Only a space follows the id, so it may be a word such as S3 or OAuth2. */
  isBare: boolean;
  title: string;
  /** The title, if the id turns out to be its first word. */
  whole: string;
  needs: string[];
  blocks: string[];
  priority?: number;
  tags: Set<Tag>;
}

export const SKIPPING_TAGS = ['optional', 'deferred', 'struck out'] as const;
type Tag = 'hardware' | 'docs' | 'parallel' | (typeof SKIPPING_TAGS)[number];

const LEADING_ID = new RegExp(
  String.raw`^(?:(task|step|story|iteration|brief|id:) ?#?(?=\d|\S{1,17}\d))?([\[\x60(#]?)(${ID}(?:-\p{L}{1,8}-?\d{1,4}(?=\s*[:：—–·|\]]))?)([\]\x60)]?)(\s*[:：]|[.)](?=\s|$)|\s*[—–·|]|\s+-{1,2}(?=\s)|(?=\s|$))\s*`,
  'iu',
);
/** Dates, and topics that people put before a colon. */
const NO_ID = /^(?:\d{4}-\d\d-\d\d|i18n|l10n|a11y|e2e|k8s|o11y|oauth2|ipv[46]|utf-?8)$/i;
const NEEDS = 'after|deps?|depends(?:[ _-]on)?|dependenc(?:y|ies)|blocked[ _-]by|requires|needs';
const BRACKETED = new RegExp(String.raw`^ ?(${NEEDS}|blocks)( ?[:：]| )(.*)$`, 'i');
const TOKEN =
  /`?\b(depends(?:[_-]on)?|deps|blocked[_-]by|blocks):(?: ?\[([^[\]]*)\]|([^\s`[]+(?:(?<=,) [^\s`]+)*))`?/gi;
const TRAILING = /(?:^|[ ·|—–])[*_]?(?:deps?|depends(?: on)?|blocked by)[*_]? ?:[*_]?([^·|]*)/i;
/** With no colon, only a dash or a comma tells it from a sentence about code that depends on S3. */
const AFTERTHOUGHT = /(?: [-—–]|[,.;]) (?:depends on|blocked by) ([^()[\]]{1,400}?)\.?$/i;
/** In a sentence or a list, such a word is the name of a state in the product. */
const PUT_OFF = /(?<!\p{Lu}[,/] ?)\b(?:DEFERRED|WONTFIX|(?<!\p{Ll},? )CANCELL?ED)\b(?! ?[\p{Ll}_]|[,/] ?\p{Lu}{2})/u;
const WHY_STRUCK = /~~ (?:no longer|not needed|superseded|replaced|obsolete|dropped|moved to|won'?t)\b/i;
const OPTIONAL = /^optional:|[(（](?:opcional|optionnel|опционально|可[选選]|任意)[)）]$/i;
const PRIORITIES = [/^(?:critical|urgent|highest|blocker)$/, /^high$/, /^(?:medium|med|normal)$/, /^low$/, /^lowest$/];

export function headlineOf(line: string): Headline {
  const found: Headline = { isBare: false, title: '', whole: '', needs: [], blocks: [], tags: new Set() };
  const refer = (label: string, list: string): string => {
    const references = referencesOf(list);
    if (/^blocks$/i.test(label)) found.blocks = found.blocks.concat(references);
    else for (const reference of references) found.needs.push(reference);
    return '';
  };
  // A tag inside a code span is being talked about, unless it is one that tools write that way.
  const spans: string[] = [];
  const masked = line
    .replace(/\s+/g, ' ')
    .replace(/`[^`]*`/g, (span) =>
      /^`(?:depends|deps|blocked.by)\S{0,3}:/i.test(span) ? span : `\0${spans.push(span) - 1}\0`,
    );
  // oxlint-disable-next-line no-control-regex -- a file with NUL in it is refused, so it cannot clash with the text
  const unmask = (text: string): string => text.replace(/\0(\d+)\0/g, (_, index: string) => spans[Number(index)] ?? '');

  const rest = plain(masked)
    .replace(
      /\(([^()]*)\)|\[([^[\]]*)\](?!\()/g,
      (whole, round: string | undefined, square: string | undefined, at: number, text: string) => {
        const inside = withoutKinds(round ?? square ?? '', found);
        // In "Add an (optional) timeout" it describes the timeout.
        const around = `${text.slice(Math.max(0, at - 2), at)}|${text.slice(at + whole.length, at + whole.length + 2)}`;
        if (/^optional$/i.test(inside) && /^\p{L} \| \p{Ll}$/u.test(around)) return whole;
        const [, label = '', separator = '', list = ''] = BRACKETED.exec(inside) ?? [];
        const isList = separator.trim() !== '' || isIdList(list) || (/ (?:on|by)$/i.test(label) && /\d/.test(list));
        if (label && isList) return refer(label, unmask(list));
        return readTags(inside, found) ? '' : whole;
      },
    )
    .replace(TOKEN, (_, label: string, list?: string, word?: string) => refer(label, list ?? word ?? ''))
    .replace(TRAILING, (whole, list: string, at: number, text: string) => {
      // "Update deps: bump lodash" is a sentence.
      const isProse = /^\p{L} deps?:/u.test(text.slice(at - 1, at + 6)) && !referencesOf(list).every(isIdList);
      return isProse ? whole : refer('deps', unmask(list));
    })
    .replace(AFTERTHOUGHT, (whole, list: string) => (isIdList(list) ? refer('deps', list) : whole))
    .replace(/[·|] ?(P\d) ?(?=[·|]|$)|\bpriority:(\w+)/gi, (whole, short?: string, word?: string) =>
      readTags(`priority: ${short ?? word}`, found) ? '' : whole,
    );
  if (/^(?:\S{1,20} )?~~.+~~/.test(rest) && (WHY_STRUCK.test(rest) || !/~~ [\p{L}\d][^~]*$/u.test(rest)))
    found.tags.add('struck out');
  if (PUT_OFF.test(rest)) found.tags.add('deferred');
  if (OPTIONAL.test(rest)) found.tags.add('optional');
  found.whole = tidy(unmask(rest.replaceAll('~~', '')));
  found.title = found.whole;
  readId(line, found);
  return found;
}

/** P0 or "critical" is 0, and so on down. */
export function priorityOf(written: string): number | undefined {
  const word = /[\p{L}\d]+/u.exec(written.toLowerCase())?.[0] ?? '';
  if (/^p?\d{1,6}$/.test(word)) return Number(word.replace('p', ''));
  const rank = PRIORITIES.findIndex((pattern) => pattern.test(word));
  return rank < 0 ? undefined : rank;
}

/** Takes the other tags out of a bracket such as "(hardware; after: T1)". */
function withoutKinds(inside: string, found: Headline): string {
  if (!/\b(?:after|deps?|depends on):/i.test(inside)) return inside;
  const pieces = inside.split(/[,;]/);
  return pieces.filter((piece) => !(/^ ?(?:hardware|docs) ?$/i.test(piece) && readTags(piece, found))).join(',');
}

/** Whether the bracket held only tags, and can leave the title. */
function readTags(inside: string, found: Headline): boolean {
  const text = inside.trim().toLowerCase();
  if (/^(?:optional|stretch(?: goal)?|nice[ -]to[ -]have)(?:$| ?[-–—:,])/.test(text)) found.tags.add('optional');
  if (/^(?:deferred|postponed|cancell?ed|declined|skipped|won'?t (?:do|fix))(?:$| ?[-–—:,]| (?:to|until) )/.test(text))
    found.tags.add('deferred');
  if (/^(?:future|later|someday|out of scope)$/.test(text)) found.tags.add('deferred');
  const words = text.split(/[,;]|\band\b/).map((word) => word.trim());
  if (!words.every((word) => /^(?:hardware|docs|p\d?|parallel|priority: ?\w+|\w+ priority)$/.test(word))) return false;
  for (const word of words) {
    if (word === 'hardware' || word === 'docs') found.tags.add(word);
    else if (word === 'p' || word === 'parallel') found.tags.add('parallel');
    else found.priority = priorityOf(word.replace('priority:', '')) ?? found.priority;
  }
  return true;
}

function readId(line: string, found: Headline): void {
  const [whole, word, opening, id, closing, separator] = LEADING_ID.exec(found.whole) ?? [];
  if (whole === undefined || id === undefined || NO_ID.test(id)) return;
  const isSetOff =
    word !== undefined || Boolean(separator) || line.startsWith(`**${id}**`) || /[[#]/.test(opening ?? '');
  // "404 page" and "3D view" start with a number, and so does "1.2 Add the parser".
  if (!isSetOff && /^\d+[a-z]?$/i.test(id) && !closing) return;
  found.id = id;
  found.isBare = !isSetOff && !/^\d/.test(id);
  found.title = tidy(found.whole.slice(whole.length)) || found.whole;
}

function tidy(title: string): string {
  return title
    .replace(/ +/g, ' ')
    .replace(/(?: ?[·|—–,-]){1,4} ?$/, '')
    .trim();
}
