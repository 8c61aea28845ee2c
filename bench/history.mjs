import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { ratio, times } from './support/measure.mjs';
import { checklist, repository } from './support/repository.mjs';

const FINISHED = 5000;
const DAY = 86_400_000;

/** An idle tick after a long past. One task is really run, and its ledger line and events are copied, ten to a day. */
export async function measure() {
  const [old, fresh] = [repository(checklist(100, 99)), repository(checklist(100, 100))];
  old.run('run', '--until-idle');
  const ledger = old.ledger();
  const [line] = ledger.finished;
  const events = readFileSync(old.state('events.jsonl'), 'utf8');
  const finished = Array.from({ length: FINISHED }, (_, index) => ({
    ...line,
    task: `OLD-${index}`,
    pr: index + 1,
    at: line.at - ((FINISHED - index) * DAY) / 10,
  }));
  writeFileSync(old.state('ledger.json'), JSON.stringify({ ...ledger, finished }));
  writeFileSync(old.state('events.jsonl'), events.repeat(FINISHED));

  const took = times(
    21,
    () => old.run('tick'),
    () => fresh.run('tick'),
  );
  assert.equal(old.ledger().finished.length, FINISHED);
  return [ratio('Tick with 5,000 finished tasks against none', took, 'ms', 1.5)];
}
