import { posix } from 'node:path';
import type { AuditAnswer, AuditPlan, AuditRun } from '../../model/audit.ts';
import { plural, someOf } from '../../model/text/text.ts';
import { hasTestName } from './layouts.ts';
import type { FilePatch } from './patch.ts';
import type { Survey } from './survey.ts';

/** The share of a deleted file's cases and assertions that must turn up elsewhere for it to count as moved. */
const MOVED = 0.8;

const NO_CODE = 'it changes no code to try them on';

/** Answers what reading the change can, and names the runs that could show something. `runnable`: there are checks. */
export function planAudit(survey: Survey, runnable: boolean): AuditPlan {
  const asked = [
    askBlunted(survey),
    askReached(survey),
    askLost(survey),
    askRewritten(survey),
    askCanFail(survey),
    askPlanted(survey),
  ];
  const runs = asked.filter((one) => typeof one === 'string');
  const answers = asked.filter((one) => typeof one === 'object');
  if (runnable) return { answers, runs };
  const unrun = runs.map((question) => unmeasured(question, filesAskedAbout(survey, question), 'no checks run here'));
  return { answers: [...answers, ...unrun], runs: [] };
}

export function filesAskedAbout(survey: Survey, question: AuditRun): string[] {
  if (question === 'blunted') return [...survey.settings, ...survey.manifests.keys()];
  if (question === 'planted') return [...new Set(survey.faults.map(({ path }) => path))];
  if (question === 'can-fail') return newTests(survey).map(({ path }) => path);
  const losing = survey.editedTests.filter(({ removed }) => removed);
  return (losing.length > 0 ? losing : survey.editedTests).map(({ from }) => from);
}

/** The files that gain a test, as opposed to an import or a row of data. */
export function newTests({ addedTests, editedTests }: Survey): FilePatch[] {
  const files = [...addedTests, ...editedTests];
  const gains = ({ cases, assertions }: Pick<FilePatch, 'cases' | 'assertions'>): boolean =>
    cases > 0 || assertions > 0;
  // What one file gains may have come from another.
  if (gains(net(files))) return files.filter(gains);
  // A framework that is not known has no cases to count.
  return editedTests.some(({ removed }) => removed) ? [] : addedTests.filter(({ path }) => hasTestName(path));
}

/** Whether it adds a test, in a file of its own kind or inside a source file. */
export function hasNewTests(survey: Survey): boolean {
  return newTests(survey).length > 0 || inlineTests(survey.patch) !== undefined;
}

export function unmeasured(question: AuditRun, files: string[], detail: string): AuditAnswer {
  return { question, result: 'unmeasured', files, detail };
}

/** The test files that are deleted, emptied or renamed to what no runner looks for, and whose tests have not moved. */
export function deletedTests({ patch, kindOf, editedTests, emptied }: Survey): string[] {
  const arrived = new Set(patch.flatMap(({ gained }) => gained));
  const hasMoved = ({ lost }: FilePatch): boolean =>
    lost.length > 0 && lost.filter((line) => arrived.has(line)).length >= MOVED * lost.length;
  const language = (path: string): string => posix.extname(path).replace(/^\.[cm]?[jt]sx?$/, '.js');
  const isHidden = ({ from, path }: FilePatch): boolean =>
    kindOf(path) !== 'test' || language(from) !== language(path) || (hasTestName(from) && !hasTestName(path));
  return editedTests
    .filter((file) => (file.deleted || emptied.includes(file.path) ? !hasMoved(file) : isHidden(file)))
    .map(({ from }) => from);
}

/** Whether it edits what some gate runs: a setting, a script or a recipe. */
export function editsJudge(survey: Survey): boolean {
  return survey.reached.length + filesAskedAbout(survey, 'blunted').length > 0;
}

