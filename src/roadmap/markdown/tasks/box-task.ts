import { oneLine } from '../../../model/text/text.ts';
import type { TextEdit } from '../../../os/decode.ts';
import { keyOf, slugOf } from '../../names.ts';
import { DEFAULT_PRIORITY, parsedTask, type ParsedTask } from '../../parsed-task.ts';
import { standingOf, type Standing } from '../../status.ts';
import { hasTag, pathsOf, proofsOf, wordingAt } from '../details.ts';
import { fieldsOf, valuesOf, type Field } from '../fields.ts';
import { headlineOf, priorityOf, SKIPPING_TAGS, type Headline } from '../headline.ts';
import { countedNameOf, groupNameOf, referencesOf } from '../references.ts';
import { sectionAt } from '../sections.ts';
import { ancestorsOf, descendantsOf, isItem, type Node, type Outline } from '../syntax/outline.ts';
import { plain } from '../syntax/wording.ts';

/** A box or a heading that is a task. It holds the lines up to `node.end`, and the boxes there are its steps. */
export interface Unit {
  node: Node;
  headline: Headline;
  /** A section elsewhere in the file that spells it out. */
  details?: Node;
  /** The number of its phase, where tasks count from 1 in each and name each other so. */
  within?: string;
  /** It is an item of a numbered list of tasks. */
  isNumbered?: boolean;
}

/** A line that stops in the middle of a list, or just before one. */
const OPEN_ENDED = /(?:,|\band|\b(?:after|deps|depends on):)$/i;

/** In a title: a sentence of its own, or a bracket. In "(blocked users)" the word only describes. */
const BLOCKED =
  /(?:^|[.;] )Blocked: (.+)|[([]blocked(?: ?[:：,—–]| -|(?= (?:by|on|until) )) ?([^)\]]+)|[([](blocked)[)\]]/i;

const BY_HAND =
  /\buser manual verification\b|^(?:task: )?(?:perform |do |final )?manual(?:ly (?:verify|test|check)\b| (?:verification|testing|test|check|qa|review)(?::|$| (?:with|of|on|in) ))|[([](?:manual|human)[)\]]/i;

