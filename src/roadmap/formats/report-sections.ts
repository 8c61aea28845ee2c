import { oneLine } from '../../model/text/text.ts';
import { indentOf, isItem, type Node, type Outline } from '../markdown/syntax/outline.ts';
import { plain, wordsOf } from '../markdown/syntax/wording.ts';

/** A package that section 2 lists. */
export interface Listing {
  mention: string;
  line: number;
  /** Why it is not to be dispatched, if the report says so. */
  held?: string;
}

type Mentions = (text: string) => string[];

const HELD_TIER =
  /\b(?:supervised|not (?:this|in|now|yet)|below|deferred|paused|blocked|on hold|parked|research[ -]only|do not)\b/i;
/** A tier that looks back or aside. A package may be named there and still be listed further on. */
const ASIDE_TIER = /\b(?:completed?|shipped|merged|landed|done|flakes?|decisions?)\b/i;

export function numberedSection({ nodes }: Outline, number: 2 | 3): Node | undefined {
  const start = new RegExp(String.raw`^\W{0,6}(?:section )?${number}[.):]? `, 'i');
  return nodes.find(({ kind, title }) => kind === 'heading' && start.test(title));
}

/** The packages that head a bullet or a row, or follow a tier's label. One named in passing is not listed. */
export function listingsOf(outline: Outline, section: Node, mentions: Mentions): Listing[] {
  let tier = '';
  const above: { indent: number; held?: string }[] = [];
  return paragraphsOf(outline, section).flatMap(({ line, text }) => {
    const first = outline.lines[line] ?? '';
    const isEntry = isItem(first) || first.trimStart().startsWith('|');
    const label = isEntry
      ? undefined
      : first.startsWith('#')
        ? text
        : /^\*\*(.{1,300}?)\*\*|^([^.:]{1,60}:)/.exec(text)?.[0];
    const bare = withoutAsides(plain(text));
    // A verb may come first, as in "Finish **pkg18**".
    const afterVerb = isEntry ? /^\p{L}+ \*\*([^*]+)\*\*/u.exec(text)?.[1] : undefined;
    const lead = mentions(leadOf(bare, mentions) || leadOf(afterVerb ?? '', mentions));
    if (label !== undefined && lead.length === 0) tier = plain(label);
    while ((above.at(-1)?.indent ?? -1) >= (isEntry ? indentOf(first) : 0)) above.pop();
    if (ASIDE_TIER.test(withoutAsides(tier).replace(/\b(?:after|once|when)\b.*/i, ''))) return [];

    const held =
      above.at(-1)?.held ??
      (HELD_TIER.test(tier) ? `the report lists it under "${oneLine(tier, 80)}"` : undefined) ??
      (/^\W{0,4}~~/.test(text) ? 'the report strikes it out' : undefined) ??
      (/\bSUPERVISED\b|\b[Dd]o (?:not|NOT) dispatch\b/.test(text)
        ? 'the report says not to run it unattended'
        : undefined);
    const isLabel = isEntry && lead.length === 0 && HELD_TIER.test(/^[^:]{0,80}:/.exec(bare)?.[0] ?? '');
    if (isEntry)
      above.push({
        indent: indentOf(first),
        held: isLabel ? `the report lists it under "${oneLine(bare, 80)}"` : held,
      });
    const inTier =
      lead.length === 0 && label !== undefined ? bare.slice(withoutAsides(plain(label)).length).split(/[,;]/) : [];
    const listed = [...lead, ...inTier.flatMap((piece) => mentions(leadOf(piece, mentions)))];
    return listed.map((mention) => ({ mention, line: line + 1, held }));
  });
}

/** The fenced block under each heading of section 3, by the package that the heading is about. */
export function promptsOf(
  outline: Outline,
  mentions: Mentions,
): Map<string, { text: string; line: number; end: number }> {
  const prompts = new Map<string, { text: string; line: number; end: number }>();
  for (const heading of numberedSection(outline, 3)?.children ?? []) {
    const [mention] =
      heading.kind === 'heading'
        ? mentions(withoutAsides(heading.title).replace(/\b(?:depends|after|gated)\b.*/i, ''))
        : [];
    const body = outline.lines.slice(heading.line, heading.end);
    const start = body.findIndex((line) => /^ {0,3}(?:```|~~~)/.test(line));
    if (mention === undefined || start < 0 || prompts.has(mention)) continue;
    const fence = /`+|~+/.exec(body[start] ?? '')?.[0] ?? '';
    const end = body.findIndex(
      (line, at) => at > start && line.trim().startsWith(fence) && /^[`~]+$/.test(line.trim()),
    );
    if (end > 0)
      prompts.set(mention, {
        text: body.slice(start + 1, end).join('\n'),
        line: heading.line,
        end: heading.line + end + 1,
      });
  }
  return prompts;
}

function paragraphsOf({ lines, samples }: Outline, section: Node): { line: number; text: string }[] {
  const paragraphs: { line: number; text: string }[] = [];
  let open: { line: number; text: string } | undefined;
  for (let line = section.line + 1; line < section.end; line++) {
    const text = samples.has(line) ? '' : (lines[line] ?? '');
    if (text.trim() === '') open = undefined;
    else if (open && !isItem(text) && !/^\s*[|#]|^\*\*[^*]{1,300}(?::\*\*|\*\*:)/.test(text))
      open.text += ` ${text.trim()}`;
    else paragraphs.push((open = { line, text: wordsOf(text) }));
    if (text.startsWith('#')) open = undefined;
  }
  return paragraphs;
}

/** The ids that a text starts with, as in "pkg87a / pkg87b Cryptomatte". */
function leadOf(text: string, mentions: Mentions): string {
  const words = text
    .slice(0, 1000)
    .split(/[\s/|,+&∥→~`[\]]+/)
    .filter((word) => !/^(?:and|then|\d+\.?|P\d|\W*)$/.test(word));
  const end = words.findIndex((word) => mentions(word).length === 0);
  return words.slice(0, end < 0 ? undefined : end).join(' ');
}

function withoutAsides(text: string): string {
  return text.replace(/\([^()]*\)/g, '').replace(/\([^()]*\)/g, '');
}
