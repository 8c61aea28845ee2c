import { adopt } from '../../engine/change/adopt.ts';
import { type Draft, newDraft, note } from '../../engine/draft.ts';
import { hardwareKey } from '../../engine/gates/hardware.ts';
import type { World } from '../../engine/world.ts';
import type { Pull } from '../../model/forge.ts';
import type { Ledger } from '../../model/ledger.ts';
import type { Event } from '../../model/plan.ts';
import { oneLine } from '../../model/text/text.ts';
import { addJob, hardwareResult, type PullEntry, type PythonLedger } from './python-ledger.ts';

/** What became of one entry of the Python ledger. */
export interface Imported {
  pr: number | null;
  task: string | null;
  adopted: boolean;
  hardware: 'pass' | 'fail' | null;
  detail: string;
}

export interface TakeOver {
  ledger: Ledger;
  events: Event[];
  entries: Imported[];
}

/** Adopts the open pull requests that the Python ledger knows, with the hardware results that still hold. */
export function takeOver(world: World, old: PythonLedger, lineage: string): TakeOver {
  if ('unknown' in world.forge)
    throw new Error(`The forge could not be read, so nothing was imported: ${world.forge.unknown}`);
  const draft = newDraft(world);
  const open = world.forge.hosted ? world.forge.pulls.filter(({ state }) => state === 'open') : [];
  const numbers = new Set(old.pulls.keys());
  const unpublished: Imported[] = [];
  for (const { name, branch, pr_number } of old.dispatches) {
    const number = pr_number ?? open.find((pull) => !pull.fork && pull.branch === (branch ?? name))?.number;
    if (number) numbers.add(number);
    else
      unpublished.push({
        ...left('it has no pull request, so it starts afresh if it is still open. Stop any agent on it'),
        task: name,
      });
  }

  const absent = world.forge.hosted ? 'it is no longer open' : 'the local forge has no pull requests';
  const entries = [...numbers].map((pr): Imported => {
    const pull = open.find(({ number }) => number === pr);
    return { ...(pull ? importPull(draft, pull, old.pulls.get(pr), lineage) : left(absent)), pr };
  });
  const all = [...entries, ...unpublished];
  const message = `imported ${entries.filter(({ adopted }) => adopted).length} of the Python ledger's ${all.length} entries`;
  note(draft, { kind: 'imported', message });
  return { ledger: draft.ledger, events: draft.events, entries: all };
}

function importPull(
  draft: Draft<'changes' | 'decisions'>,
  pull: Pull,
  entry: PullEntry | undefined,
  lineage: string,
): Imported {
  const known = [...draft.ledger.changes, ...draft.ledger.finished].find(({ pr }) => pr === pull.number);
  if (known) return { ...left('it has already been taken over'), task: known.task };
  if (pull.fork) return left('it comes from a fork');
  if (pull.draft) return left(`it is a draft. When it is ready: orchestrator adopt ${pull.number}`);

  const change = adopt(draft, pull, { lineage });
  const gate = draft.config.hardware;
  const result = gate && hardwareResult(entry, pull.head);
  if (gate && result) addJob(change, { kind: 'hardware', sha: pull.head, key: hardwareKey(gate) }, result, draft.now);
  const why = gate ? "it does not name the head's full SHA" : 'the config has no hardware gate';
  const written = oneLine(entry?.hw_result ?? '', 20);
  const hardware = written && (result ? `, with its hardware ${written}` : `, without its hardware ${written}: ${why}`);
  return {
    pr: pull.number,
    task: change.task,
    adopted: true,
    hardware: result ? (result.pass ? 'pass' : 'fail') : null,
    detail: `adopted${hardware}`,
  };
}

function left(why: string): Imported {
  return { pr: null, task: null, adopted: false, hardware: null, detail: `left: ${why}` };
}
