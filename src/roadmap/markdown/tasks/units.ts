import { checkTaskCount } from '../../limits.ts';
import { append, keyOf, prefixOf, slugOf } from '../../names.ts';
import { type Headline, headlineOf } from '../headline.ts';
import { numberingAt, numberingOf } from '../numbering.ts';
import { groupNameOf } from '../references.ts';
import { isCriterion } from '../sections.ts';
import { ancestorsOf, descendantsOf, hasBoxes, type Node, type Outline } from '../syntax/outline.ts';
import { type Unit, unitOf } from './box-task.ts';
import { type Units, withoutConditions } from './conditions.ts';
import { besides, isTaskHeading, sectionsAsTasks, seriesOf } from './task-headings.ts';

const TOPICS = /^(?:AI|BE|CD|CI|DB|DX|FE|JS|ML|NB|OS|PR|QA|TS|UI|UX)$/;

/** Which boxes and headings are the tasks. */
export function unitsOf(outline: Outline): Units {
  const headings = new Set(outline.nodes.filter(isTaskHeading));
  const isFree = (node: Node): boolean => !ancestorsOf(node).some((above) => headings.has(above));
  const boxes = outermostBoxes(outline.nodes).filter((node) => isFree(node) && !headings.has(node));
  checkTaskCount(boxes.length, outline.file);

  const listed = boxUnits(outline, boxes, headings);
  const free = [...headings].filter(isFree);
  const { units, doubtful } = withoutConditions(outline, listed, free);
  const isAlone = units.every(({ node }) => node.kind === 'heading');
  const worked = new Set(free.filter(hasBoxes).map(seriesOf));
  // Among boxes, a heading such as "RFC-12: Background" with none of its own is prose.
  const headed = free.filter(
    (node) => isAlone || hasBoxes(node) || /^\W*task/i.test(node.title) || worked.has(seriesOf(node)),
  );
  const hasSteps = headed.some(({ children }) => children.some((it) => it.kind === 'item' && hasBoxes(it)));
  const sections = isAlone && !hasSteps ? besides(headed, sectionsAsTasks(outline)) : [];
  const found = [
    ...units.filter(({ node }) => !sections.includes(node)),
    ...[...headed, ...sections].map((node) => headingUnit(outline, node)),
  ].sort((a, b) => a.node.line - b.node.line);
  const all = numberedList(outline, found) ?? found;
  // What looks like an id on one line may not be one among the others, and the other way round.
  dropFalseIds(all);
  takeLetterIds(all);
  qualifyRestarts(all);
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

function nameOf(title: string): string | undefined {
  const { id = '' } = headlineOf(title);
  const name = groupNameOf(title) ?? (/^\d/.test(id) && !/^\W*(?:task|step|story)/i.test(title) ? '' : id);
  return name ? keyOf(name) : undefined;
}

function headingUnit(outline: Outline, node: Node): Unit {
  const unit = unitOf(outline, node);
  const numbering = numberingOf(unit.headline.whole);
  if (!numbering || numbering.kind === 'other' || /^\d/.test(unit.headline.id ?? '')) return unit;
  const { kind, word, number, rest } = numbering;
  const id = kind === 'phase' ? slugOf(`${word} ${number}`) : number;
  return { node, headline: { ...unit.headline, id, isBare: false, title: rest || unit.headline.whole } };
}

/** "S3 uploads" and "OAuth2 login" have no id, but "S3 Uploads" beside "S4 Downloads" has. A repeated P1 is a priority. */
function dropFalseIds(units: Unit[]): void {
  const series = new Map<string, string[]>();
  for (const { headline } of units) if (headline.id) append(series, prefixOf(headline.id), headline.id);
  const sizes = new Map([...series].map(([name, ids]) => [name, new Set(ids).size]));
  const referred = new Set(units.flatMap(({ headline }) => headline.needs));
  for (const { headline } of units) {
    const { id } = headline;
    if (id === undefined) continue;
    const name = prefixOf(id);
    if (/^P\d$/.test(id) && (series.get(name)?.length ?? 0) > (sizes.get(name) ?? 0)) {
      Object.assign(headline, { id: undefined, priority: Number(id.slice(1)) });
      continue;
    }
    const isUsual = /^(?:[Tt]|pkg|task-?|(?!UTF|SHA|ISO|RFC|GPT|AES|CVE)[A-Z]{2,}-)$/.test(name);
    if (headline.isBare && !isUsual && sizes.get(name) === 1 && !referred.has(id))
      Object.assign(headline, { id: undefined, title: headline.whole });
  }
}

/** "A: One" has an id. "UI: Add a button" has a topic, unless it is the only one and another task refers to it. */
function takeLetterIds(units: Unit[]): void {
  const lettered = new Map<string, Headline[]>();
  for (const { headline } of units) {
    const letters = headline.id === undefined && /^([A-Z]{1,2}) ?[:：] ?\S/.exec(headline.title)?.[1];
    if (letters) append(lettered, letters, headline);
  }
  const referred = new Set(units.flatMap(({ headline }) => headline.needs));
  for (const [id, headlines] of lettered) {
    if (id.length === 2 && (headlines.length > 1 || (TOPICS.test(id) && !referred.has(id)))) continue;
    for (const headline of headlines) Object.assign(headline, { id, title: headline.title.replace(/^.+?[:：] ?/, '') });
  }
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
