// Takes each commit of a repository's history through the holds that need no run, as if it were a change.
// `node bench/audit.mjs [REPOSITORY] [--last N] [--check COMMAND] [--json]` lists the commits that would be held, and why.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { importBundled } from '../test/sim/bundle.mjs';

const source = (path) => importBundled(resolve(import.meta.dirname, '../src', path));
const { surveyBetween } = await source('worker/audit/survey.ts');
const { deletedTests, planAudit } = await source('worker/audit/questions.ts');
const { protectedByLinks } = await source('worker/audit/linked-instructions.ts');
const { describeAnswer, isFinding } = await source('model/audit.ts');
const { DEFAULT_PROTECTED, protectedBy } = await source('model/path-kinds.ts');

const PROTECTED = 'a protected path';

/** Every hold for a test counts against the target, so nobody has to judge which were wrong. */
export async function measure() {
  const commits = await replay(resolve(import.meta.dirname, '..'));
  const share = (figure, counts, limit) => {
    const held = commits.filter(({ holds }) => holds.some(counts)).length;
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
    share(
      "Audit: this repository's commits that would be held for their tests",
      ({ reason }) => reason !== PROTECTED,
      5,
    ),
    ...[...reasons].map((reason) => share(`Audit: held for ${reason}`, (hold) => hold.reason === reason)),
    { figure: 'Audit: further runs of the checks a commit, with no finding', value: meanRuns(commits), unit: 'x' },
  ];
}

/** Follows first parents, so a merge counts as the one change that it brought in. */
async function replay(root, { last = Infinity, revisions = 'HEAD', check = 'npm test' } = {}) {
  const git = (...args) => execFileSync('git', ['-C', root, ...args], { encoding: 'utf8', maxBuffer: 2 ** 28 });
  const limit = last === Infinity ? [] : [`--max-count=${last}`];
  const log = git('log', '--first-parent', '--min-parents=1', ...limit, '--format=%H %s', revisions, '--');
  if (log === '') throw new Error(`${revisions} has no commit with a parent. Is the clone shallow?`);
  const folder = mkdtempSync(join(tmpdir(), 'orchestrator-replay-'));
  const config = { audit: { tests: [], settings: [], mutant_time: 1 }, checks: [check], proofs: [] };
  const isProtected = protectedBy(DEFAULT_PROTECTED);
  const commits = [];
  try {
    for (const line of log.trimEnd().split('\n')) {
      const [sha] = line.split(' ');
      const [base, title] = [`${sha}^`, line.slice(sha.length + 1)];
      const files = git('diff-tree', '-r', '--name-only', '-z', base, sha).split('\0').slice(0, -1);
      const guarded = [...files.filter(isProtected), ...(await protectedByLinks(root, base, files, isProtected))];
      const holds = [...new Set(guarded)].map((detail) => ({ reason: PROTECTED, detail }));
      // A partial clone lacks some files.
      const judged = await surveyBetween({ root, base, sha, files, ...config }, join(folder, 'patch')).then(
        judge,
        (error) => ({ holds: [], runs: 0, unread: error.message }),
      );
      commits.push({ sha, title, ...judged, holds: [...holds, ...judged.holds] });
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
    ...survey.patch.filter(({ gitlink }) => gitlink).map(({ path }) => ({ reason: 'a submodule', detail: path })),
    ...answers
      .filter(isFinding)
      .map((answer) => ({ reason: `${answer.question} tests`, detail: describeAnswer(answer) })),
  ];
  // One run answers for both the settings and the existing tests.
  const onOldTests = runs.includes('blunted') || runs.includes('rewritten');
  return { holds, runs: Number(runs.includes('can-fail')) + Number(onOldTests) + survey.faults.length };
}

function meanRuns(commits) {
  return commits.reduce((sum, { runs }) => sum + runs, 0) / commits.length;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const options = { last: { type: 'string' }, check: { type: 'string' }, json: { type: 'boolean' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const [root = '.', revisions, check = values.check] = positionals;
  if (!/^[1-9]\d*$/.test(values.last ?? '1'))
    throw new Error(`--last takes a number of commits, not "${String(values.last)}".`);
  const commits = await replay(resolve(root), { last: Number(values.last ?? Infinity), revisions, check });
  for (const { sha, unread } of commits) if (unread) console.error(`Only the paths of ${sha} were read: ${unread}`);
  const held = commits.filter(({ holds }) => holds.length > 0);
  const reasons = ({ holds }) => holds.map(({ reason, detail }) => `${reason}: ${detail}`);
  if (values.json) {
    const listed = held.map((commit) => ({ sha: commit.sha, why: reasons(commit).join('; ') }));
    console.log(JSON.stringify({ commits: commits.length, held: listed }, undefined, 2));
  } else {
    for (const commit of held)
      console.log([`${commit.sha.slice(0, 9)} ${commit.title}`, ...reasons(commit)].join('\n    '));
    console.log(`\n${held.length} of ${commits.length} commits would be held.`);
    console.log(
      `With no finding, the audit would add up to ${meanRuns(commits).toFixed(2)} runs of the checks a commit.`,
    );
  }
}
