import { posix } from 'node:path';
import { oneLine } from '../../model/text/text.ts';
import { valuesOf } from '../markdown/fields.ts';
import { headlineOf } from '../markdown/headline.ts';
import { pageOf, sectionsOf, statusEdit } from '../markdown/page.ts';
import type { Outline } from '../markdown/syntax/outline.ts';
import { plain } from '../markdown/syntax/wording.ts';
import { parsedTask, type ParsedTask } from '../parsed-task.ts';
import { standingOf, type Standing } from '../status.ts';

const HARDWARE =
  /\b(?:hardware|hw|rtx|gpu)[ -](?:acceptance|gated?|verif\w+)\b|\(hardware\)|\bon (?:real |the )?(?:hardware|rtx)\b/i;
const NO_HARDWARE = /\b(?:no|not|without) (?:[\w-]+ ){0,2}(?:hardware|hw|rtx|gpu)\b|\bgate\W{1,4}(?:none|n\/a|not )/i;
const HELD =
  /\bresearch[ -](?:only|spec)\b|\bsupervised\b|\b(?:not|non)[ -](?:yet )?(?:ready|dispatchable)\b|\bdo not dispatch\b/i;
const SOFT = /\b(?:recommended|optional(?:ly)?|soft|nice to have|not (?:a )?(?:hard|required|block))/i;
const RANGE = /\b([a-z]{1,20})(\d{1,6})(?:–|\.\.| through )\1?(\d{1,6})\b/gi;
const LONGEST_RANGE = 100;
const ASIDE =
  /\b(?:independent (?:of|from)|cross.?links?|related|see also|builds on|blocks|unblocks|parallel(?:.safe)? (?:with|to)|does not depend)\b.*/i;

/** One package's spec. `mentions` finds the package ids in a piece of prose. */
export function specOf(outline: Outline, id: string, mentions: (text: string) => string[]): ParsedTask {
  const { heading, header, parts } = pageOf(outline);
  const headline = headlineOf(heading || id);
  const status = header.find(({ name }) => name === 'status');
  const written = plain(status?.values.join(' ') ?? '');
  const track = valuesOf(header, 'track').join(' ');
  const { needs, doubt } = prerequisitesOf(valuesOf(header, 'needs').join(', '), mentions);
  const standing = standingOfSpec(outline.file, written, track);
  const gates = [
    track,
    ...parts.acceptance,
    ...header.map(({ line }) => outline.lines[line] ?? '').filter((line) => /^\W*(?:hardware|hw)\b/i.test(line)),
  ];
  return parsedTask({
    ...parts,
    id,
    title: headline.title,
    line: (status?.line ?? 0) + 1,
    hardware:
      headline.tags.has('hardware') ||
      sectionsOf(outline, HARDWARE).length > 0 ||
      gates.some((line) => HARDWARE.test(line) && !NO_HARDWARE.test(line)),
    docs: headline.tags.has('docs') || /\bdocs?[ -]only\b/i.test(track),
    needs,
    boxStates: `${written},${parts.boxStates}`,
    marks: status ? [statusEdit(outline, status)] : [],
    ...standing,
    problem: standing.problem ?? doubt,
  });
}

function standingOfSpec(file: string, status: string, track: string): Standing {
  const skipped = (skipReason: string): Standing => ({ status: 'skipped', skipReason });
  // What follows the number of a merged pull request is its story, in which "but" is no doubt.
  const isMerged = /^done \(PR #\d/i.test(status) && !/\b(?:not (?:yet )?merged|in review)\b/i.test(status);
  const standing = standingOf(isMerged ? status.replace(/\([^()]*\)/, '') : status);
  if (standing.status === 'done') return standing;
  if (/-draft$/i.test(posix.parse(file).name)) return skipped('its spec is a draft');
  if (HELD.test(status) || /^\W*blocked\b/i.test(status)) return skipped(`its status is "${oneLine(status, 120)}"`);
  if (HELD.test(track) || /^\W*(?:\w\W+)?(?:research|manual|human|owner)(?:[ -]only)?\W*$/i.test(track))
    return skipped(`its track is "${oneLine(track, 120)}"`);
  if (status === '') return { status: 'open', problem: 'Its spec has no status. Add the line **Status:** open.' };
  if (/^\W*in.progress/i.test(status))
    return { status: 'open', problem: 'Its status says that someone is working on it. Set it to open or done.' };
  return /^[^.(]{0,60}\bready to implement\b/i.test(status) && standing.problem ? { status: 'open' } : standing;
}

/** `Depends on` is prose, in which many ids are named only to say that they are no prerequisites. */
function prerequisitesOf(written: string, mentions: (text: string) => string[]): { needs: string[]; doubt?: string } {
  let text = plain(written).replace(/\[([^[\]]*)\]\([^()]*\)/g, '$1');
  // An aside in brackets counts only for saying that the id before it is soft, or that a pull request is in.
  for (let depth = 0; depth < 3; depth++)
    text = text.replace(/\([^()]*\)/g, (aside) =>
      SOFT.test(aside) ? ' recommended ' : /^\((?:merged|done|landed)/i.test(aside) ? ' ✓ ' : ' ',
    );
  text = text.replace(/\b(required|hard) and /gi, '$1, ').replace(RANGE, spelledOut);
  const sentences = text.split(/\.(?: |$)|;/).map((sentence) => sentence.replace(ASIDE, ''));
  const [first = ''] = sentences;
  if (/^\W*(?:none|nothing|n\/a|no )/i.test(first)) return { needs: [] };
  const pieces = sentences.flatMap((sentence) => (SOFT.exec(sentence.trim())?.index === 0 ? [] : sentence.split(',')));
  const hard = pieces.filter((piece) => !SOFT.test(piece));
  const needs = hard.flatMap(mentions);
  const unknown = hard.find(
    (piece) =>
      !piece.includes('✓') && mentions(piece).length === 0 && (needs.length === 0 ? /\p{L}/u : /#\d/).test(piece),
  );
  const doubt =
    unknown && `It depends on "${oneLine(unknown, 80)}", which is no package. Once that is so, add (done) after it.`;
  return { needs, doubt };
}

function spelledOut(range: string, prefix: string, from: string, to: string): string {
  const length = Number(to) - Number(from) + 1;
  if (length < 2 || length > LONGEST_RANGE) return range;
  return Array.from({ length }, (_, step) => `${prefix}${Number(from) + step}`).join(' ');
}
