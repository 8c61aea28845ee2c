import type { Config } from '../../config/config.ts';
import type { BranchRules } from '../../forge/branch-rules.ts';
import { STATUS_PREFIX } from '../../forge/hosted/ci.ts';
import { forgeKind, openForge } from '../../forge/registry.ts';
import { remoteDefaultBranch } from '../../git/remote.ts';
import { signsCommits } from '../../git/signing.ts';
import { BRANCH_PREFIX } from '../../model/branches.ts';
import type { Finding } from '../../model/finding.ts';
import { plural, someOf } from '../../model/text/text.ts';
import { detectPullCi, forgeQuestion } from '../detect-project.ts';
import { type DoctorContext, fail, ok, warn } from './check.ts';

const NO_PIPELINE =
  'nothing merges without a pipeline, but the config expects none. Set ci: auto, or turn off "Pipelines must succeed"';

export async function checkForge({ root, checkout, config, view }: DoctorContext): Promise<Finding[]> {
  const question = forgeQuestion(root, config, checkout.remote);
  if (question !== undefined) return [fail('forge', question)];
  if (!view) return [];
  const { forge, git } = view.world;
  if ('unknown' in forge) return [fail('forge', forge.unknown)];
  if (!forge.hosted) return [ok('forge', 'local: changes are branches, and need no token')];
  const token = ok('forge', 'the token is accepted');
  if (
    config.ci === 'auto' &&
    (await detectPullCi(root, git.base, forgeKind(config, checkout.remote))) === 'elsewhere'
  ) {
    const remedy = 'Unless another service tests them, nothing merges: add pull_request to a workflow, or set ci: none';
    return [token, warn('CI', `no workflow runs on a pull request into ${git.base}. ${remedy}`)];
  }
  const { state } = forge.base.ci;
  const ci =
    state === 'silent'
      ? warn('CI', `no test has run on ${git.base}. If none runs on pull requests either, nothing merges: set ci: none`)
      : ok('CI', state === 'off' ? 'none is expected' : `${state} on ${git.base}`);
  return [token, ci];
}

export async function checkBase({ checkout, config, view }: DoctorContext): Promise<Finding[]> {
  if (!view) return [];
  const { base } = view.world.git;
  const { state, detail } = view.plan.base;
  const findings = state === 'red' ? [warn('base', `${base} is red, and is repaired first: ${detail}`)] : [];
  const usual = config.base !== undefined && checkout.remote ? await remoteDefaultBranch(checkout) : undefined;
  if (usual === undefined || usual === base) return findings;
  const remedy = 'If that is not meant, remove base from the config';
  return [
    ...findings,
    warn('base', `work merges into ${base}, but the remote's default branch is ${usual}. ${remedy}`),
  ];
}

/** The forge's rules for the base and for task branches, and those that the set-up could never meet. */
export async function checkRules({ root, checkout, config, view }: DoctorContext): Promise<Finding[]> {
  if (!view || 'unknown' in view.world.forge) return [];
  const { forge } = await openForge(config, checkout);
  if (!forge.rules) return [];
  const { base } = view.world.git;
  const [rules, forTasks] = [await forge.rules(base), await forge.rules(`${BRANCH_PREFIX}doctor-probe`)];
  const unsigned = (rules.signatures || forTasks.signatures) && !(await signsCommits(root));
  const faults = [
    unsigned &&
      'the forge wants signed commits, and git does not sign here. Set commit.gpgSign and a user.signingKey that the forge knows',
    rules.closedToToken && `the token's account may not merge into ${base}. Add it to those who may`,
    forTasks.linearHistory &&
      `linear history is required of ${BRANCH_PREFIX}* too, where the base is merged in. Exempt those branches: ${base} only gets squashes`,
    (forTasks.checks.length > 0 || forTasks.approvals > 0) &&
      `checks or approvals are required of ${BRANCH_PREFIX}* too, so no fix could be pushed there. Exempt those branches`,
  ];
  return [
    ok('rules', describe(base, rules)),
    ...faults.flatMap((fault) => (fault ? fail('rules', fault) : [])),
    ...ownStatuses(config, rules),
    ...(config.ci === 'none' ? unexpectedPipelines(rules) : []),
    ...(rules.tokenExpires ? [warn('token', `it expires on ${rules.tokenExpires}. Replace it before then`)] : []),
    ...(rules.approvals > 0 ? [warn('rules', "each pull request waits for a person's approval on the forge")] : []),
  ];
}

function unexpectedPipelines({ pipeline, pipelinesFrom }: BranchRules): Finding[] {
  if (pipeline) return [warn('rules', NO_PIPELINE)];
  if (pipelinesFrom === undefined) return [];
  const cause = `the project takes its pipelines from ${pipelinesFrom}, but the config expects none, so a change can merge before its pipeline starts`;
  return [warn('CI', `${cause}. If any runs for a merge request, set ci: auto`)];
}

function describe(base: string, rules: BranchRules): string {
  const asked = [
    rules.checks.length > 0 && `checks (${someOf([...new Set(rules.checks)])})`,
    rules.pipeline === true && 'a pipeline that succeeds',
    rules.approvals > 0 && plural(rules.approvals, 'approval'),
    rules.resolvedThreads === true && 'resolved threads',
    rules.signatures && 'signed commits',
    rules.linearHistory && 'linear history, which squashes keep',
    rules.upToDate && 'up-to-date branches',
    rules.queue && 'its merge queue',
  ].filter((words) => words !== false);
  const more = rules.partial ? '. It may have rules that only an administrator can read' : '';
  return `${base} requires ${asked.join('; ') || 'nothing'}${more}`;
}

/** A status of ours is only posted where its gate has run, and the forge waits for a required one regardless. */
function ownStatuses(config: Config, { checks }: BranchRules): Finding[] {
  const remedy = 'Take it off the required checks: the orchestrator holds to its own gates anyway';
  return ['audit', 'hardware']
    .filter((gate) => checks.includes(STATUS_PREFIX + gate))
    .map((gate) => {
      const never = gate === 'hardware' ? !config.hardware : !config.audit.enabled;
      const cause = never
        ? 'that gate is off, so nothing could merge'
        : 'a change that does not need that gate never gets it';
      return (never ? fail : warn)('rules', `${STATUS_PREFIX}${gate} is required, but ${cause}. ${remedy}`);
    });
}
