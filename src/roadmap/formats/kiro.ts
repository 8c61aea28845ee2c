import { oneLine } from '../../model/text/text.ts';
import { checkTaskCount } from '../limits.ts';
import { fieldsOf, valuesOf } from '../markdown/fields.ts';
import { referencesOf } from '../markdown/references.ts';
import { descendantsOf, type Node, type Outline } from '../markdown/syntax/outline.ts';
import { wordsOf } from '../markdown/syntax/wording.ts';
import { unitOf, type Unit } from '../markdown/tasks/box-task.ts';
import { append } from '../names.ts';
import type { ParsedTask } from '../parsed-task.ts';

export interface KiroUnits {
  units: Unit[];
  /** Each unit's top-level task, which may be itself. */
  tops: Map<Node, Node>;
  /** Gives a task what the tasks above it say. */
  adopt(node: Node, parsed: ParsedTask): void;
}

/** Sub-tasks are the units of work. They may be indented or flat, so their numbers say whose they are. */
export function kiroUnits(outline: Outline, boxes: Node[]): KiroUnits {
  const all = boxes.flatMap((box) => [
    numbered(outline, box),
    ...descendantsOf(box).flatMap((node) =>
      node.box && /^\W*\d+\.\d/.test(node.title) ? numbered(outline, node) : [],
    ),
  ]);
  checkTaskCount(all.length, outline.file);
  const byId = new Map<string, Unit>();
  const parents = new Map<Unit, Unit>();
  const children = new Map<Unit, Unit[]>();
  for (const unit of all) {
    const { id = '' } = unit.headline;
    const parent = id.includes('.') ? byId.get(id.slice(0, id.lastIndexOf('.'))) : undefined;
    if (parent) parents.set(unit, parent);
    if (parent) append(children, parent, unit);
    byId.set(id, unit);
  }
  const lineage = (unit: Unit): Unit[] => {
    const parent = parents.get(unit);
    return parent ? [parent, ...lineage(parent)] : [];
  };

  // Each unit keeps only its own lines, and inherits being optional.
  const originals = new Map<Node, Unit>();
  const tops = new Map<Node, Node>();
  const units = all.flatMap((unit, index) => {
    const end = Math.min(unit.node.end, all[index + 1]?.node.line ?? Infinity);
    if (children.get(unit)?.some((child) => !isOptional(child)) && isBareTitle(outline, unit.node.line + 1, end))
      return [];
    const node = { ...unit.node, end, box: unit.node.box && { ...unit.node.box } };
    if (node.box) node.box.optional ||= lineage(unit).some(isOptional);
    // Here [-] means in progress, and [~] queued.
    if (node.box?.mark === '-' || node.box?.mark === '~') node.box.mark = '';
    originals.set(node, unit);
    return [{ ...unit, node }];
  });
  const kept = new Map([...originals].map(([node, unit]) => [unit, node]));
  for (const [node, unit] of originals) {
    const top = lineage(unit).at(-1) ?? unit;
    tops.set(node, kept.get(top) ?? top.node);
  }

  const needs = new Map([...children.keys()].map((unit) => [unit, needsOf(outline, unit)]));
  function adopt(node: Node, parsed: ParsedTask): void {
    const unit = originals.get(node);
    for (const above of unit ? lineage(unit) : []) {
      parsed.aliases.push(above.headline.id ?? '');
      parsed.needs = [...parsed.needs, ...(needs.get(above) ?? [])];
      if (above.node.level === node.level)
        parsed.text = `Part of: ${oneLine(above.node.title.slice(0, 400))}\n${parsed.text}`;
    }
  }
  return { units, tops, adopt };
}

function numbered(outline: Outline, node: Node): Unit {
  const unit = unitOf(outline, node);
  const [prefix, id] = /^(\d{1,9}) /.exec(unit.headline.whole) ?? [];
  if (prefix) Object.assign(unit.headline, { id, title: unit.headline.whole.slice(prefix.length) });
  return unit;
}

function isOptional({ node, headline }: Unit): boolean {
  return node.box?.optional === true || headline.tags.has('optional');
}

function isBareTitle({ lines }: Outline, start: number, end: number): boolean {
  return lines
    .slice(start, end)
    .every((line) => /^$|^[*_]*(?:requirements|depend\w+|boundary|blocks|evidence)\b/i.test(wordsOf(line)));
}

function needsOf(outline: Outline, { node, headline }: Unit): string[] {
  const end = node.children.find(({ box }) => box)?.line ?? node.end;
  return [...headline.needs, ...valuesOf(fieldsOf(outline, node.line + 1, end), 'needs').flatMap(referencesOf)];
}
