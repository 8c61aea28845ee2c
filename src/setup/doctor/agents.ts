import { isIndependent } from '../../config/lineage.ts';
import { whyPassedOver } from '../../config/passed-over.ts';
import { rolesOf, routeOf, soleOutsiders } from '../../config/routes.ts';
import { testHarness } from '../../harness/probe.ts';
import type { Finding } from '../../model/finding.ts';
import { SECOND } from '../../model/time.ts';
import { type DoctorContext, fail, ok, warn } from './check.ts';

/** Asks each harness that a role or a tier leads to for one word. */
export async function checkHarnesses({ root, config, calls, signal }: DoctorContext): Promise<Finding[]> {
  const tiered = Object.values(config.tiers).flat();
  const routed = Object.entries(config.harnesses).filter(
    ([alias, { kind, enabled }]) =>
      enabled !== false && kind !== 'external' && (rolesOf(alias, config).length > 0 || tiered.includes(alias)),
  );
  return Promise.all(
    routed.map(async ([alias, { runner }]) => {
      const name = `harness ${alias}`;
      if (!calls.agents) return warn(name, 'not called (--no-agents)');
      const probe = await testHarness(config, root, alias, { signal });
      if (probe.ok)
        return ok(
          name,
          `answered in ${(probe.latency_ms / SECOND).toFixed(1)}s${probe.model ? ` as ${probe.model}` : ''}`,
        );
      if (runner !== undefined)
        return warn(name, `it failed on this machine, but its jobs go to ${runner}: ${probe.error}`);
      return fail(
        name,
        `${probe.error}. Check that its program is installed and logged in, or change harnesses.${alias}`,
      );
    }),
  );
}

/** A config that leaves no independent reviewer at all does not load. One harness may still be left without. */
export function checkIndependence({ config }: DoctorContext): Finding[] {
  const writers = [...routeOf('implementer', config), ...soleOutsiders(config)];
  const reviewers = routeOf('reviewer', config);
  const writer = writers.find((one) => reviewers.some((reviewer) => isIndependent(reviewer, [one], config)));
  const other = reviewers.find(({ lineage }) => lineage !== writer?.lineage);
  const passedOver = Object.keys(config.harnesses).flatMap((alias) => {
    const cause = whyPassedOver(alias, config);
    return cause === undefined ? [] : warn('independence', `${alias}: ${cause}`);
  });
  if (!writer) return passedOver;
  const words = other
    ? `${other.alias} (${other.lineage}) reviews ${writer.alias} (${writer.lineage})`
    : `another ${writer.lineage} model reviews. One of another family would share fewer blind spots`;
  return [ok('independence', words), ...passedOver];
}
