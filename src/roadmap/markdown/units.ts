import { checkTaskCount } from '../limits.ts';
import { append, keyOf, slugOf } from '../names.ts';
import { unitOf, type Unit } from './box-task.ts';
import { settleIds } from './false-ids.ts';
import { fieldsOf, ownFieldsOf } from './fields.ts';
import { headlineOf } from './headline.ts';
import { countedIn, numberingAt, numberingOf } from './numbering.ts';
import { ancestorsOf, descendantsOf, hasBoxes, type Node, type Outline } from './outline.ts';
import { groupNameOf } from './references.ts';
import { CALLED_WORK, isCriterion, namesConditions, sectionAt } from './sections.ts';

export interface Units {
  units: Unit[];
  /** Boxes that only the plan's shape shows to be conditions. The owner is told of these. */
  doubtful: Node[];
}

/**
 * Which boxes and headings are the tasks. `byBoxes` is the first release's reading, which gives other ids to some
 * plans: it knows fewer headings, and takes every other box for a task.
 */
export function unitsOf(outline: Outline, byBoxes: boolean): Units {
  const headings = new Set(outline.nodes.filter((node) => isTaskHeading(node, byBoxes)));
  const isFree = (node: Node): boolean => !ancestorsOf(node).some((above) => headings.has(above));
  const boxes = outermostBoxes(outline.nodes).filter((node) => isFree(node) && !headings.has(node));
  checkTaskCount(boxes.length, outline.file);

  const listed = boxUnits(outline, boxes, headings);
  const free = [...headings].filter(isFree);
  const { units, doubtful } = byBoxes ? { units: listed, doubtful: [] } : withoutConditions(outline, listed, free);
  const isAlone = units.every(({ node }) => node.kind === 'heading');
  const worked = new Set(free.filter(hasBoxes).map(seriesOf));
  // Among boxes, a heading such as "RFC-12: Background" with none of its own is prose.
  const headed = free.filter(
    (node) => isAlone || hasBoxes(node) || /^\W*task/i.test(node.title) || (!byBoxes && worked.has(seriesOf(node))),
  );
  const hasSteps = headed.some(({ children }) => children.some((it) => it.kind === 'item' && hasBoxes(it)));
  const sections = isAlone && !byBoxes && !hasSteps ? besides(headed, sectionsAsTasks(outline)) : [];
  const found = [
    ...units.filter(({ node }) => !sections.includes(node)),
    ...[...headed, ...sections].map((node) => headingUnit(outline, node)),
  ].sort((a, b) => a.node.line - b.node.line);
  const all = (byBoxes ? undefined : numberedList(outline, found)) ?? found;
  settleIds(all);
  if (!byBoxes) qualifyRestarts(all);
  return { units: all, doubtful };
}

/** The boxes that lie in no other box and in no list of criteria. */
export function outermostBoxes(nodes: readonly Node[]): Node[] {
  return nodes.filter(
    (node) => node.box && node.title && !ancestorsOf(node).some(({ box }) => box) && !isCriterion(node),
  );
}

/** A file may list its tasks or phases at the top and spell each out below. Such a section leaves `headings`. */
function boxUnits(outline: Outline, boxes: Node[], headings: Set<Node>): Unit[] {
  const sections = new Map<string, Node>();
  for (const node of outline.nodes) {
    const name = node.kind === 'heading' && !node.box ? nameOf(node.title) : undefined;
    if (name) sections.set(name, node);
  }
  return boxes.flatMap((node) => {
    const unit = unitOf(outline, node);
    const name = sections.size > 0 ? nameOf(node.title) : undefined;
    const details = sections.get(name ?? '');
    if (!name || !details || details.line < node.line) return [{ ...unit, details: proseUnder(outline, node) }];
    sections.delete(name);
    if (!headings.delete(details) && outermostBoxes(descendantsOf(details)).length > 0) return [];
    return [{ ...unit, details }];
  });
}

