import { inferLineage } from '../config/agents/lineage.ts';
import { KNOWN_AGENTS } from '../harness/acp/known-agents.ts';
import { HARNESSES } from '../harness/registry.ts';
import type { Detection } from '../harness/session.ts';
import { listed } from '../model/text/text.ts';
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

interface Program extends Detection {
  program: string;
  keys: string;
}

const PROGRAMS: Program[] = [
  ...Object.entries(HARNESSES).flatMap(([kind, { detection }]) =>
    detection ? [{ ...detection, program: kind, keys: `kind: ${kind}` }] : [],
  ),
  ...KNOWN_AGENTS.map((agent) => ({ ...agent, keys: `kind: acp, command: [${agent.program}, ${agent.start}]` })),
];

/** Looks along PATH, and runs nothing. */
export function detectAgents(isPresent = (name: string): boolean => findProgram(name) !== undefined): Pairing {
  const present = PROGRAMS.filter(({ program }) => isPresent(program));
  const found = present.map(({ program }) => program);
  const offers = present.flatMap(offersOf);
  const [drafter] = offers;
  const second = offers.find(({ family }) => family !== drafter?.family);
  if (drafter && second) return { found, drafter: drafter.writes, second: second.reviews, oneFamily: false };

  const first = present.find(({ models }) => models) ?? present[0] ?? PROGRAMS[0];
  const keys = (model = ''): string => `${first?.keys}, model: ${model}`;
  const pairing = { found, drafter: keys(first?.models?.[0]), second: keys(first?.models?.[1]), oneFamily: true };
  if (present.length === 0) {
    const names = listed(PROGRAMS.map(({ program }) => program));
    return { ...pairing, missing: `none of ${names} is on PATH. Install ${first?.program}, or replace both` };
  }
  // Which models a user has depends on the account.
  return first?.models
    ? pairing
    : { ...pairing, missing: `give each a different model (${first?.listModels} lists yours)` };
}

/** The families that a program is known to give. One with a maker of its own needs no model to review. */
function offersOf({ program, keys, models }: Program): Array<{ family: string; writes: string; reviews: string }> {
  const maker = inferLineage(program);
  if (maker) return [{ family: maker, writes: models ? `${keys}, model: ${models[0]}` : keys, reviews: keys }];
  return (models ?? []).flatMap((model) => {
    const [family, named] = [inferLineage(model), `${keys}, model: ${model}`];
    return family ? [{ family, writes: named, reviews: named }] : [];
  });
}
