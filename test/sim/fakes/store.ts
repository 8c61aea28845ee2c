import type { ZodType } from 'zod';
import type { Store } from '../../../src/engine/ports.ts';
import { type Job, jobSchema, type Work } from '../../../src/model/job.ts';
import { emptyLedger, type Ledger, ledgerSchema } from '../../../src/model/ledger.ts';
import { type Posted, withPosted } from '../../../src/model/posted.ts';

/** Every load gives the same frozen ledger, so code that edits what it was only given to read throws. */
export function fakeStore() {
  const write = newWriter();
  let kept = write(emptyLedger());
  let held = false;
  let inbox: Posted[] = [];
  const load = (): Ledger => inbox.reduce(withPosted, kept);
  const port: Store = {
    async lock() {
      if (held) return undefined;
      held = true;
      if (inbox.length > 0) [kept, inbox] = [write(load()), []];
      return async () => void (held = false);
    },
    load: async () => load(),
    post: async (posted) => void inbox.push(JSON.parse(JSON.stringify(posted))),
    hasPost: async () => inbox.length > 0,
    save: async (ledger) => void (kept = write(ledger)),
    record: async () => {},
  };
  return { port, saved: () => kept, holderDied: () => void (held = false) };
}

/** For benchmarks, where no process dies. */
export function storeInMemory(): ReturnType<typeof fakeStore> {
  let kept = emptyLedger();
  const store = fakeStore();
  const port: Store = { ...store.port, load: async () => kept, save: async (ledger) => void (kept = ledger) };
  return { ...store, port, saved: () => kept };
}

/** Most of a ledger is history, and writing that out at every save would take half of a seed's time. */
function newWriter() {
  const jobs = new WeakMap<Work, Job>();
  const lines = new WeakSet<object>();
  let last = { text: '', rest: emptyLedger() };

  function job(given: Job) {
    const known = jobs.get(given.work);
    if (known && JOB_KEYS.every((key) => known[key] === given[key])) return known;
    const made = stored(jobSchema, given);
    jobs.set(made.work, made);
    return made;
  }

  function line(given: Ledger['finished'][number]) {
    const made = lines.has(given) ? given : stored(ledgerSchema.shape.finished.element, given);
    lines.add(made);
    return made;
  }

  return ({ changes, finished, baseJobs, ...others }: Ledger): Ledger => {
    const bare = { ...others, changes: changes.map((change) => ({ ...change, jobs: [] })), finished: [], baseJobs: [] };
    const text = JSON.stringify(bare);
    if (text !== last.text) last = { text, rest: stored(ledgerSchema, bare) };
    return frozen({
      ...last.rest,
      changes: last.rest.changes.map((change, at) => ({ ...change, jobs: changes[at].jobs.map(job) })),
      finished: finished.map(line),
      baseJobs: baseJobs.map(job),
    });
  };
}

const JOB_KEYS = jobSchema.keyof().options;

/** As on the disk, a field that the schema lacks is lost, and a misshapen value is refused. */
function stored<T>(schema: ZodType<T>, value: T): T {
  return frozen(JSON.parse(JSON.stringify(schema.parse(value))));
}

function frozen<T>(value: T): T {
  if (!Object.isFrozen(value)) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}
