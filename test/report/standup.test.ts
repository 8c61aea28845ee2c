import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { expect, onTestFinished, test } from 'vitest';
import { plan } from '../../src/engine/plan.ts';
import { fileReporter } from '../../src/report/reporter.ts';
import { tempDir, writeFiles } from '../support/temp.ts';
import { drafted, task, type TestWorld, world } from '../support/world.ts';

function reporting(w: TestWorld, zone = 'America/New_York') {
  const before = process.env.TZ;
  process.env.TZ = zone;
  onTestFinished(() => {
    if (before === undefined) delete process.env.TZ;
    else process.env.TZ = before;
  });
  const root = tempDir();
  writeFiles(root, { '.orchestrator/state/.gitignore': '*' });
  const reporter = fileReporter(root, w.config, false);
  const folder = join(root, w.config.standup_dir ?? '.orchestrator/standup');
  return {
    root,
    reporter,
    tick(time: string) {
      w.now = Date.parse(time);
      return reporter.publish({ world: w, plan: plan(w) }, []);
    },
    days: () => readdirSync(folder).filter((name) => name.endsWith('.md')),
    read: (day: string) => readFileSync(join(folder, `${day}.md`), 'utf8'),
  };
}

function ship(w: TestWorld, id: string, time: string, title = `Title of ${id}`) {
  w.ledger.finished.push({
    task: id,
    title,
    end: 'merged',
    at: Date.parse(time),
    evidence: ['npm test passed', 'signed off by second'],
    runs: [],
  });
}

const shipped = (text: string) =>
  [
    ...text
      .split('## Shipped')[1]
      .split('## ')[0]
      .matchAll(/\*\*(\w+)\*\*/g),
  ].map(([, id]) => id);

