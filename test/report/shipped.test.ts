import { expect, test } from 'vitest';
import { descriptionOf, shippedOf } from '../../src/engine/change/account.ts';
import { plan } from '../../src/engine/plan.ts';
import { linkedItem } from '../../src/report/notices/links.ts';
import { standupData } from '../../src/report/standup/data.ts';
import { renderStandup } from '../../src/report/standup/standup.ts';
import { newDependencies } from '../../src/worker/audit/dependencies.ts';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';
import { drafted, mergeable, world } from '../support/world.ts';

const says = (one, words: object) => Object.assign(one.change.jobs.at(-1).result.outcome, words);

test('the standup says what a merge did, what to read first, and that it was reverted', async () => {
  const w = world([], {}, { hosted: true });
  const one = drafted(w);
  says(one, {
    summary: '## Summary\n\nDone.\n\nThe API now returns an object. I ran the tests.',
    commits: ['feat!: return an object'],
  });
  one
    .verified({ size: { added: 10, removed: 400 }, dependencies: ['left-pad'], deletedTests: ['a.test.js'] })
    .published()
    .reviewed();
  says(one, { findings: 'Fine.\n**Caveat:** it is slow on long lists' });
  Object.assign(one.change, { url: 'https://forge.example/pulls/1' });
  one.pull!.state = 'merged';
  const standup = () => renderStandup({ at: w.now, standup: standupData({ world: w, plan: plan(w) }, []) }, false);
  const [first, shipped] = (await standup()).split('## Read these first')[1].split('## ');
  expect(first).toMatch(
    /breaking change.*new dependencies: left-pad.*slow on long lists.*tests: a.test.js.*deletion: 400 lines/,
  );
  expect(shipped).toContain('The API now returns an object. (+10 −400 in 1 file) [#1](https://forge.example/pulls/1)');

  w.ledger = plan(w).ledger;
  w.ledger.finished[0].reverted = { commit: w.git.tip, reason: 'It breaks logins' };
  expect(await standup()).toContain('REVERTED (It breaks logins)');
});

test('only a merge that nobody reviewed is said to be unreviewed', () => {
  const w = world();
  const [unread, read] = [drafted(w).verified(), mergeable(w, 'T2')];
  expect(shippedOf(unread.change, unread.facts.head!).cautions).toEqual([{ kind: 'unreviewed' }]);
  expect(shippedOf(read.change, read.facts.head!).cautions).toEqual([]);
});

test('a description has no claim that a fix has superseded, and no follow-up', () => {
  const one = drafted(world());
  says(one, { summary: 'It returns a list.\nFOLLOW-UP: Add a log' });
  says(one.fixed('rebase'), { summary: 'I resolved the conflict.' });
  expect(descriptionOf(one.change)).toBe('It returns a list.');
  says(one.fixed('review'), { summary: 'I made it an object.' });
  expect(descriptionOf(one.change)).toBe('I made it an object.');
  says(one.fixed('review'), { summary: 'Renamed.\n```description\nIt returns an object.\n```' });
  expect(descriptionOf(one.change)).toBe('It returns an object.');
});

test('a notice links to the pull request, or to the dashboard for what was never pushed', () => {
  const w = world([], { merge: { auto: false } }, { hosted: true });
  mergeable(w).change.url = 'https://forge.example/pulls/1';
  drafted(w, 'T2')
    .verified({ files: ['LICENSE'] })
    .explained()
    .reviewed();
  const view = { world: w, plan: plan(w) };
  expect(view.plan.actionItems.map((item) => linkedItem(view, item, 'http://box/w/repo').url)).toEqual([
    'https://forge.example/pulls/1',
    'http://box/w/repo/task?id=T2',
  ]);
});

test('a package that a manifest newly names is a new dependency, and a newer version is not', async () => {
  const p = project({ remote: false, files: { 'package.json': '{"dependencies":{"old":"1"}}' } });
  const files = {
    'package.json': '{"dependencies":{"old":"2"},"devDependencies":{"fresh":"1"},"scripts":{"test":"x"}}',
    'py/pyproject.toml': '[project]\ndependencies = ["httpx>=1"]\n[project.optional-dependencies]\ndev = ["ruff"]\n',
    'go.mod': 'module a\n\ngo 1.22\n\nrequire (\n\tx.example/direct v1.0.0\n\tx.example/other v1.0.0 // indirect\n)\n',
    'Cargo.toml': 'not [toml',
  };
  writeFiles(p.root, files);
  p.git('add', '--all');
  p.git('commit', '--message', 'More');
  expect(await newDependencies(p.root, 'HEAD^', 'HEAD', Object.keys(files))).toEqual([
    'fresh',
    'httpx',
    'ruff',
    'x.example/direct',
  ]);
});
