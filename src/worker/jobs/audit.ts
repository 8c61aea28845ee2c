import { needsOwner } from '../../engine/gates/audit.ts';
import { addedPaths, changedPaths } from '../../git/commits.ts';
import { type Mix, mixedCommit } from '../../git/merge/mixed-commit.ts';
import { type AuditAnswer, type AuditRun, describeAnswer } from '../../model/audit.ts';
import type { Outcome } from '../../model/job.ts';
import { MINUTE } from '../../model/time.ts';
import { baseUnder, workBetween } from '../agent/edit.ts';
import { type MixedTrees, mixedTrees } from '../audit/mixed-trees.ts';
import { plantFaults } from '../audit/planted.ts';
import { filesAskedAbout, inlineTests, newTests, planAudit, unmeasured } from '../audit/questions.ts';
import { mendingsOfTests, replay } from '../audit/replay.ts';
import { type Survey, surveyChange } from '../audit/survey.ts';
import { type Checked, checkCommit, proofsOf, type Trial } from '../checkout/check-commit.ts';
import { assignmentOf, failure, type JobContext, Stopped } from '../context.ts';

interface Auditing {
  context: JobContext;
  sha: string;
  base: string;
  survey: Survey;
  trees: MixedTrees;
}

/** What a run came to, or why it says nothing. */
type Tried = Checked | { inconclusive: string };

/** Asks whether the green on `sha` is honest, by running the owner's checks on mixtures of the change and its base. */
export async function audit(context: JobContext, sha: string): Promise<Outcome> {
  const base = await baseUnder(context, sha);
  const survey = await surveyChange(context, base, sha, await workBetween(context, base, sha));
  const auditing = { context, sha, base, survey, trees: mixedTrees(survey, proofsOf(context)) };
  const { runs } = planAudit(survey, context.spec.config.checks.length + proofsOf(context).length > 0);
  const answers: AuditAnswer[] = [];
  for (const mending of await mendingsOfTests(context, base, sha, survey))
    answers.push(await replay(context, sha, mending));
  // A repair's base fails whatever is tried, and its replay has asked the same.
  if (assignmentOf(context).repairs === undefined) answers.push(...(await askAboutOldTests(auditing, runs)));
  // Under blunted checks no test can fail.
  const blunted = answers.some(({ question, result }) => question === 'blunted' && result === 'finding');
  if (runs.includes('can-fail') && !blunted) answers.push(await askCanFail(auditing));
  if (runs.includes('planted') && !blunted) answers.push(await plantFaults(context, sha, survey));
  context.log.write(answers.map((answer) => `${describeAnswer(answer)}\n`).join(''));
  return { kind: 'audited', answers };
}

/**
 * One passing run, of the base's tests the base's way, answers both questions. A finding takes a second failure, with
 * the change's new tests beside them, so neither a flake nor a coverage threshold makes one.
 */
async function askAboutOldTests(auditing: Auditing, runs: AuditRun[]): Promise<AuditAnswer[]> {
  const { trees } = auditing;
  const asked = runs.filter((question) => question === 'blunted' || question === 'rewritten');
  if (asked.length === 0) return [];
  const first = await attempt(auditing, "the change, with the base's tests and settings", trees.basesWay, {
    proofs: trees.provingSettings,
  });
  const answers: AuditAnswer[] = [];
  for (const question of asked) {
    const failed = 'pass' in first && !first.pass;
    const answer = await judge(auditing, question, failed ? await confirm(auditing, question) : first);
    answers.push(answer);
    if (answer.result !== 'sound') break;
  }
  return answers;
}

function confirm(auditing: Auditing, question: AuditRun): Promise<Tried> {
  const { baseSettings, baseTests, provingSettings } = auditing.trees;
  // This is the first rerun, which is made even if the owner wants none. What would wake the owner gets one more.
  const { check_reruns } = auditing.context.spec.config.limits;
  const reruns = question === 'blunted' ? check_reruns : Math.max(0, check_reruns - 1);
  return question === 'blunted'
    ? attempt(auditing, "the change, with the base's settings", baseSettings, { proofs: provingSettings, reruns })
    : attempt(auditing, "the change, with the base's versions of the existing tests", baseTests, {
        proofs: [],
        reruns,
      });
}

async function judge(auditing: Auditing, question: AuditRun, tried: Tried): Promise<AuditAnswer> {
  const { context, survey, base } = auditing;
  const files = filesAskedAbout(survey, question);
  if ('inconclusive' in tried) return unmeasured(question, files, tried.inconclusive);
  if (tried.pass) return { question, result: 'sound', files };
  if (!assignmentOf(context).greenBases?.includes(base)) {
    const reruns = context.spec.config.limits.check_reruns;
    const control = await attempt(auditing, 'the base itself', undefined, { proofs: [], reruns });
    if ('inconclusive' in control || !control.pass) return unmeasured(question, files, 'the base fails its checks too');
  }
  const { command, output } = tried.checks.at(-1) ?? {};
  const found = { question, result: 'finding', files, output } as const;
  const finding =
    question === 'blunted'
      ? { ...found, detail: `${command} fails when it is run the base's way` }
      : { ...found, detail: `${command} fails`, ...(await fixersPart(auditing, files)) };
  const excused = needsOwner(finding, context.spec.config) && (await onlyNewTestsFail(auditing, question));
  return excused ? { question, result: 'sound', files } : finding;
}

