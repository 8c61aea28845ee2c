import type { HostingConfig } from '../../config/forge.ts';
import type { Ci } from '../../model/forge.ts';
import { GATE_JOBS } from '../../model/job.ts';

/** The latest result of one check on one commit. */
export interface Check {
  name: string;
  /** `skipped` stands in nobody's way, and proves nothing. */
  state: 'pass' | 'skipped' | 'fail' | 'pending';
  /** Started by something other than this commit, such as a schedule. */
  incidental?: boolean;
  /** A whole workflow, which can hold a change back but is no proof that a check ran. */
  workflow?: boolean;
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
}

export const STATUS_PREFIX = 'orchestrator/';
const OWN_STATUS = new RegExp(`^${STATUS_PREFIX}(${GATE_JOBS.join('|')})$`);

/** For a pull request whose checks have not all been read. */
export function unreadCi(): Ci {
  return { state: 'pending', checks: [], advisory: [] };
}

/** Any failure gates a pull request, but for one that is not required and that the base has too. */
export function pullCi(checks: Check[], standard: Standard): Ci {
  const required = requirements(standard);
  const brokenBefore = standard.baseChecks.filter((check) => check.state === 'fail' && !check.incidental);
  // A job that needs a failed one is skipped, so that failure may be why a required check never ran.
  const allRan = !checks.some((check) => check.state === 'skipped' && !isOptional(check, required));
  const excused = (check: Check): boolean =>
    allRan &&
    check.state === 'fail' &&
    isOptional(check, required) &&
    brokenBefore.some(({ name }) => name === check.name);
  const gates = (check: Check): boolean => !check.incidental && !excused(check);
  const missing = required.filter((wanted) => !checks.some((check) => gates(check) && meets(check, wanted)));
  return judge(checks, gates, missing, standard);
}

/** A required check may run on pull requests alone, so none is awaited on the base. */
export function baseCi(standard: Standard): Ci {
  const required = requirements(standard);
  return judge(standard.baseChecks, (check) => !check.incidental && !isOptional(check, required), [], standard);
}

function judge(all: Check[], gates: (check: Check) => boolean, missing: Requirement[], { ci }: Standard): Ci {
  const checks = all.filter(({ name }) => !OWN_STATUS.test(name));
  const gating = (state: Check['state']): Check[] => checks.filter((check) => gates(check) && check.state === state);
  const advisory = names(checks.filter((check) => !gates(check) && check.state === 'fail'));

  const failed = gating('fail');
  if (failed.length > 0) {
    const attempt = failed.flatMap((check) => check.attempt ?? []).sort();
    return { state: 'fail', checks: names(failed), advisory, ...(attempt.length > 0 && { attempt: attempt.join() }) };
  }
  const awaited = names([...gating('pending'), ...missing]);
  if (gating('pending').length > 0) return { state: 'pending', checks: awaited, advisory };
  if (gating('pass').some((check) => !check.workflow)) {
    return { state: missing.length > 0 ? 'pending' : 'pass', checks: awaited, advisory };
  }
  return { state: ci === 'none' && missing.length === 0 ? 'off' : 'silent', checks: awaited, advisory };
}

function requirements({ ci, required }: Standard): Requirement[] {
  const configured = Array.isArray(ci) ? ci.map((name) => ({ name })) : [];
  return [...configured, ...required].filter(({ name }) => !OWN_STATUS.test(name) && name !== `${STATUS_PREFIX}*`);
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
