import { append, prefixOf } from '../../names.ts';
import { fieldsOf, ownFieldsOf } from '../fields.ts';
import { headlineOf } from '../headline.ts';
import { countedIn, numberingAt, repeatsItsParent } from '../numbering.ts';
import { sectionAt } from '../sections.ts';
import { ancestorsOf, descendantsOf, type Node, type Outline } from '../syntax/outline.ts';

/** With no boxes and no task headings, the innermost phases are the tasks, or numbered sections that say they are. */
export function sectionsAsTasks(outline: Outline): Node[] {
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
    // Phases are tasks already, and an overview with a status is none for standing beside them.
    const own = members.filter((node) => stating.has(node) && numberingAt(node)?.kind !== 'phase');
    if (own.length < 2) return [];
    if (typeof key === 'string') return members;
    // Directly under the title, "Overview" and "Notes" stand among the tasks.
    return own.length * 2 <= members.length ? [] : (key?.level ?? 1) > 1 ? members : own;
  });
}

/** Where only some phases are broken down into `tasks`, each of the others is one task. */
export function besides(tasks: Node[], sections: Node[]): Node[] {
  if (tasks.length === 0) return sections;
  const holders = new Set(tasks.flatMap(ancestorsOf));
  const placeOf = (node: Node): string => `${node.parent?.line} ${seriesOf(node)}`;
  const places = new Set([...holders].filter((node) => numberingAt(node)?.kind === 'phase').map(placeOf));
  return sections.filter((node) => places.has(placeOf(node)) && !holders.has(node) && node.end > node.line + 1);
}

const TRACKING_FIELDS = new Set(['acceptance', 'status', 'needs']);
const TASK_FIELDS = new Set([...TRACKING_FIELDS, 'proof', 'files']);

export function seriesOf(node: Node): string {
  return `${node.level} ${numberingAt(node)?.word ?? prefixOf(node.title)}`;
}

export function isTaskHeading(node: Node): boolean {
  if (node.kind !== 'heading') return false;
  const names = ({ title }: Node): boolean =>
    ID_HEADING.test(title.replace(/task|story|iteration/i, (word) => word.toLowerCase()));
  const rankOf = (heading: Node): number => {
    const kind = numberingAt(heading)?.kind;
    if (repeatsItsParent(heading)) return 0;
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

const ID_HEADING =
  /^[^\p{L}\d]{0,12}(?:(?:task|story|iteration) ?#?[\p{L}-]{0,12}\d|(?:T-?|(?:[A-Z]{2,10}-){1,3})\d[\w.]{0,12}\W{0,3}(?:[:：·|—–]| - |(?<=[\].])))/u;
const OWN_ID = /^\W*(?:T\d|(?!AC|SC|FR|UTF|SHA|ISO|RFC)[A-Z]{2,}-\d+\S{0,8}(?::| [—–]))/;