/** A numbered box in bold serves as a heading where fields follow it unindented. They reach to the next box or heading. */
function proseUnder({ lines }: Outline, node: Node): Node | undefined {
  const first = lines[node.end + 1] ?? '';
  if (node.kind !== 'item' || !/^\*\*.*\*\*$/.test(node.title) || lines[node.end]?.trim() !== '') return undefined;
  if (!numberingAt(node) || !/^\*\*[^*]+(?::\*\*|\*\*:)/.test(first) || numberingOf(first)) return undefined;
  let end = node.end + 1;
  while (end < (node.parent?.end ?? lines.length) && !/^(?:#{1,6} |[-*+] \[.\] )/.test(lines[end] ?? '')) end++;
  return { ...node, line: node.end, end, children: [] };
}

/** Boxes with no id are conditions where their list is called so, or where the tasks around them have another shape. */
function withoutConditions(outline: Outline, units: Unit[], headings: Node[]): Units {
  const isLoose = ({ node, headline, details }: Unit): boolean =>
    node.kind === 'item' && !details && (headline.id === undefined || headline.isBare) && !numberingAt(node);
  const named = new Set(units.filter((unit) => !unit.headline.id && isLoose(unit) && namesConditions(unit.node)));
  const rest = units.filter((unit) => !named.has(unit));
  const steps = headings.flatMap(descendantsOf).filter(({ box }) => box).length;
  const isLedByHeadings =
    headings.filter((node) => numberingAt(node)?.kind === 'task' || hasBoxes(node)).length > 1 &&
    rest.every(isLoose) &&
    (steps === 0 ? headings.every((node) => numberingAt(node)?.kind === 'task') : steps >= rest.length);
  const numbered = new Set(rest.flatMap((unit) => (isLoose(unit) ? [] : (unit.node.parent ?? []))));
  const isAside = ({ node, headline }: Unit): boolean =>
    !headline.id && /[:：][*_]*$/.test(node.label ?? '') && node.parent !== undefined && numbered.has(node.parent);
  const isRule = ({ node }: Unit): boolean =>
    /\b(?:constraints|principles|guardrails|ground rules)\W*$/i.test(node.parent?.title ?? '');
  const items = rest.filter(({ node }) => node.kind === 'item');
  const hasOthers = !rest.every(isRule);
  const isClosing = headings.length === 0 && items.every(isLoose) && closesPhases(outline, items);
  const doubtful = new Set(
    rest.filter(
      (unit) => isLoose(unit) && (isLedByHeadings || isClosing || isAside(unit) || (isRule(unit) && hasOthers)),
    ),
  );
  if (rest.length + headings.length === 0 && !units.some(({ node }) => (node.parent?.level ?? 1) > 1 || node.label))
    return { units, doubtful: [] };
  return { units: rest.filter((unit) => !doubtful.has(unit)), doubtful: [...doubtful].map(({ node }) => node) };
}

/** Whether the boxes only follow phases that have none. Called tasks, or marked before any phase is, they are the work. */
function closesPhases({ nodes }: Outline, boxes: Unit[]): boolean {
  const phases = [...countedIn(nodes)].filter((node) => node.kind === 'heading' && numberingAt(node)?.kind === 'phase');
  const end = phases.reduce((last, phase) => Math.max(last, phase.end), 0);
  const isBegun = phases.some(({ box }) => box);
  const isAfter = ({ node }: Unit): boolean =>
    node.line >= end &&
    (isBegun || !node.box?.mark) &&
    !ancestorsOf(node).some(({ level, title }) => level > 1 && CALLED_WORK.test(title));
  return phases.length > 1 && boxes.every(isAfter);
}

/** With no boxes and no task headings, the innermost phases are the tasks, or numbered sections that say they are. */
function sectionsAsTasks(outline: Outline): Node[] {
  const counted = [...countedIn(outline.nodes)].filter(({ kind }) => kind === 'heading');
  const withFields = new Set(
    counted
      .filter(({ line, end }) => fieldsOf(outline, line + 1, end).some(({ name }) => TASK_FIELDS.has(name)))
      .map(seriesOf),
  );
  const isWork = (node: Node): boolean =>
    numberingAt(node)?.kind === 'phase' ||
    (withFields.has(seriesOf(node)) && node.parent?.kind === 'heading' && node.level > 2) ||
    /\b(?:tasks|steps|milestones|phases)\W*$/i.test(node.parent?.title ?? '');
  const sections = new Set([
    ...counted.filter((node) => isWork(node) && !sectionAt(node).notWork),
    ...tracked(outline),
  ]);
  return [...sections].filter((node) => !descendantsOf(node).some((below) => sections.has(below)));
}

/**
 * Headings that say when they are done, or give their status or prerequisites: a series with ids of any form, such as
 * F001, where two do, or the headings of a section where most do.
 */
function tracked(outline: Outline): Node[] {
  const headings = outline.nodes.filter(
    (node) => node.kind === 'heading' && node.level > 1 && !sectionAt(node).notWork,
  );
  const stating = new Set(
    headings.filter((node) => ownFieldsOf(outline, node).some(({ name }) => TRACKING_FIELDS.has(name))),
  );
  const series = new Map<Node | string | undefined, Node[]>();
  for (const node of headings) {
    const { id = '', isBare } = headlineOf(node.title.slice(0, 400));
    append(series, !isBare && /^\D/.test(id) ? seriesOf(node) : node.parent, node);
  }
  return [...series].flatMap(([key, members]) => {
    const own = members.filter((node) => stating.has(node));
    if (own.length < 2) return [];
    if (typeof key === 'string') return members;
    // Directly under the title, "Overview" and "Notes" stand among the tasks.
    return own.length * 2 <= members.length ? [] : (key?.level ?? 1) > 1 ? members : own;
  });
}

/** The numbered items under a heading such as "Tasks", where some have no box and the plan has no other tasks. */
function numberedList(outline: Outline, found: Unit[]): Unit[] | undefined {
  const items = outline.nodes.filter(
    ({ kind, line, title, parent }) =>
      kind === 'item' &&
      title !== '' &&
      parent?.kind === 'heading' &&
      /^\s*\d/.test(outline.lines[line] ?? '') &&
      /^\P{L}*(?:\p{L}+ )?(?:tasks|milestones|to.?do)\b/iu.test(parent.title),
  );
  const listed = new Set(items);
  if (items.length < 2 || items.every(({ box }) => box) || found.some(({ node }) => !listed.has(node)))
    return undefined;
  checkTaskCount(items.length, outline.file);
  return items.map((node) => ({ ...unitOf(outline, node), isNumbered: true }));
}

/** Where only some phases are broken down into `tasks`, each of the others is one task. */
function besides(tasks: Node[], sections: Node[]): Node[] {
  if (tasks.length === 0) return sections;
  const holders = new Set(tasks.flatMap(ancestorsOf));
  const placeOf = (node: Node): string => `${node.parent?.line} ${seriesOf(node)}`;
  const places = new Set([...holders].filter((node) => numberingAt(node)?.kind === 'phase').map(placeOf));
  return sections.filter((node) => places.has(placeOf(node)) && !holders.has(node) && node.end > node.line + 1);
}

const TRACKING_FIELDS = new Set(['acceptance', 'status', 'needs']);
const TASK_FIELDS = new Set([...TRACKING_FIELDS, 'proof', 'files']);

function headingUnit(outline: Outline, node: Node): Unit {
  const unit = unitOf(outline, node);
  const numbering = numberingOf(unit.headline.whole);
  if (!numbering || numbering.kind === 'other' || /^\d/.test(unit.headline.id ?? '')) return unit;
  const { kind, word, number, rest } = numbering;
  const id = kind === 'phase' ? slugOf(`${word} ${number}`) : number;
  return { node, headline: { ...unit.headline, id, isBare: false, title: rest || unit.headline.whole } };
}

/** Where each phase counts from 1 again, "Step 2" of "Phase 3" is 3.2. */
function qualifyRestarts(units: Unit[]): void {
  const numbered = units.filter(
    ({ node, headline }) => /^\d+$/.test(headline.id ?? '') && node.parent && numberingAt(node.parent),
  );
  const parents = new Map<string | undefined, Array<Node | undefined>>();
  for (const { node, headline } of numbered) append(parents, headline.id, node.parent);
  if (![...parents.values()].some((places) => new Set(places).size > 1)) return;
  for (const unit of numbered) {
    unit.within = unit.node.parent && numberingAt(unit.node.parent)?.number;
    unit.headline.id = `${unit.within}.${unit.headline.id}`;
  }
}

function seriesOf(node: Node): string {
  return `${node.level} ${numberingAt(node)?.word ?? /^\D*/.exec(node.title)?.[0]}`;
}

function nameOf(title: string): string | undefined {
  const { id = '' } = headlineOf(title);
  const name = groupNameOf(title) ?? (/^\d/.test(id) && !/^\W*(?:task|step|story)/i.test(title) ? '' : id);
  return name ? keyOf(name) : undefined;
}

function isTaskHeading(node: Node, byBoxes: boolean): boolean {
  if (node.kind !== 'heading' || (byBoxes && node.box)) return false;
  const names = ({ title }: Node): boolean =>
    (byBoxes ? RELEASED_HEADING : ID_HEADING).test(
      title.replace(/task|story|iteration/i, (word) => word.toLowerCase()),
    );
  const rankOf = (heading: Node): number => {
    const kind = byBoxes ? undefined : numberingAt(heading)?.kind;
    return names(heading) || kind === 'task' ? 2 : kind === 'step' ? 1 : 0;
  };
  // Over other tasks, or boxes with ids of their own, it is a group. A task's Step headings are its steps.
  return (
    rankOf(node) > 0 &&
    !descendantsOf(node).some((below) =>
      below.kind === 'heading' ? rankOf(below) >= rankOf(node) : below.box && OWN_ID.test(below.title),
    )
  );
}

const headingWith = (prefix: string, separators: string): RegExp =>
  new RegExp(
    String.raw`^[^\p{L}\d]{0,12}(?:(?:task|story|iteration) ?#?[\p{L}-]{0,12}\d|(?:T|${prefix})\d[\w.]{0,12}\W{0,3}(?:${separators}))`,
    'u',
  );
const RELEASED_HEADING = headingWith('[A-Z]{2,10}-', ':|[—–]| - ');
const ID_HEADING = headingWith('T-|(?:[A-Z]{2,10}-){1,3}', '[:：·|—–]| - |(?<=[\\].])');
const OWN_ID = /^\W*(?:T\d|(?!AC|SC|FR|UTF|SHA|ISO|RFC)[A-Z]{2,}-\d+\S{0,8}(?::| [—–]))/;
