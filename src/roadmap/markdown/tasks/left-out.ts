import type { Problem } from '../../../model/task.ts';
import { oneLine } from '../../../model/text/text.ts';
import { runsOf } from '../../graph/sequence.ts';
import { append } from '../../names.ts';
import { orDraftFrom } from '../../offer-draft.ts';
import { headlineOf } from '../headline.ts';
import { countedIn, numberingAt } from '../numbering.ts';
import { sectionAt } from '../sections.ts';
import { ancestorsOf, hasBoxes, isLegend, linesCovered, type Node, type Outline } from '../syntax/outline.ts';
import { plain } from '../syntax/wording.ts';

/** What looks like work and was not taken for it: open boxes beside the tasks, and a phase with none among others. */
export function leftOut(outline: Outline, taken: readonly Node[], doubtful: readonly Node[]): Problem[] {
  const lists = new Map<Node | undefined, Node[]>();
  for (const node of doubtful.filter(isOpen)) append(lists, node.parent, node);
  const problem = (line: number, message: string): Problem => ({ file: outline.file, line: line + 1, message });
  const quoted = ({ title }: Node): string => `"${oneLine(plain(title), 60)}"`;
  return [
    ...[...lists.values()].flatMap(([first, ...more]) => {
      const boxes = more.length > 0 ? `These ${more.length + 1} boxes are` : 'This box is';
      const message = `${boxes} taken for a condition, not for work, as the tasks here have another shape. Write work like the other tasks, and conditions under "Success criteria".`;
      return first ? problem(first.line, message) : [];
    }),
    ...phasesPassedOverForBoxes(outline, taken).map((node) => {
      const message = `${quoted(node)} and the headings that count on from it are left out, as the boxes are taken for the tasks. If those are conditions, put them under "Success criteria"; if not, give them ids; ${orDraftFrom(outline.file)}`;
      return problem(node.line, message);
    }),
    ...strayBoxes(outline, taken).map((line) => {
      const message =
        'This looks like a box, but is not read as one. Start its line with "- [ ]" or "- [x]", outside any code.';
      return problem(line, message);
    }),
    ...[...emptyPhases(outline, taken), ...gapsInLists(outline, taken)].map((node) => {
      const message = `${quoted(node)} has no task in it, so it is left out. Give it a box, or add (later) to its title.`;
      return problem(node.line, message);
    }),
  ];
}

/** The first of several steps or phases with no box, where all the tasks are plain boxes that stand in no phase. */
function phasesPassedOverForBoxes(outline: Outline, taken: readonly Node[]): Node[] {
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

/** The first item with no box in each numbered list whose other items are tasks, or hold them. */
function gapsInLists({ lines, nodes }: Outline, taken: readonly Node[]): Node[] {
  const numberOf = ({ kind, line }: Node): number =>
    kind === 'item' ? Number(/^\s*(\d{1,9})[.)]/.exec(lines[line] ?? '')?.[1]) : Number.NaN;
  const used = new Set(taken.flatMap((node) => [node, ...ancestorsOf(node)]).filter((node) => numberOf(node) >= 0));
  return [...new Set([...used].map(({ parent }) => parent))].flatMap((parent) =>
    runsOf(parent?.children ?? nodes.filter((node) => !node.parent), (a, b) => numberOf(a) < numberOf(b))
      .filter((list) => list.some((node) => used.has(node)))
      .flatMap((list) => list.find((node) => !used.has(node) && !hasBoxes(node) && isOpen(node)) ?? []),
  );
}

/** A box after a number, a quote mark or emphasis, or drawn as one character. */
const STRAY_BOX = /^[^\p{L}`|]{0,24}?(?:\[([ xX])\](?![(:[])|[☐⬜🔲◻□])[^\p{L}|]{1,20}(?=\p{L})/u;

/**
 * The first line outside the tasks with an open box that Markdown does not take for one. Where no task has a box or a
 * status, a marked one counts too, even in code: it may be all that says what is done.
 */
function strayBoxes(outline: Outline, taken: readonly Node[]): number[] {
  const { lines, nodes, samples } = outline;
  const isRead = linesCovered(outline, taken);
  for (const { line, box } of nodes) if (box) isRead[line] = 1;
  const isTracked = taken.some(hasBoxes);
  const at = lines.findIndex((text, line) => {
    const box = isRead[line] || samples.get(line) === 'comment' ? null : STRAY_BOX.exec(text);
    if (!box || isLegend(text.slice(box[0].length))) return false;
    return box[1]?.trim() ? !isTracked : !samples.has(line);
  });
  return at < 0 || taken.length === 0 ? [] : [at];
}

function isOpen(node: Node): boolean {
  const isOver = [node, ...ancestorsOf(node)].some(
    (it) => (it.kind === 'heading' || it === node) && (sectionAt(it).later || sectionAt(it).saysDone),
  );
  return !isOver && !node.box?.mark;
}
