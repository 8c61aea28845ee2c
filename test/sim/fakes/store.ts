import type { ZodType } from 'zod';
import type { Store } from '../../../src/engine/ports.ts';
import { type Job, jobSchema } from '../../../src/model/job.ts';
import { emptyLedger, type Ledger, ledgerSchema } from '../../../src/model/ledger.ts';
import { type Posted, withPosted } from '../../../src/model/posted.ts';

/** Every load gives the same frozen ledger, so code that edits what it was only given to read throws. */
export function fakeStore() {
  let kept = write(emptyLedger());
  let held = false;
  let inbox: Posted[] = [];
  const load = (): Ledger => inbox.reduce(withPosted, kept);
  const port: Store = {
    async lock() {
      if (held) return undefined;
      held = true;
      if (inbox.length > 0) [kept, inbox] = [write(load(), kept), []];
      return async () => void (held = false);
    },
    load: async () => load(),
    post: async (posted) => void inbox.push(JSON.parse(JSON.stringify(posted))),
    hasPost: async () => inbox.length > 0,
    save: async (ledger) => void (kept = write(ledger, kept)),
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

const [CHANGE, LINE] = [ledgerSchema.shape.changes.element, ledgerSchema.shape.finished.element];

/** Only the parts that differ from those `before` go through the schema, since that would take half of a seed's time. */
function write(given: Ledger, before?: Ledger): Ledger {
  if (before && isSame(given, before)) return before;
  const jobs = (now: Job[], then: Job[] = []) => now.map((job, at) => stored(jobSchema, job, then[at]));
  const bare = { changes: [], finished: [], baseJobs: [] };
  return frozen({
    ...stored(ledgerSchema, { ...given, ...bare }, before && { ...before, ...bare }),
    changes: given.changes.map((change) => {
      const old = before?.changes.find(({ task }) => task === change.task);
      if (old && isSame(change, old)) return old;
      const own = stored(CHANGE, { ...change, jobs: [] }, old && { ...old, jobs: [] });
      return { ...own, jobs: jobs(change.jobs, old?.jobs) };
    }),
    finished: given.finished.map((line, at) => stored(LINE, line, before?.finished[at])),
    baseJobs: jobs(given.baseJobs, before?.baseJobs),
  });
}

/** As on the disk, a field that the schema lacks is lost, and a misshapen value is refused. */
function stored<T>(schema: ZodType<T>, value: T, before?: T): T {
  return before && isSame(value, before) ? before : JSON.parse(JSON.stringify(schema.parse(value)));
}

/** Equal as JSON, where a field that is undefined is absent. */
function isSame(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  if (typeof one !== 'object' || typeof other !== 'object' || !one || !other) return false;
  if (Array.isArray(one))
    return Array.isArray(other) && one.length === other.length && one.every((item, at) => isSame(item, other[at]));
  for (const key in one) if (!isSame(one[key], other[key])) return false;
  for (const key in other) if (other[key] !== undefined && !(key in one)) return false;
  return true;
}

function frozen<T>(value: T): T {
  if (typeof value === 'object' && !Object.isFrozen(value)) Object.values(Object.freeze(value)!).forEach(frozen);
  return value;
}
