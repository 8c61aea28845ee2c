import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { emptyLedger, type Ledger } from '../../src/model/ledger.ts';
import { keptPath, statePath } from '../../src/os/state-folder.ts';
import { readEvents } from '../../src/store/events.ts';
import { fileStore } from '../../src/store/file-store.ts';
import { withLedger } from '../../src/app/owner.ts';
import { fingerprint } from '../support/processes.ts';
import { COMMAND, project } from '../support/project.ts';
import { tempDir } from '../support/temp.ts';
import { until } from '../support/wait.ts';

const LAST: Ledger = {
  ...emptyLedger(),
  mode: 'paused',
  next_job: 2,
  decisions: [{ task: 'T1', cancelled: true, notes: [] }],
};

const DAMAGE: Array<[string, (whole: Buffer) => Buffer]> = [
  ['empty', () => Buffer.alloc(0)],
  ['cut short', (whole) => whole.subarray(0, whole.length / 2)],
  ['NUL-filled', (whole) => Buffer.alloc(whole.length)],
  ['not text', () => Buffer.from([0xff, 0xfe, 0x80])],
  ['misshapen', () => Buffer.from('{"version":1,"changes":{}}')],
  ['null', () => Buffer.from('null')],
];

/** A store whose last save, and only that, holds a pause and a cancel. */
async function usedStore() {
  const root = tempDir();
  mkdirSync(join(root, '.git'));
  const store = fileStore(root);
  const state = (...parts: string[]) => statePath(root, ...parts);
  const locked = () => withLedger({ store }, async (ledger) => ledger);
  await withLedger({ store }, () => store.save(emptyLedger()).then(() => store.save(LAST)));
  mkdirSync(state('jobs', '00001-implement-a'), { recursive: true });
  const setAside = () => readdirSync(state()).filter((name) => name.includes('damaged'));
  return { root, store, state, locked, setAside, copy: keptPath(root, 'ledger.copy.json') };
}

test.each(DAMAGE)('a ledger that is %s is kept, reported once, and recovered with its last save', async (_, spoil) => {
  const { root, store, state, locked, setAside } = await usedStore();
  const damaged = spoil(readFileSync(state('ledger.json')));
  writeFileSync(state('ledger.json'), damaged);
  const recovered = { ...LAST, recovered: expect.stringContaining('ledger.json was damaged') };

  const before = fingerprint(root);
  expect(await store.load()).toEqual(recovered);
  expect(fingerprint(root)).toEqual(before);

  expect([await locked(), await locked()]).toEqual([recovered, recovered]);
  expect(setAside().map((name) => readFileSync(state(name)))).toEqual([damaged]);
  expect(JSON.parse(readFileSync(state('ledger.json'), 'utf8'))).toEqual(recovered);
  expect(await readEvents(root)).toMatchObject([{ kind: 'ledger-recovered' }]);
});

test('a missing ledger is recovered, and a damaged copy is written again by the next save', async () => {
  const { store, state, locked, copy } = await usedStore();
  rmSync(state('ledger.json'));
  expect(await locked()).toMatchObject({ ...LAST, recovered: expect.stringContaining('missing') });

  writeFileSync(copy, '');
  await withLedger({ store }, (ledger) => store.save(ledger));
  expect(readFileSync(copy)).toEqual(readFileSync(state('ledger.json')));
});

test.each([
  ['is damaged too', 'ledger.copy.json is damaged', (copy: string) => writeFileSync(copy, '{')],
  ['is missing', 'ledger.copy.json is missing', (copy: string) => rmSync(copy)],
  ['is older than a job', 'older than job 00001', (copy: string) => writeFileSync(copy, JSON.stringify(emptyLedger()))],
])('when the copy %s, nothing is changed and the way on is given', async (_, cause, spoil) => {
  const { state, locked, setAside, copy } = await usedStore();
  writeFileSync(state('ledger.json'), 'damaged');
  spoil(copy);
  await expect(locked()).rejects.toThrow(cause);
  await expect(locked()).rejects.toThrow('away to start afresh');
  expect([readFileSync(state('ledger.json'), 'utf8'), setAside()]).toEqual(['damaged', []]);
});

test('with both files gone, job folders still show that it is not a fresh start', async () => {
  const { state, locked, copy } = await usedStore();
  for (const path of [state('ledger.json'), copy]) rmSync(path);
  await expect(locked()).rejects.toThrow('ledger.json is missing');
});

test('an emptied state folder loses no decision, and needs nothing of the owner', async () => {
  const { root, store, state, locked } = await usedStore();
  rmSync(state(), { recursive: true });
  expect([await store.load(), existsSync(state())]).toEqual([LAST, false]);
  expect(await locked()).toEqual(LAST);
  expect(JSON.parse(readFileSync(state('ledger.json'), 'utf8'))).toEqual(LAST);
  expect(await readEvents(root)).toMatchObject([{ message: expect.stringContaining('git clean') }]);
});

