import { append, slugOf } from '../../names.ts';
import { numberingAt, numberingOf } from '../numbering.ts';
import type { Node, Outline } from '../syntax/outline.ts';
import { unitOf, type Unit } from './box-task.ts';

export function headingUnit(outline: Outline, node: Node): Unit {
  const unit = unitOf(outline, node);
  const numbering = numberingOf(unit.headline.whole);
  if (!numbering || numbering.kind === 'other' || /^\d/.test(unit.headline.id ?? '')) return unit;
  const { kind, word, number, rest } = numbering;
  const id = kind === 'phase' ? slugOf(`${word} ${number}`) : number;
  return { node, headline: { ...unit.headline, id, isBare: false, title: rest || unit.headline.whole } };
}

/** Where each phase counts from 1 again, "Step 2" of "Phase 3" is 3.2. */
export function qualifyRestarts(units: Unit[]): void {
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
