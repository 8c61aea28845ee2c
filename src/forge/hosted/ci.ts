import type { HostingConfig } from '../../config/forge.ts';
import type { Ci } from '../../model/forge.ts';
import { GATE_JOBS } from '../../model/job.ts';

/** The latest result of one check on one commit. */
export interface Check {
  name: string;
  /** `skipped` stands in nobody's way, and proves nothing. */
  state: 'pass' | 'skipped' | 'fail' | 'pending';
  /** What it has in common with its runs on other commits, if that is not its name. */
  identity?: string;
  /** It failed only in that it was ended early. */
  cancelled?: boolean;
  /** It was cancelled before it began, so it may be one that would have been skipped. */
  unreached?: boolean;
  /** It failed without running a step. */
  unstarted?: boolean;
  /** Started by something other than this commit, such as a schedule. */
  incidental?: boolean;
  /** A whole workflow, which can hold a change back but is no proof that a check ran. */
  workflow?: boolean;
  /** The name of the workflow that it is, or is a job of. */
  partOf?: string;
  /** That workflow may run without it, so later heads await it by its own name. */
  byName?: boolean;
  /** The App that reported it, where the forge says. */
  app?: number;
  /** Names this very run, if it can be run again. */
  attempt?: string;
}

export interface Requirement {
  name: string;
  /** Where the forge takes the name for a pattern. */
  pattern?: RegExp;
  app?: number;
}

/** The checks of the base's tip, and what the forge's rules require there. */
export interface Standard {
  ci: HostingConfig['ci'];
  required: Requirement[];
  baseChecks: Check[];
  /** The checks of recent pull requests. Read where `needsPullChecks` says so; until then any check may be a test. */
  pullChecks?: Check[];
}

export const STATUS_PREFIX = 'orchestrator/';
const OWN_STATUS = new RegExp(`^${STATUS_PREFIX}(${GATE_JOBS.join('|')})$`);

/** For a pull request whose checks have not all been read. */
export function unreadCi(): Ci {
  return { state: 'pending', checks: [], advisory: [] };
}

/** Any failure gates a pull request, but for one that is not required and that the base has too. */
export function pullCi(all: Check[], standard: Standard): Ci {
  const checks = all.filter((check) => !isSuperseded(check, all));
  const required = requirements(standard);
  const brokenBefore = standard.baseChecks.filter(
    (check) => check.state === 'fail' && !check.incidental && !check.cancelled && !check.unstarted,
  );
  // A job that needs a failed one is skipped, so that failure may be why a required check never ran.
  const allRan = !checks.some((check) => check.state === 'skipped' && !isOptional(check, required));
  const excused = (check: Check): boolean =>
    allRan &&
    check.state === 'fail' &&
    isOptional(check, required) &&
    brokenBefore.some(({ name }) => name === check.name);
  const gates = (check: Check): boolean => !check.incidental && !excused(check);
  const missing = required.filter((wanted) => !checks.some((check) => gates(check) && meets(check, wanted)));
  const appeared = checks
    .filter((check) => !check.incidental && !OWN_STATUS.test(check.name))
    .map(({ name, partOf, byName }) => ({ name, workflow: partOf, byName }));
  const unnamed = required.length === 0 && standard.ci !== 'none';
  const ci = { ...judge(checks, gates, missing, standard), ...(unnamed && { appeared }) };
  const counts = (check: Check): boolean =>
    gates(check) && !check.workflow && !OWN_STATUS.test(check.name) && !isOptional(check, required);
  const onBase = ci.state === 'fail' && runsOnBase(checks, gates, standard);
  if (onBase) return { ...ci, onBase };
  const passed = checks.filter((check) => check.state === 'pass' && counts(check));
  return ci.state === 'pass' ? { ...ci, passed: names(passed) } : ci;
}

/** A workflow is run again as a whole, so one that has a job which the pull request did not run may deploy, and is left out. */
function runsOnBase(checks: Check[], gates: (check: Check) => boolean, standard: Standard): Ci['onBase'] {
  const jobs = standard.baseChecks.filter((job) => !job.incidental && !job.workflow && job.attempt !== undefined);
  const isTestJob = (job: Check): boolean =>
    checks.some((check) => check.identity === job.identity && check.state !== 'skipped' && !check.unreached) ||
    // A pattern may match a deployment too.
    requirements(standard).some((wanted) => wanted.name === job.name && meets(job, wanted));
  const twins = jobs.filter(
    ({ identity, partOf, state }) =>
      (state === 'pass' || state === 'pending') &&
      checks.some((check) => check.identity === identity && check.state === 'fail' && gates(check)) &&
      jobs.every((job) => job.partOf !== partOf || isTestJob(job)),
  );
  if (twins.length === 0) return undefined;
  const attempts = twins.flatMap(({ attempt }) => attempt ?? []).sort();
  return { attempt: attempts.join(), running: twins.some(({ state }) => state === 'pending') };
}