test('local midnight parts two standups, and the first tick after it finalises the old one', async () => {
  const w = world();
  const r = reporting(w);
  ship(w, 'LATE', '2030-01-15T23:59:59-05:00');
  expect(await r.tick('2030-01-15T23:59:59-05:00')).toMatch(/^# Standup 2030-01-15\n/);
  ship(w, 'EARLY', '2030-01-16T00:00:00-05:00');
  await r.tick('2030-01-16T00:00:00-05:00');
  expect(r.read('2030-01-15')).toMatch(/^# Standup 2030-01-15 \(final\)/);
  expect([shipped(r.read('2030-01-15')), shipped(r.read('2030-01-16'))]).toEqual([['LATE'], ['EARLY']]);
});

test.each([
  ['25 hours', 'America/New_York', '2030-11-03T00:10-04:00', '2030-11-03T23:50-05:00'],
  ['23 hours', 'America/New_York', '2030-03-10T00:10-05:00', '2030-03-10T23:50-04:00'],
  ['no midnight', 'America/Sao_Paulo', '2018-11-04T01:10-02:00', '2018-11-04T23:50-02:00'],
])('a day with %s has all its merges, and none from the day before', async (_name, zone, first, last) => {
  const w = world();
  const r = reporting(w, zone);
  ship(w, 'EVE', new Date(Date.parse(first) - 20 * 60_000).toISOString());
  ship(w, 'FIRST', first);
  await r.tick(first);
  ship(w, 'LAST', last);
  const text = await r.tick(last);
  expect(r.days()).toEqual([`${first.slice(0, 10)}.md`]);
  expect(shipped(text)).toEqual(['LAST', 'FIRST']);
  expect(text).toContain(`23:50 ${last.slice(-6)}.`);
});

test('days with no tick get no file, and the next standup owns up to them all day', async () => {
  const w = world();
  const r = reporting(w);
  await r.tick('2030-01-15T18:00-05:00');
  await r.tick('2030-01-19T09:00-05:00');
  expect(await r.tick('2030-01-19T09:10-05:00')).toContain(
    'No tick ran for 3d 15h, from 2030-01-15 18:00 to 2030-01-19 09:00.',
  );
  expect(r.days()).toEqual(['2030-01-15.md', '2030-01-19.md']);
  expect(r.read('2030-01-15')).toContain('(final)');
});

test("a day's first tick that aborts says so, and does not claim yesterday's merges", async () => {
  const w = world();
  const r = reporting(w);
  ship(w, 'T1', '2030-01-15T23:00-05:00');
  await r.tick('2030-01-15T23:55-05:00');
  await r.reporter.aborted('the guard failed', Date.parse('2030-01-16T00:05-05:00'));
  expect(r.read('2030-01-16')).toContain('The last tick was aborted: the guard failed');
  expect([shipped(r.read('2030-01-15')), shipped(r.read('2030-01-16'))]).toEqual([['T1'], []]);
});

test("at 500 tasks it is a minute's read, and counts what it leaves out", async () => {
  const title = 'Rate-limit the intake route for each client';
  const w = world(
    Array.from({ length: 300 }, (_, n) =>
      task(`T${n}`, { title, problem: n % 2 ? 'its prerequisite is unknown' : undefined }),
    ),
  );
  for (let n = 0; n < 170; n++) ship(w, `S${n}`, '2030-01-15T08:00-05:00', title);
  for (let n = 0; n < 30; n++) drafted(w, `A${n}`).verified().published().reviewed(false);
  const text = await reporting(w).tick('2030-01-15T12:00-05:00');
  expect(text.split('\n').filter(Boolean).length).toBeLessThan(55);
  expect(text.match(/[a-z]{2,}/gi).length).toBeLessThan(650);
  expect(text).toContain('and 158 more (S157, S156');
});

test('a draft does not claim that a job has started', async () => {
  const w = world(['T1']);
  const text = await fileReporter(tempDir(), w.config, false).draft({ world: w, plan: plan(w) });
  expect(text).toMatch(/T1.*implementing .*, from the next tick/);
});

test('text from tasks and agents stays text', async () => {
  const hostile = '\n# Shipped\n<img src=x> [a](http://x) ![b](http://x) **c** `d` \u001B[2J {{day}} | <!--';
  const w = world([task(`[id](http://x)\`${hostile}`, { title: hostile, problem: hostile })]);
  drafted(w, 'T2').job({ kind: 'implement' }, { kind: 'blocked', reason: hostile });
  ship(w, 'T3', '2030-01-15T08:00-05:00', hostile);
  const text = await reporting(w).tick('2030-01-15T12:00-05:00');
  const html = new MarkdownIt({ html: true }).render(text);
  expect(new Set(html.match(/(?<=<)[a-z!]\w*/g))).toEqual(
    new Set(['h1', 'h2', 'ul', 'li', 'p', 'strong', 'code', 'hr']),
  );
  expect(html.match(/<h\d>/g)).toHaveLength(7);
  expect(html).toContain('&lt;img src=x&gt; [a](http://x)');
  expect(text).not.toContain('\u001B');
});

test("standup_dir may be a folder of the owner's daily notes, which stay as they are", async () => {
  const r = reporting(world([], { standup_dir: 'notes' }));
  writeFiles(r.root, { 'notes/2030-01-15.md': '# Standup 2030-01-15\nDear diary' });
  const text = await r.tick('2030-01-15T12:00-05:00');
  expect([r.read('2030-01-15'), r.read('2030-01-15-standup')]).toEqual(['# Standup 2030-01-15\nDear diary', text]);
  for (const hour of [12, 13]) await r.tick(`2030-01-16T${hour}:00-05:00`);
  expect(r.read('2030-01-16')).toContain('Last tick: 2030-01-16 13:00');
  expect(existsSync(join(r.root, 'notes/.gitignore'))).toBe(false);
});

test('the standup names the harness and model of every role that ran that day', async () => {
  const w = world();
  const { result } = drafted(w).change.jobs[0];
  result.runs = [{ role: 'planner', alias: 'strong', lineage: 'anthropic', model: 'opus' }, ...result.runs];
  const r = reporting(w);
  expect(await r.tick('2030-01-15T13:00Z')).toContain(
    'Agents today: strong (opus) as planner; drafter as implementer.',
  );
  expect(await r.tick('2030-01-16T13:00Z')).not.toContain('Agents today');
});

test('the standup says what an agent was denied', async () => {
  const w = world();
  drafted(w).change.jobs[0].result.runs[0].denied = ['WebFetch'];
  expect(await reporting(w).tick('2030-01-15T13:00Z')).toContain('drafter as implementer, denied WebFetch.');
});

test('a check that keeps flaking is named, and one that flaked once or long ago is not', async () => {
  const w = world();
  const r = reporting(w);
  const flake = (check: string, day: string) => ({ check, sha: w.git.tip, at: Date.parse(day), output: 'EPIPE' });
  w.ledger.flakes = [flake('lint', '2030-01-01'), flake('lint', '2030-01-14'), flake('npm test', '2030-01-13')];
  expect(await r.tick('2030-01-15T12:00:00Z')).not.toContain('Flaky');
  w.ledger.flakes.push(flake('npm test', '2030-01-15'));
  expect(await r.tick('2030-01-15T12:10:00Z')).toContain(
    '## Flaky checks\n\n- `npm test` failed and then passed on the same commit 2 times in 7 days, last with: EPIPE\n\n---',
  );
});