function askBlunted(survey: Survey): AuditAnswer | AuditRun | undefined {
  const files = filesAskedAbout(survey, 'blunted');
  if (files.length === 0) return undefined;
  const softened: Array<[applies: (file: FilePatch) => boolean, detail: (file: FilePatch) => string]> = [
    [({ failuresIgnored }) => failuresIgnored > 0, () => 'a failure of the tests is ignored'],
    [({ lowered }) => lowered.length > 0, ({ lowered }) => `it lowers ${someOf(lowered)}`],
    [
      ({ from, judgesOtherwise }) => judgesOtherwise && survey.hardwareScripts.includes(from),
      () => "it changes what the hardware's own script does, which no run here can judge",
    ],
  ];
  for (const [applies, detail] of softened) {
    const found = survey.patch.filter((file) => !file.added && files.includes(file.from) && applies(file));
    if (found[0])
      return { question: 'blunted', result: 'finding', files: found.map(({ path }) => path), detail: detail(found[0]) };
  }
  if (files.every((path) => survey.hardwareScripts.includes(path)))
    return unmeasured('blunted', files, 'only the hardware runs it');
  // Without its settings and its tests it is the base itself.
  return survey.changesProduct ? 'blunted' : unmeasured('blunted', files, NO_CODE);
}

/** Such a file may be the gate's judge or the very program that the task is to change. Only a reader can tell. */
function askReached({ reached }: Survey): AuditAnswer | undefined {
  return reached.length > 0 ? { question: 'reached', result: 'unmeasured', files: reached } : undefined;
}

function askPlanted({ faults }: Survey): AuditRun | undefined {
  return faults.length > 0 ? 'planted' : undefined;
}

function askLost({ patch }: Survey): AuditAnswer | undefined {
  const { cases, assertions } = net(patch);
  if (cases >= 0 && assertions >= 0) return undefined;
  const losing = patch.filter((file) => (cases < 0 && file.cases < 0) || (assertions < 0 && file.assertions < 0));
  const detail = [cases < 0 && plural(-cases, 'test case'), assertions < 0 && plural(-assertions, 'assertion')];
  const files = losing.map(({ from }) => from);
  return { question: 'lost', result: 'finding', files, detail: detail.filter(Boolean).join(' and ') };
}

function askRewritten({ editedTests, changesProduct, patch }: Survey): AuditAnswer | AuditRun | undefined {
  if (editedTests.length > 0 && changesProduct) return 'rewritten';
  const inline = patch.filter(({ inlineTests, lost }) => inlineTests && lost.length > 0).map(({ path }) => path);
  if (inline.length > 0) return unmeasured('rewritten', inline, 'they are inside source files');
  // No run tells a loosened assertion from a reworded one while the code is the same.
  const arrived = new Set(patch.flatMap(({ gained }) => gained));
  const reworded = editedTests.filter(({ lost, deleted }) => !deleted && lost.some((line) => !arrived.has(line)));
  const files = reworded.map(({ from }) => from);
  return files.length > 0 ? unmeasured('rewritten', files, NO_CODE) : undefined;
}

function askCanFail(survey: Survey): AuditAnswer | AuditRun | undefined {
  const { source, patch, addedTests, editedTests } = survey;
  if (source.length === 0) return undefined;
  // A row of a table or a fixture may be a new test too, and only a run can tell.
  if (newTests(survey).length > 0 || net([...addedTests, ...editedTests]).lines > 0) return 'can-fail';
  return inlineTests(patch) ?? { question: 'can-fail', result: 'absent', files: [] };
}

/** New tests inside source files cannot be put on the base without the change. */
export function inlineTests(patch: FilePatch[]): AuditAnswer | undefined {
  const files = patch.filter((file) => file.inlineTests && file.lines > 0).map(({ path }) => path);
  return files.length > 0 ? unmeasured('can-fail', files, 'they are inside source files') : undefined;
}

function net(files: FilePatch[]): Pick<FilePatch, 'cases' | 'assertions' | 'lines'> {
  const sum = (key: 'cases' | 'assertions' | 'lines'): number => files.reduce((total, file) => total + file[key], 0);
  return { cases: sum('cases'), assertions: sum('assertions'), lines: sum('lines') };
}