test("format version 1's copy, beside the ledger, recovers it too", async () => {
  const { state, locked, copy } = await usedStore();
  renameSync(copy, state('ledger.copy.json'));
  writeFileSync(state('ledger.json'), '');
  expect(await locked()).toMatchObject(LAST);
  expect([existsSync(copy), existsSync(state('ledger.copy.json'))]).toEqual([true, false]);
});

test('a newer version is refused untouched, though there is a copy that could be read', async () => {
  const { state, locked, setAside } = await usedStore();
  writeFileSync(state('ledger.json'), '{"version":4}');
  await expect(locked()).rejects.toThrow(/version 4.*Upgrade/);
  expect([readFileSync(state('ledger.json'), 'utf8'), setAside()]).toEqual(['{"version":4}', []]);
});

test('a ledger that could not be read back is not saved', async () => {
  const { store, locked } = await usedStore();
  await expect(store.save({ ...LAST, next_job: Number.NaN })).rejects.toThrow('next_job');
  expect(await locked()).toEqual(LAST);
});

test('damage while an agent works is shown without a write, mended by a tick, and runs nothing twice', async () => {
  const p = project({ agents: { implementer: (agent) => agent.gate().then(() => agent.write('work.txt')) } });
  await p.run('tick');
  await until(() => p.calls().length === 1 && existsSync(p.worktree('T1')));
  writeFileSync(p.state('ledger.json'), '');

  const notice = {
    message: expect.stringContaining('ledger.json was damaged'),
    command: 'orchestrator resume --only notice',
  };
  expect((await p.json('status')).action_items).toMatchObject([notice]);
  expect((await p.json('tick', '--dry-run')).plan.dispatch).toEqual([]);
  expect(readFileSync(p.state('ledger.json'), 'utf8')).toBe('');
  expect(readdirSync(p.state()).join()).not.toContain('damaged');

  p.open();
  expect((await p.toIdle()).code).toBe(0);
  expect([p.merged().length, p.calls('implementer').length]).toEqual([1, 1]);
  expect((await p.json('status')).action_items).toMatchObject([notice]);
  await p.run('resume');
  expect((await p.json('status')).action_items).toEqual([]);
});

test.skipIf(process.platform === 'win32')('nothing starts when the ledger does not fit on the disk', async () => {
  const p = project({ roadmap: '- [ ] T1: First\n- [ ] T2: Second\n' });
  // A limit of one block on each file lets the lock be taken, and cuts the ledger's write short as a full disk does.
  const unsignalled = '--import=data:text/javascript,process.on("SIGXFSZ",()=>{})';
  const limited = ['-c', 'ulimit -f 1; exec "$@"', 'sh', process.execPath, unsignalled, COMMAND, 'tick'];
  const { exitCode, stderr } = await execa('sh', limited, { cwd: p.root, env: p.env, extendEnv: false, reject: false });
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('EFBIG')]);
  expect(readdirSync(p.state()).filter((name) => /^(jobs|ledger)/.test(name))).toEqual([]);
  expect((await p.step()).dispatch).toEqual(['T1', 'T2']);
});

test('a long history is kept whole, a line each, and damage to its oldest line is found', async () => {
  const { store, state } = await usedStore();
  const line = { title: ',{"task":', end: 'merged' as const, at: 1, evidence: [], runs: [] };
  const finished = Array.from({ length: 50 }, (_, index) => ({ task: `T${index}`, ...line }));
  await withLedger({ store }, () => store.save({ ...LAST, finished }));
  expect(await store.load()).toEqual({ ...LAST, finished });

  const text = readFileSync(state('ledger.json'), 'utf8');
  expect(text.match(/^ {4}\{"task":/gm)).toHaveLength(50);
  writeFileSync(state('ledger.json'), text.replace('"merged"', '"mangled"'));
  expect(await store.load()).toEqual({ ...LAST, finished, recovered: expect.stringContaining('finished.0.end') });
});

test('every line of a long history in an earlier format is completed', async () => {
  const { store, state, copy } = await usedStore();
  const line = (at: number) => ({
    task: `T${at}`,
    title: '',
    end: 'merged',
    at,
    evidence: [],
    runs: [],
    took: [3, 2, 1],
  });
  const text = JSON.stringify({ ...LAST, version: 2, finished: Array.from({ length: 30 }, (_, at) => line(at)) });
  for (const path of [state('ledger.json'), copy]) writeFileSync(path, text);
  expect((await store.load()).finished.map(({ took }) => took)).toEqual(Array(30).fill([3, 2, 1, 0]));
});
