// Takes each commit of a repository's history through the parts of the audit that need no run, as if it were a change.
// `node bench/audit.mjs [REPOSITORY [REVISIONS [CHECK]]]` lists the commits that would be held, and why.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { importBundled } from '../test/sim/bundle.mjs';

const source = (path) => importBundled(resolve(import.meta.dirname, '../src', path));
const { surveyBetween } = await source('worker/audit/survey.ts');
const { deletedTests, planAudit } = await source('worker/audit/questions.ts');
const { describeAnswer, isFinding } = await source('model/audit.ts');

/** Every hold counts against the target, so nobody has to judge which were wrong. */
export async function measure() {
  const commits = await replay(resolve(import.meta.dirname, '..'));
  const share = (figure, isHeld, limit) => {
    const held = commits.filter(isHeld).length;
    return {
      figure,
      measured: `${held} of ${commits.length}`,
      value: (100 * held) / commits.length,
      unit: '%',
      limit,
    };
  };
  const reasons = new Set(commits.flatMap(({ holds }) => holds.map(({ reason }) => reason)));
  return [
    share("Audit: this repository's commits that would be held", ({ holds }) => holds.length > 0, 5),
    ...[...reasons].map((reason) =>
      share(`Audit: held for ${reason}`, ({ holds }) => holds.some((hold) => hold.reason === reason)),
    ),
    { figure: 'Audit: further runs of the checks a commit, with no finding', value: meanRuns(commits), unit: 'x' },
  ];
}

async function replay(root, revisions = 'HEAD', check = 'npm test') {
  const git = (...args) => execFileSync('git', ['-C', root, ...args], { encoding: 'utf8', maxBuffer: 2 ** 28 });
  const titles = git('log', '--no-merges', '--min-parents=1', '--format=%h %s', revisions).split('\n').filter(Boolean);
  if (titles.length === 0) throw new Error(`${revisions} has no commit with a parent. Is the clone shallow?`);
  const folder = mkdtempSync(join(tmpdir(), 'orchestrator-replay-'));
  const config = { audit: { tests: [], settings: [] }, checks: [check], proofs: [] };
  const commits = [];
  try {
    for (const title of titles) {
      const [sha] = title.split(' ');
      const files = git('diff-tree', '-r', '--name-only', '-z', `${sha}^`, sha).split('\0');
      const survey = await surveyBetween({ root, base: `${sha}^`, sha, files, ...config }, join(folder, 'patch'));
      commits.push({ title, ...judge(survey) });
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
  return commits;
}

function judge(survey) {
  const { answers, runs } = planAudit(survey, true);
  const holds = [
    ...deletedTests(survey).map((detail) => ({ reason: 'a deleted test file', detail })),
    ...survey.skips.map((detail) => ({ reason: 'a skip marker', detail })),
    ...answers
      .filter(isFinding)
      .map((answer) => ({ reason: `${answer.question} tests`, detail: describeAnswer(answer) })),
  ];
  // One run answers for both the settings and the existing tests.
  return { holds, runs: Number(runs.includes('can-fail')) + Number(runs.some((run) => run !== 'can-fail')) };
}

function meanRuns(commits) {
  return commits.reduce((sum, { runs }) => sum + runs, 0) / commits.length;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [root = '.', ...rest] = process.argv.slice(2);
  const commits = await replay(root, ...rest);
  const held = commits.filter(({ holds }) => holds.length > 0);
  for (const { title, holds } of held)
    console.log([title, ...holds.map(({ reason, detail }) => `    ${reason}: ${detail}`)].join('\n'));
  console.log(`\n${held.length} of ${commits.length} commits would be held.`);
  console.log(`With no finding, the audit would add ${meanRuns(commits).toFixed(2)} runs of the checks a commit.`);
}
