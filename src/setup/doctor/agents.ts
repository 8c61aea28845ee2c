import { isIndependent } from '../../config/agents/lineage.ts';
import { whyPassedOver } from '../../config/passed-over.ts';
import { rolesOf, routeOf, soleOutsiders } from '../../config/agents/routes.ts';
import { environmentFor } from '../../harness/environment.ts';
import { describeDeeds, testHarness } from '../../harness/probe.ts';
import { HARNESSES } from '../../harness/registry.ts';
import type { Finding } from '../../model/finding.ts';
import { SECOND } from '../../model/time.ts';
import { type DoctorContext, fail, ok, warn } from './check.ts';

/** Tries each harness that a role or a tier leads to, and says who will be billed for it where that may surprise. */
export async function checkHarnesses(context: DoctorContext): Promise<Finding[]> {
  const { config } = context;
  const tiered = Object.values(config.tiers).flat();
  const findings = Object.entries(config.harnesses).map(async ([alias, harness]): Promise<Finding[]> => {
    const routed = rolesOf(alias, config).length > 0 || tiered.includes(alias);
    if (!routed || harness.enabled === false || harness.kind === 'external') return [];
    const billed = HARNESSES[harness.kind].billedKey?.(environmentFor(harness, {}));
    const tried = await checkHarness(context, alias, harness.runner);
    const caveat = context.calls.agents ? await HARNESSES[harness.kind].caveat?.(harness) : undefined;
    return [
      tried,
      ...(billed ? [warn(`billing ${alias}`, billed)] : []),
      ...(caveat ? [warn(`harness ${alias}`, caveat)] : []),
    ];
  });
  return (await Promise.all(findings)).flat();
}

async function checkHarness(context: DoctorContext, alias: string, runner: string | undefined): Promise<Finding> {
  const { root, config, calls, signal } = context;
  const name = `harness ${alias}`;
  if (!calls.agents) return warn(name, 'not called (--no-agents)');
  const probe = await testHarness(config, root, alias, { signal });
  if (probe.ok) {
    const answered = `answered in ${(probe.latency_ms / SECOND).toFixed(1)}s${probe.model ? ` as ${probe.model}` : ''}`;
    return ok(name, probe.warning ? `${answered}, but ${probe.warning}` : `${answered}; ${describeDeeds(probe)}`);
  }
  if (runner !== undefined)
    return warn(name, `it failed on this machine, but its jobs go to ${runner}: ${probe.error}`);
  const remedy = `Check that its program is installed, logged in and allowed its tools, or change harnesses.${alias}`;
  return fail(name, `${probe.error.replace(/\.$/, '')}. ${remedy}`);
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
