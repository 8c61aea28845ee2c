import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { peakMemory, ratio, times, until } from './support/measure.mjs';
import { checklist, repository } from './support/repository.mjs';

/** A dry run with ten times as many changes that are published. The plan verifies each again, which is its dearest case. */
export async function measure() {
  const pair = [await withChanges(200), await withChanges(20)];
  const args = ['tick', '--dry-run', '--json'];
  return [
    ratio(
      'Dry run, 200 open changes against 20: time',
      times(11, ...pair.map((one) => () => one.run(...args))),
      'ms',
      10,
    ),
    ratio(
      'Dry run, 200 open changes against 20: memory',
      pair.map((one) => peakMemory(one, ...args)),
      'MB',
      10,
    ),
  ];
}

/** One change is really run as far as its review. The others are copies, each with a commit and a branch of its own. */
async function withChanges(count) {
  const roadmap = checklist(count, 0, () => 0);
  const project = repository(roadmap, 'caps: { open: 1 }');
  const { git, exec, run } = project;
  project.stall('reviewer');
  run('tick', '--wake');
  await until(() => project.calls().includes('reviewer'), 'the review to start');
  rmSync(project.state('wake.json'));
  run('stop');

  const ledger = project.ledger();
  const [first] = ledger.changes;
  const text = JSON.stringify({ ...first, jobs: first.jobs.filter(({ work }) => work.kind !== 'review') });
  for (let pr = 2; pr <= count; pr++) {
    const head = git('commit-tree', '-p', first.base, '-m', `T${pr}`, `${first.pushed.sha}^{tree}`);
    ledger.changes.push({ ...JSON.parse(text.replaceAll(first.pushed.sha, head).replace(/\bT1\b/g, `T${pr}`)), pr });
  }
  const input = ledger.changes.map(({ branch, pushed }) => `update refs/heads/${branch} ${pushed.sha}\n`).join('');
  exec('git', ['update-ref', '--stdin'], { input });
  git('push', '--all', 'origin');
  writeFileSync(project.state('ledger.json'), JSON.stringify({ ...ledger, mode: 'running', next_change: count + 1 }));

  const { actions, waits } = JSON.parse(run('tick', '--dry-run', '--json')).plan;
  assert.equal(new Set(actions.map(({ task }) => task)).size, count, waits[0]?.detail);
  return project;
}
