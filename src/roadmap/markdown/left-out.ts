import type { Problem } from '../../model/task.ts';
import { oneLine } from '../../model/text.ts';
import { append } from '../names.ts';
import { orDraftFrom } from '../offer-draft.ts';
import { headlineOf } from './headline.ts';
import { countedIn, numberingAt } from './numbering.ts';
import { ancestorsOf, type Node, type Outline } from './outline.ts';
import { sectionAt } from './sections.ts';
import { hasBoxes } from './units.ts';
import { plain } from './wording.ts';

/** What looks like work and was not taken for it: open boxes beside the tasks, and a phase with none among others. */
export function leftOut(outline: Outline, taken: readonly Node[], doubtful: readonly Node[]): Problem[] {
  const lists = new Map<Node | undefined, Node[]>();
  for (const node of doubtful.filter(isOpen)) append(lists, node.parent, node);
  const problem = ({ line }: Node, message: string): Problem => ({ file: outline.file, line: line + 1, message });
  return [
    ...[...lists.values()].flatMap(([first, ...more]) =>
      first
        ? problem(
            first,
            `${more.length > 0 ? `These ${more.length + 1} boxes are` : 'This box is'} taken for a condition, not for work, as the tasks here have another shape. Write work like the other tasks, and conditions under "Success criteria".`,
          )
        : [],
    ),
    ...outdoneByBoxes(outline, taken).map((node) =>
      problem(
        node,
        `"${oneLine(plain(node.title), 60)}" and the headings that count on from it are left out, as the boxes are taken for the tasks. If those are conditions, put them under "Success criteria"; if not, give them ids; ${orDraftFrom(outline.file)}`,
      ),
    ),
    ...emptyPhases(outline, taken).map((node) =>
      problem(
        node,
        `"${oneLine(plain(node.title), 60)}" has no task in it, so it is left out. Give it a box, or add (later) to its heading.`,
      ),
    ),
  ];
}

/** The first of several steps or phases with no box, where all the tasks are plain boxes that stand in no phase. */
function outdoneByBoxes(outline: Outline, taken: readonly Node[]): Node[] {
  const stages = stagesOf(outline);
  const open = stages.filter(isOpen);
  if (open.length < 2 || taken.length === 0 || stages.some(hasBoxes)) return [];
  return taken.every(({ kind, box, title }) => kind === 'item' && box && !headlineOf(title).id) ? open.slice(0, 1) : [];
}

function stagesOf({ nodes }: Outline): Node[] {
  return [...countedIn(nodes)].filter(
    (node) => node.kind === 'heading' && /^(?:task|step|phase)$/.test(numberingAt(node)?.kind ?? ''),
  );
}

function emptyPhases(outline: Outline, taken: readonly Node[]): Node[] {
  const used = new Set(taken.flatMap((node) => [node, ...ancestorsOf(node)]));
  const phases = stagesOf(outline);
  const nameOf = (node: Node): string => `${numberingAt(node)?.word} ${numberingAt(node)?.number}`;
  const names = new Set([...used].map(nameOf));
  const series = new Set(
    phases.filter((node) => used.has(node)).map((node) => `${node.parent?.line} ${numberingAt(node)?.word}`),
  );
  return phases.filter(
    (node) =>
      series.has(`${node.parent?.line} ${numberingAt(node)?.word}`) &&
      !names.has(nameOf(node)) &&
      !hasBoxes(node) &&
      isOpen(node) &&
      node.end > node.line + 1,
  );
}

function isOpen(node: Node): boolean {
  const isOver = [node, ...ancestorsOf(node)].some(
    (it) => it.kind === 'heading' && (sectionAt(it).later || sectionAt(it).saysDone),
  );
  return !isOver && !node.box?.mark;
}