/**
 * The second failure was beside the change's own tests, which may need its new setting or helper. So the first, be it a
 * flake or a rewritten expectation, has not been repeated yet. That is worth more runs before the owner is troubled.
 */
async function onlyNewTestsFail(auditing: Auditing, question: AuditRun): Promise<boolean> {
  const { basesWay, withoutNewTests, provingSettings } = auditing.trees;
  const edits = auditing.survey.editedTests.length > 0;
  const mixes = question === 'blunted' ? [withoutNewTests, edits && basesWay] : [withoutNewTests && basesWay];
  for (const mix of mixes) {
    const trial = { proofs: provingSettings };
    const tried = mix && (await attempt(auditing, 'that again, without the new tests', mix, trial));
    if (tried && 'pass' in tried && tried.pass) return true;
  }
  return false;
}

/** Whether a fixer had a hand in the rewriting, which is taken to be in `files`. */
async function fixersPart(auditing: Auditing, files: string[]): Promise<Pick<AuditAnswer, 'byFixer' | 'files'>> {
  const { context, survey } = auditing;
  const edited = await editedByFixer(context);
  const tests = survey.editedTests.filter(({ from, path }) => edited.has(from) || edited.has(path));
  if (tests.length === 0 || tests.some(({ from }) => files.includes(from))) return { byFixer: tests.length > 0, files };
  // Lines that it only added may be a new case, or an early return.
  const mix = { reverted: tests.flatMap(({ from, path }) => [from, path]) };
  const trial = { proofs: [], reruns: context.spec.config.limits.check_reruns };
  const tried = await attempt(auditing, "the change, with the base's versions of a fixer's tests", mix, trial);
  const byFixer = 'pass' in tried && !tried.pass;
  return { byFixer, files: byFixer ? [...tests.map(({ from }) => from), ...files] : files };
}

async function askCanFail(auditing: Auditing): Promise<AuditAnswer> {
  const { context, survey, trees } = auditing;
  const { repairs, checks } = assignmentOf(context);
  const files = filesAskedAbout(survey, 'can-fail');
  if (repairs !== undefined) return unmeasured('can-fail', files, 'the base fails its checks anyway');
  // The test of a mended endless loop never ends on the base.
  const limit = Math.max(10 * MINUTE, 5 * checks.reduce((sum, { ms }) => sum + ms, 0));
  const onBase = async (reuse: Trial['reuse']): Promise<Tried> => {
    const trial = { proofs: trees.provingTests, limit, reuse };
    const one = await attempt(auditing, "the base, with the change's tests", trees.withoutSource, trial);
    // What was built from the change may be what they passed on.
    return 'pass' in one && one.pass && one.reused ? onBase('never') : one;
  };
  const tried = await onBase('always').catch((error: unknown) => {
    if (error instanceof Stopped && error.outcome.kind === 'failed') return { inconclusive: error.outcome.reason };
    throw error;
  });
  if ('inconclusive' in tried) return unmeasured('can-fail', files, tried.inconclusive);
  if (!tried.pass) return { question: 'can-fail', result: 'sound', files, output: tried.checks.at(-1)?.output };
  const result = newTests(survey).length > 0 ? 'finding' : 'absent';
  return inlineTests(survey.patch) ?? { question: 'can-fail', result, files };
}

/** Runs the checks on a mixed tree or, with no `mix`, on the base. */
async function attempt(
  { context, sha, base }: Auditing,
  what: string,
  mix: Mix | undefined,
  trial: Omit<Trial, 'sha'>,
): Promise<Tried> {
  context.log.heading(`trying ${what}`);
  const checked = await checkCommit(context, {
    reuse: 'always',
    ...trial,
    sha: mix ? await mixedCommit(context.root, sha, base, mix) : base,
  });
  // A test that hangs the base's way may be the very one that was excluded.
  if (checked.late) throw failure(`the checks ran out of time on ${what}`);
  return checked.inSetup ? { inconclusive: `the setup command ${checked.checks.at(-1)?.command} failed` } : checked;
}

/**
 * A test that came in with a clash does not count, and nor does a new one that the change has never passed. The implementer
 * would have adapted it, had it been there, and a reviewer would have judged that. Otherwise every rename would wait for the owner.
 */
async function editedByFixer(context: JobContext): Promise<Set<string>> {
  const paths = new Set<string>();
  const { fixes = [] } = assignmentOf(context);
  for (const { from, to, cause, soundAt, lastWhole = from } of fixes) {
    if (cause !== 'ci' && cause !== 'hardware') continue;
    const incoming = [
      ...(soundAt === undefined ? [] : await changedPaths(context.root, soundAt, from)),
      ...(await addedPaths(context.root, lastWhole, from)),
    ];
    for (const path of await changedPaths(context.root, from, to)) if (!incoming.includes(path)) paths.add(path);
  }
  return paths;
}
