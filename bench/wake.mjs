import { readdirSync, readFileSync, statSync } from 'node:fs';
import { median, ratio, times, until } from './support/measure.mjs';
import { checklist, repository } from './support/repository.mjs';

const TASKS = 8;
const STEPS = {
  implement: 'implementer to checks',
  verify: 'checks to review, with the push',
  review: "review to the next task's implementer, with the merge",
};

/** From one job's result until the next job's supervisor has claimed its folder, in a chain of tasks run by waking alone. */
export async function measure() {
  const project = repository(checklist(100, 100 - TASKS));
  project.run('tick', '--wake');
  const collected = () => project.ledger().finished.filter(({ leftover }) => !leftover).length;
  await until(() => collected() === TASKS, 'the tasks to merge');
  const [idle] = times(15, () => project.run('tick'));

  const jobs = readdirSync(project.state('jobs'))
    .sort()
    .map((id) => ({
      kind: id.split('-')[1],
      began: statSync(project.state('jobs', id, 'claim.json')).birthtimeMs,
      ended: JSON.parse(readFileSync(project.state('jobs', id, 'result.json'), 'utf8')).ended_at,
    }));
  const gaps = jobs.slice(1).map(({ began }, index) => ({ after: jobs[index].kind, ms: began - jobs[index].ended }));
  return Object.entries(STEPS).map(([kind, step]) => {
    const gap = median(gaps.filter(({ after }) => after === kind).map(({ ms }) => ms));
    return ratio(`Waking, against an idle tick: ${step}`, [gap, idle], 'ms', 3);
  });
}
