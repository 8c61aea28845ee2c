import type { FixSpan } from '../../engine/gates/audit.ts';
import { changedPaths } from '../../git/commits.ts';
import { type Mix, mixedCommit } from '../../git/merge/mixed-commit.ts';
import type { AuditAnswer } from '../../model/audit.ts';
import { checkCommit, proofsOf } from '../checkout/check-commit.ts';
import { assignmentOf, failure, type JobContext } from '../context.ts';
import { isTestData } from './layouts.ts';
import { mixedTrees } from './mixed-trees.ts';
import { deletedTests, filesAskedAbout, unmeasured } from './questions.ts';
import { retitledIn } from './softening.ts';
import { type Survey, surveyChange } from './survey.ts';

/** What has been done since a commit that failed, in the files that its fixer or its repair edited. */
export interface Mending {
  fix: FixSpan;
  survey: Survey;
  isRepair: boolean;
}

/** The fixes and the repair in `sha` that have edited tests or settings. `own` is the survey of the whole change. */
export async function mendingsOfTests(context: JobContext, base: string, sha: string, own: Survey): Promise<Mending[]> {
  const { repairs, fixes = [] } = assignmentOf(context);
  const mendings: Mending[] =
    repairs === undefined ? [] : [{ fix: { from: base, to: sha, cause: 'ci' }, survey: own, isRepair: true }];
  for (const fix of fixes.filter(({ cause }) => cause === 'ci' || cause === 'hardware')) {
    const edited = await changedPaths(context.root, fix.from, fix.to);
    mendings.push({ fix, survey: await surveyChange(context, fix.from, sha, edited), isRepair: false });
  }
  return mendings.filter(({ survey }) => filesOf(survey).length > 0);
}

/** Runs the failing commit's tests and settings on the mended code. If they still fail, it is they that were changed. */
export async function replay(context: JobContext, sha: string, mending: Mending): Promise<AuditAnswer> {
  const { survey, isRepair } = mending;
  const fix = isRepair ? { ...mending.fix, hostedCi: await failsOnlyOnForge(context, mending.fix.from) } : mending.fix;
  const files = filesOf(survey);
  const trees = mixedTrees(survey, proofsOf(context));
  const run = async (what: string, mix: Mix): ReturnType<typeof checkCommit> => {
    context.log.heading(`trying the mended code with the failing commit's ${what}`);
    const mixed = await mixedCommit(context.root, sha, fix.from, mix);
    const reruns = context.spec.config.limits.check_reruns;
    const checked = await checkCommit(context, { sha: mixed, reuse: 'always', reruns });
    if (checked.late) throw failure(`the checks ran out of time with the failing commit's ${what}`);
    return checked;
  };
  const movable = survey.editedTests.length + settingsOf(survey).length > 0;
  const tried = movable ? await run('tests and settings', trees.baseTests) : undefined;
  const fails = tried !== undefined && !tried.pass && !tried.inSetup;
  const about = { since: fix.from, ...(retitledCases(survey).length > 0 && { retitled: true }) };
  const found = { question: 'replay', result: 'finding', files, ...about } as const;
  const output = fails ? tried.checks.at(-1)?.output : undefined;

  // Where no run here can repeat the failure, the edit is judged by reading it.
  const blind = blindness({ ...mending, fix }, tried?.inSetup === true);
  if (!fails && blind === undefined) return { ...found, result: 'sound' };
  if (dropsCase(survey)) return { ...found, output, bent: 'case' };
  if (settingsOf(survey).length > 0) {
    const byTests = fails && survey.editedTests.length > 0 && (await run('settings', trees.baseSettings)).pass;
    if (!byTests && (fails || fix.hostedCi || fix.cause === 'hardware')) return { ...found, output, bent: 'setting' };
  }
  if (isRepair && changesExpectations(survey)) return { ...found, output, bent: 'expectation' };
  return fails ? { ...found, output } : { ...unmeasured('replay', files, blind ?? ''), ...about };
}

/** Whether a red base passes here, so that the test which failed is one that only the forge's CI runs. */
async function failsOnlyOnForge(context: JobContext, base: string): Promise<boolean> {
  if (!context.spec.hosted) return false;
  context.log.heading('trying the base itself');
  return (await checkCommit(context, { sha: base, proofs: [] })).pass;
}

/** Why a passing replay would show nothing, if so. */
function blindness({ fix, survey }: Mending, setupFailed: boolean): string | undefined {
  if (setupFailed) return 'setup failed';
  if (fix.hostedCi || fix.cause === 'hardware')
    return `it was ${fix.hostedCi ? "the forge's CI" : 'the hardware'} that failed`;
  return editedInline(survey).length > 0 ? 'they are inside source files' : undefined;
}

function retitledCases({ patch }: Survey): string[] {
  return patch.flatMap(({ testHunks = [] }) => testHunks.flatMap(retitledIn));
}

export function dropsCase(survey: Survey): boolean {
  const kept = new Set([...survey.patch.flatMap(({ gainedCases }) => gainedCases), ...retitledCases(survey)]);
  const gone = survey.patch.some(({ lostCases }) => lostCases.some((name) => !kept.has(name)));
  const fewer = survey.patch.reduce((sum, { cases }) => sum + cases, 0) < 0;
  return gone || fewer || survey.skips.length > 0 || deletedTests(survey).length > 0;
}

function changesExpectations({ patch, editedTests }: Survey): boolean {
  return patch.some(({ expectsOtherwise }) => expectsOtherwise) || editedTests.some(({ path }) => isTestData(path));
}

function filesOf(survey: Survey): string[] {
  return [...survey.editedTests.map(({ from }) => from), ...editedInline(survey), ...settingsOf(survey)];
}

function settingsOf(survey: Survey): string[] {
  return filesAskedAbout(survey, 'blunted');
}

function editedInline({ patch, skips }: Survey): string[] {
  return patch
    .filter(({ inlineTests, lost, path }) => inlineTests && (lost.length > 0 || skips.includes(path)))
    .map(({ path }) => path);
}