/** Only tests count, since anything else may be a deployment. A required one may run on pull requests alone, so none is awaited. */
export function baseCi(standard: Standard): Ci {
  const required = requirements(standard);
  const gates = (check: Check): boolean => !check.incidental && !isOptional(check, required) && isTest(check, standard);
  const uncancelled = standard.baseChecks.filter(({ cancelled }) => !cancelled);
  const ci = judge(uncancelled, gates, [], standard);
  // A test that was cancelled has neither failed nor passed.
  const unproven = ci.state === 'pass' && standard.baseChecks.some((check) => check.cancelled && gates(check));
  return unproven ? { ...ci, state: 'silent' } : ci;
}

/** A test is required, or also runs on pull requests. A deployment is often listed there, pending and then skipped. */
export function isTest(check: Check, standard: Standard): boolean {
  const identity = (one: Check): string => one.identity ?? one.name;
  const isSame = (other: Check): boolean =>
    identity(other) === identity(check) &&
    ['pass', 'fail'].includes(other.state) &&
    !other.cancelled &&
    !other.incidental;
  return requirements(standard).some((wanted) => meets(check, wanted)) || (standard.pullChecks?.some(isSame) ?? true);
}

/** Whether anything hangs on which of the base's checks are tests. A failed pull request waits for a pending base. */
export function needsPullChecks(standard: Standard, pullFails: boolean): boolean {
  const { state } = baseCi(standard);
  const inDoubt = standard.baseChecks.filter(
    (check) => !check.incidental && !isTest(check, { ...standard, pullChecks: [] }),
  );
  if (state === 'silent') return inDoubt.some(({ cancelled }) => cancelled);
  return (state === 'fail' || (state === 'pending' && pullFails)) && inDoubt.some((check) => check.state === state);
}

/** Whether the forge's own rules want a check that is not one of the orchestrator's statuses. */
export function requiresChecks(required: Requirement[]): boolean {
  return required.some(isForeign);
}

function judge(all: Check[], gates: (check: Check) => boolean, missing: Requirement[], { ci }: Standard): Ci {
  const checks = all.filter(({ name }) => !OWN_STATUS.test(name));
  const gating = (state: Check['state']): Check[] => checks.filter((check) => gates(check) && check.state === state);
  const advisory = names(checks.filter((check) => !gates(check) && check.state === 'fail'));

  const failed = gating('fail');
  if (failed.length > 0) {
    const attempt = failed.flatMap((check) => check.attempt ?? []).sort();
    const runs = { checks: names(failed), advisory, ...(attempt.length > 0 && { attempt: attempt.join() }) };
    const unstarted =
      failed.some((check) => check.unstarted) && failed.every((check) => check.unstarted || check.cancelled);
    return unstarted ? { state: 'pending', unstarted, ...runs } : { state: 'fail', ...runs };
  }
  const awaited = names([...gating('pending'), ...missing]);
  if (gating('pending').length > 0) return { state: 'pending', checks: awaited, advisory };
  if (gating('pass').some((check) => !check.workflow)) {
    return { state: missing.length > 0 ? 'pending' : 'pass', checks: awaited, advisory };
  }
  return { state: ci === 'none' && missing.length === 0 ? 'off' : 'silent', checks: awaited, advisory };
}

/** A cancelled job says nothing if the same job has run on the same commit for another event. A rerun would cancel that one. */
function isSuperseded({ cancelled, identity }: Check, checks: Check[]): boolean {
  if (!cancelled || identity === undefined) return false;
  return checks.some(
    (twin) => twin.identity === identity && !twin.cancelled && !twin.incidental && twin.state !== 'skipped',
  );
}

function requirements({ ci, required }: Standard): Requirement[] {
  const configured = Array.isArray(ci) ? ci.map((name) => ({ name })) : [];
  return [...configured, ...required].filter(isForeign);
}

function isForeign({ name }: Requirement): boolean {
  return !OWN_STATUS.test(name) && name !== `${STATUS_PREFIX}*`;
}

/** Where nothing is required by name, everything is. */
function isOptional(check: Check, required: Requirement[]): boolean {
  return required.length > 0 && !required.some((wanted) => meets(check, wanted));
}

function meets(check: Check, { name, pattern, app }: Requirement): boolean {
  if (check.workflow || OWN_STATUS.test(check.name)) return false;
  return (check.name === name || Boolean(pattern?.test(check.name))) && (!app || !check.app || app === check.app);
}

function names(items: Array<{ name: string }>): string[] {
  return [...new Set(items.map(({ name }) => name))].sort();
}
