import { makerOf } from '../config/lineage.ts';
import { HARNESSES } from '../harness/registry.ts';
import { findProgram } from '../os/paths.ts';

/** Who writes and who reviews, as the inside of each harness's braces. */
export interface Pairing {
  drafter: string;
  second: string;
  /** Both are of one family, or may be. */
  oneFamily: boolean;
  found: string[];
  /** What the user has to supply before it can work. */
  missing?: string;
}

const PROGRAMS = Object.entries(HARNESSES).flatMap(([kind, { detection }]) =>
  detection ? [{ kind, ...detection }] : [],
);

/** Looks along PATH, and runs nothing. */
export function detectAgents(): Pairing {
  const present = PROGRAMS.filter(({ kind }) => findProgram(kind));
  const found = present.map(({ kind }) => kind);
  const [first, other] = present.length > 0 ? present : PROGRAMS.slice(0, 1);
  const keys = (model = ''): string => `kind: ${first?.kind}, model: ${model}`;
  const pairing = { found, drafter: keys(first?.models?.[0]), second: keys(first?.models?.[1]), oneFamily: true };
  if (present.length === 0) {
    const names = PROGRAMS.map(({ kind }) => kind)
      .join(', ')
      .replace(/, (?=[^,]*$)/, ' and ');
    return { ...pairing, missing: `none of ${names} is on PATH. Install ${first?.kind}, or replace both` };
  }
  // Which models a user has depends on the account.
  if (!first?.models) return { ...pairing, missing: `give each a different model (${first?.listModels} lists yours)` };
  // A program with a maker of its own needs no model to be of another family.
  return other && makerOf(other.kind) ? { ...pairing, second: `kind: ${other.kind}`, oneFamily: false } : pairing;
}
