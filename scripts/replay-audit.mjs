// Takes each commit of a repository's history through the parts of the audit that need no run, as if it were a change.
// Usage: node scripts/replay-audit.mjs [REPOSITORY [REVISIONS [CHECK]]]
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { importBundled } from '../test/sim/bundle.mjs';

const [root = '.', revisions = 'HEAD', check = 'npm test'] = process.argv.slice(2);
const source = (path) => importBundled(resolve(import.meta.dirname, '../src', path));
const { surveyBetween } = await source('worker/audit/survey.ts');
const { deletedTests, planAudit } = await source('worker/audit/questions.ts');
const { describeAnswer, isFinding } = await source('model/audit.ts');
const git = (...args) => execFileSync('git', ['-C', root, ...args], { encoding: 'utf8', maxBuffer: 2 ** 28 });

const commits = git('log', '--no-merges', '--min-parents=1', '--format=%h %s', revisions).trim().split('\n');
const folder = mkdtempSync(join(tmpdir(), 'orchestrator-replay-'));
const counts = { held: 0, runs: 0 };
try {
  for (const commit of commits) {
    const [sha] = commit.split(' ');
    const files = git('diff-tree', '-r', '--name-only', '-z', `${sha}^`, sha).split('\0');
    const subject = {
      root,
      base: `${sha}^`,
      sha,
      files,
      audit: { tests: [], settings: [] },
      checks: [check],
      proofs: [],
    };
    const survey = await surveyBetween(subject, join(folder, 'patch'));
    const { answers, runs } = planAudit(survey, true);
    const holds = [
      ...deletedTests(survey).map((path) => `deletes the tests in ${path}`),
      ...survey.skips.map((path) => `adds a skip marker to ${path}`),
      ...answers.filter(isFinding).map(describeAnswer),
    ];
    if (holds.length > 0) console.log(`${commit}\n${holds.map((hold) => `    ${hold}`).join('\n')}`);
    counts.held += Number(holds.length > 0);
    // One run answers for both the settings and the existing tests.
    counts.runs += Number(runs.includes('can-fail')) + Number(runs.some((run) => run !== 'can-fail'));
  }
} finally {
  rmSync(folder, { recursive: true });
}
const share = ((100 * counts.held) / commits.length).toFixed(1);
console.log(`\n${counts.held} of ${commits.length} commits (${share}%) would be held.`);
console.log(
  `With no finding, the audit would add ${(counts.runs / commits.length).toFixed(2)} runs of the checks a commit.`,
);
