import type { Grouping } from '../../config/sources.ts';
import type { Sheet } from '../parsed-task.ts';
import { checkTaskCount } from '../limits.ts';
import { boxTask, unitOf, type Unit } from '../markdown/box-task.ts';
import { groundRulesOf } from '../markdown/ground-rules.ts';
import { grouped } from '../markdown/grouping.ts';
import { type Headline, headlineOf } from '../markdown/headline.ts';
import { ancestorsOf, descendantsOf, type Node, type Outline } from '../markdown/outline.ts';
import { groupNameOf } from '../markdown/references.ts';
import { isCriterion } from '../markdown/sections.ts';
import { addSharedNeeds } from '../markdown/shared-needs.ts';
import { append, keyOf } from '../names.ts';

const TOPICS = /^(?:AI|BE|CD|CI|DB|DX|FE|JS|ML|NB|OS|PR|QA|TS|UI|UX)$/;

/** Each outermost box is a task, and so is a heading such as "Task 2", whose boxes are then its steps. */
export function readChecklist(outline: Outline, groupBy?: Grouping): Sheet {
  const units = unitsOf(outline);
  const tasks = new Map(units.map((unit) => [unit.node, boxTask(outline, unit)]));
  addSharedNeeds(outline, tasks);
  const groundRules = groundRulesOf(
    outline,
    units.flatMap(({ node, details }) => (details ? [node, details] : node)),
  );
  const parsedTasks = groupBy ? grouped(outline, tasks, groupBy) : [...tasks.values()];
  return { file: outline.file, parsedTasks, groundRules, problems: outline.problems, positional: true };
}

/** The boxes that lie in no other box and in no list of criteria. */
export function outermostBoxes(nodes: readonly Node[]): Node[] {
  return nodes.filter(
    (node) => node.box && node.title && !ancestorsOf(node).some(({ box }) => box) && !isCriterion(node),
  );
}

function unitsOf(outline: Outline): Unit[] {
  const headings = new Set(outline.nodes.filter(isTaskHeading));
  const isFree = (node: Node): boolean => !ancestorsOf(node).some((above) => headings.has(above));
  const boxes = outermostBoxes(outline.nodes).filter(isFree);
  checkTaskCount(boxes.length, outline.file);

  // A file may list its tasks or phases at the top and spell each out below.
  const sections = new Map<string, Node>();
  for (const node of outline.nodes) {
    const name = node.kind === 'heading' && !node.box ? nameOf(node.title) : undefined;
    if (name) sections.set(name, node);
  }
  const units = boxes.flatMap((node) => {
    const unit = unitOf(outline, node);
    const name = sections.size > 0 ? nameOf(node.title) : undefined;
    const details = sections.get(name ?? '');
    if (!name || !details || details.line < node.line) return [unit];
    sections.delete(name);
    if (!headings.delete(details) && outermostBoxes(descendantsOf(details)).length > 0) return [];
    return [{ ...unit, details }];
  });
  const hasBoxes = (node: Node): boolean => descendantsOf(node).some(({ box }) => box);
  // Among boxes, a heading such as "RFC-12: Background" with none of its own is prose.
  const headed = [...headings].filter(
    (node) => isFree(node) && (units.length === 0 || hasBoxes(node) || /^\W*task/i.test(node.title)),
  );
  const all = [...units, ...headed.map((node) => unitOf(outline, node))].sort((a, b) => a.node.line - b.node.line);
  dropFalseIds(all);
  takeLetterIds(all);
  return all;
}

function nameOf(title: string): string | undefined {
  const { id = '' } = headlineOf(title);
  const name = groupNameOf(title) ?? (/^\d/.test(id) && !/^\W*task/i.test(title) ? '' : id);
  return name ? keyOf(name) : undefined;
}

function isTaskHeading(node: Node): boolean {
  if (node.kind !== 'heading' || node.box || !namesTask(node.title)) return false;
  // Over tasks with ids of their own, it is a group.
  return !descendantsOf(node).some(({ kind, box, title }) => {
    if (kind === 'heading') return namesTask(title) && !/^\W*step/i.test(title);
    return box !== undefined && /^\W*(?:T\d|(?!AC|SC|FR|UTF|SHA|ISO|RFC)[A-Z]{2,}-\d+\S{0,8}(?::| [—–]))/.test(title);
  });
}

function namesTask(title: string): boolean {
  return /^[^\p{L}\d]{0,12}(?:(?:task|story|iteration) ?#?[\p{L}-]{0,12}\d|(?:T|[A-Z]{2,10}-)\d[\w.]{0,12}\W{0,3}(?::|[—–]| - ))/u.test(
    title.replace(/task|story|iteration/i, (word) => word.toLowerCase()),
  );
}

/** "S3 uploads" and "OAuth2 login" have no id, but "S3 Uploads" beside "S4 Downloads" has. A repeated P1 is a priority. */
function dropFalseIds(units: Unit[]): void {
  const series = new Map<string, string[]>();
  for (const { headline } of units) if (headline.id) append(series, seriesOf(headline.id), headline.id);
  const sizes = new Map([...series].map(([name, ids]) => [name, new Set(ids).size]));
  const referred = new Set(units.flatMap(({ headline }) => headline.needs));
  for (const { headline } of units) {
    const { id } = headline;
    if (id === undefined) continue;
    const name = seriesOf(id);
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

function seriesOf(id: string): string {
  return /^\D*/.exec(id)?.[0] ?? '';
}
