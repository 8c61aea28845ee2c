import type { Agent } from '../model/agent.ts';
import type { Config } from './config.ts';
import { isIndependent } from './agents/lineage.ts';
import { agentsFor, outsiders, routeOf } from './agents/routes.ts';

const WRITERS = ['implementer', 'fixer', 'rebaser'] as const;

/** Why a harness will never get the work that the config means it to have, if that is so. */
export function whyPassedOver(alias: string, config: Config): string | undefined {
  const reviewers = routeOf('reviewer', config);
  const drafters = [...agentsFor('implementer', Object.values(config.tiers).flat(), config), ...outsiders(config)];
  const writers = [...WRITERS.flatMap((role) => routeOf(role, config)), ...drafters];
  const writer = writers.find((agent) => agent.alias === alias);
  if (writer && !reviewers.some((reviewer) => isIndependent(reviewer, [writer], config))) {
    return `it is never the ${writer.role}, since no reviewer is independent of it. Add a reviewer that is not a ${writer.lineage} model`;
  }
  const authors = [...routeOf('implementer', config), ...drafters];
  // A fixer or a rebaser joins an author, and the reviewer must be independent of both.
  const joins = (author: Agent): boolean =>
    reviewers.some((one) => writer && isIndependent(one, [author, writer], config));
  if (writer && authors.length > 0 && !authors.some(joins))
    return `it is never the ${writer.role}, since no reviewer is independent of both it and an implementer. Add a reviewer of a third family`;
  const reviewer = reviewers.find((agent) => agent.alias === alias);
  if (reviewer && authors.length > 0 && !authors.some((author) => isIndependent(reviewer, [author], config)))
    return 'it is never the reviewer, since it is independent of no implementer';
  return undefined;
}