/** A box's first line, with the lines that it wraps onto. */
export function unitOf(outline: Outline, node: Node): Unit {
  let title = node.title;
  let previous = title;
  const end = node.kind === 'item' ? (node.children[0]?.line ?? node.end) : 0;
  for (let line = node.line + 1; line < end; line++) {
    const text = outline.lines[line]?.trim() ?? '';
    // Only what is plainly the rest of a sentence: anything else may be a note that was added later.
    const isRest =
      /^(?:\p{Ll}(?![\p{L} ]{0,30}:)|[([](?:after|dep|blocked|hardware|docs))/u.test(text) ||
      (/^[\p{L}\d]/u.test(text) &&
        !/^[\p{L} ]{1,30}:/u.test(text) &&
        (OPEN_ENDED.test(previous) || /\(after:/i.test(text)));
    if (!isRest || isItem(text)) break;
    title += ` ${text}`;
    previous = text;
  }
  return { node, headline: headlineOf(title) };
}

export function boxTask(outline: Outline, unit: Unit): ParsedTask {
  const { node, headline, details } = unit;
  const parts = (details ? [node, details] : [node]).map((part) => {
    const fields = fieldsOf(outline, part.line + 1, part.end);
    const text = outline.lines.slice(part.line, part.end).join('\n');
    return { fields, text, wording: wordingAt(outline, part.line, part.end, fields) };
  });
  const fields = parts.flatMap((part) => part.fields);
  const steps = descendantsOf(node).filter((step) => step.box && step.line < node.end);
  const stepLines = steps.map((step) => headlineOf(step.title));
  const stepIds = stepLines.flatMap((step) =>
    (step.id && !step.isBare) || step.id?.startsWith(`${headline.id}.`) ? (step.id ?? []) : [],
  );
  const ownIds = new Set(stepIds.map(keyOf));
  const above = ancestorsOf(node);
  const context = above
    .map(({ title }) => oneLine(plain(title.slice(0, 400)), 200))
    .reverse()
    .join(' > ');
  const id = /^[`*]*([^\s`*]{1,80})[`*]*$/.exec(valuesOf(fields, 'id')[0] ?? '')?.[1] ?? headline.id;
  const splitFrom = /^[`*]*([^\s`*]{1,80}?)[`*.]*$/.exec(valuesOf(fields, 'split')[0] ?? '')?.[1];
  const priorities = [
    headline.priority,
    priorityOf(valuesOf(fields, 'priority')[0] ?? ''),
    ...above.map((it) => sectionAt(it).priority),
  ];

  return parsedTask({
    id: id ?? slugOf(headline.title),
    context: id === undefined ? context : undefined,
    title: headline.title,
    file: outline.file,
    line: node.line + 1,
    text: [...(context ? [`Under: ${context}`] : []), ...parts.map((part) => part.text)].join('\n\n'),
    wording: parts.flatMap((part) => part.wording),
    priority: priorities.find((priority) => priority !== undefined) ?? DEFAULT_PRIORITY,
    acceptance: valuesOf(fields, 'acceptance'),
    proofs: proofsOf(fields),
    files: pathsOf(valuesOf(fields, 'files')),
    hardware: headline.tags.has('hardware') || hasTag(fields, 'hardware'),
    docs: headline.tags.has('docs') || hasTag(fields, 'docs'),
    splitFrom,
    aliases: [
      ...(splitFrom === undefined ? [] : [splitFrom]),
      // A step's bare number counts within its task alone.
      ...stepIds.filter((step) => !/^\d+$/.test(step)),
      ...[node, ...above].flatMap(({ title }) => groupNameOf(title) ?? []),
      ...above.flatMap(groupIdOf),
    ],
    needs: [
      ...headline.needs,
      ...valuesOf(fields, 'needs').flatMap(referencesOf),
      ...stepLines.flatMap((step) => step.needs).filter((need) => !ownIds.has(keyOf(need))),
    ].map((need) => (unit.within !== undefined && /^\d+$/.test(need) ? `${unit.within}.${need}` : need)),
    statesNeeds: fields.some(({ name }) => name === 'needs'),
    parallel: headline.tags.has('parallel'),
    blocks: [...headline.blocks, ...valuesOf(fields, 'blocks').flatMap(referencesOf)],
    boxStates: [node, ...steps].map((step) => step.box?.mark ?? '').join(),
    marks: marksOf(outline, node, steps),
    ...standingAt(unit, steps, fields),
  });
}

const groupIds = new WeakMap<Node, string[]>();

/** A heading with an id of its own, such as "API-02: Chart" or "Feature 2", stands for the tasks under it. */
function groupIdOf(node: Node): string[] {
  const known = groupIds.get(node);
  if (known) return known;
  const { id = '', isBare } = headlineOf(node.title.slice(0, 400));
  const name = !isBare && /^\D/.test(id) ? id : countedNameOf(node.title);
  const ids = node.kind === 'heading' && name !== undefined ? [name] : [];
  groupIds.set(node, ids);
  return ids;
}

function marksOf(outline: Outline, node: Node, steps: Node[]): TextEdit[] {
  if (node.box) return [node.box.markEdit];
  if (steps.length > 0)
    return steps.flatMap(({ box }) => (box && box.mark !== 'x' && box.mark !== '-' ? box.markEdit : []));
  // A heading with no box at all gets one.
  const start = (outline.offsets[node.line] ?? 0) + (outline.lines[node.line]?.indexOf(node.title) ?? 0);
  return [{ start, end: start, text: '[x] ' }];
}

function standingAt({ node, headline }: Unit, steps: Node[], fields: Field[]): Standing {
  const { box } = node;
  const hasBoxes = box !== undefined || steps.length > 0;
  const marks = steps.map((step) => step.box?.mark);
  if (box ? box.mark === 'x' : marks.includes('x') && marks.every((mark) => mark === 'x' || mark === '-'))
    return { status: 'done' };
  const saysDone = [node, ...(hasBoxes ? [] : ancestorsOf(node).filter(({ level }) => level > 1))].some(
    (it) => it.kind === 'heading' && sectionAt(it).saysDone,
  );
  const statuses = fields.flatMap(({ name, values }) => (name === 'status' ? standingOf(values[0] ?? '') : []));
  // Its parts may each have a status.
  const unfinished = statuses.find(({ status, problem }) => status === 'open' && !problem);
  const written = saysDone ? standingOf('done') : (unfinished ?? statuses[0] ?? standingOf(''));
  if (written.status === 'done' && !hasBoxes) return written;

  const tag = SKIPPING_TAGS.find((name) => headline.tags.has(name));
  const above = ancestorsOf(node);
  const later = above.find((section) => sectionAt(section).later);
  if (box?.optional || tag) return { status: 'skipped', skipReason: `it is ${tag ?? 'optional'}` };
  const list =
    node.kind === 'item' && node.parent?.kind === 'heading' && node.parent.level > 1 ? node.parent.title : '';
  if (BY_HAND.test(headline.whole) || BY_HAND.test(plain(list.slice(0, 400))))
    return { status: 'skipped', skipReason: 'it is a check for a person to make' };
  if (box?.mark === '-') return { status: 'skipped', skipReason: 'it is marked [-], declined' };
  if (later) return { status: 'skipped', skipReason: `it is under "${oneLine(later.title.slice(0, 400), 80)}"` };

  const inLine = BLOCKED.exec(headline.whole)?.slice(1).filter(Boolean) ?? [];
  const blocked = [...valuesOf(fields, 'blocked'), ...inLine].find((reason) => referencesOf(reason).length > 0);
  const doubt = (problem: string): Standing => ({ status: 'open', problem });
  if (box?.mark) return doubt(`Its box is [${box.mark}], which is neither open nor done. Make it [ ] or [x].`);
  if (blocked) return doubt(`The roadmap says it is blocked: ${oneLine(blocked, 200)} Remove that line to release it.`);
  if (written.status === 'done' || (node.parent && sectionAt(node.parent).finished))
    return doubt('It is listed as done, but a box is open. Mark it, or stop listing it as done.');
  return written;
}
