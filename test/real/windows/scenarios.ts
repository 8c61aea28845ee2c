// Runs in Windows' Node: scenarios.cjs NAME FOLDER. What the scenario returns is written to FOLDER/NAME.json.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { git, type GitResult, tryGit } from '../../../src/git/git.ts';
import { lendObjects } from '../../../src/git/own/objects.ts';
import type { Job } from '../../../src/model/job.ts';
import { emptyLedger } from '../../../src/model/ledger.ts';
import { removeTree } from '../../../src/os/files.ts';
import { detach } from '../../../src/os/process/detach.ts';
import { lockHolder, tryLock } from '../../../src/os/locks/lock.ts';
import { findProgram } from '../../../src/os/paths.ts';
import { identify, isAlive, isSame, ownIdentity } from '../../../src/os/process/identity.ts';
import { runProgram } from '../../../src/os/process/run-program.ts';
import { processTable } from '../../../src/os/process/table.ts';
import { endTree, newMarker } from '../../../src/os/process/tree.ts';
import { stayAwake } from '../../../src/os/stay-awake.ts';
import { localRunner } from '../../../src/runner/local.ts';
import { appendEvents, readEvents } from '../../../src/store/events.ts';
import { fileStore } from '../../../src/store/file-store.ts';
import { jobFolder } from '../../../src/store/job-folder.ts';
import { readResult } from '../../../src/store/job-result.ts';
import { withCleanRoom } from '../../../src/worker/checkout/clean-room.ts';
import type { JobContext } from '../../../src/worker/context.ts';
import { until } from '../../support/wait.ts';

const [name, folder] = process.argv.slice(2);
const at = (file: string) => join(folder, file);
const another = (scenario: string) => spawn(process.execPath, [process.argv[1], scenario, folder], { stdio: 'ignore' });

const scenarios = {
  async ledger() {
    const store = fileStore(folder);
    const release = await store.lock(0);
    await store.save(emptyLedger());
    // Windows refuses to replace a file that is open.
    const path = at('.orchestrator/state/ledger.json');
    const reader = fs.openSync(path, 'r');
    fs.writeFileSync(at('other'), '');
    const refused = await fs.promises.rename(at('other'), path).catch((error) => error.code);
    await Promise.all([store.save({ ...emptyLedger(), mode: 'paused' }), sleep(1000).then(() => fs.closeSync(reader))]);
    for (const message of ['one', 'two']) await appendEvents(folder, [{ at: 0, kind: 'mode', message }]);
    await release();
    return {
      platform: process.platform,
      refused,
      mode: (await store.load()).mode,
      events: (await readEvents(folder)).length,
    };
  },

  async lock() {
    const holder = another('holder');
    await until(() => lockHolder(at('lock')));
    const identity = identify(holder.pid);
    const whileAlive = { alive: isAlive(identity), taken: Boolean(await tryLock(at('lock'), { purpose: 'second' })) };
    holder.kill('SIGKILL');
    await once(holder, 'exit');
    await until(() => !isAlive(identity));
    const racers = await Promise.all(Array.from({ length: 8 }, () => tryLock(at('lock'), { purpose: 'racer' })));
    return { whileAlive, winners: racers.filter(Boolean).length };
  },
  async holder() {
    await tryLock(at('lock'), { purpose: 'first' });
    await sleep(120_000);
  },

  async programs() {
    fs.mkdirSync(at('my tools'));
    fs.writeFileSync(
      at('my tools/echo.cjs'),
      'console.log(JSON.stringify([process.argv.slice(2), require("fs").readFileSync(0, "utf8").length]))',
    );
    fs.writeFileSync(at('my tools/agent.cmd'), `@"${process.execPath}" "%~dp0echo.cjs" %*\r\n`);
    process.env.PATH += `;${at('my tools')}`;
    const options = { cwd: folder, env: process.env };
    let output = '';
    const input = '"100%" & more\n'.repeat(20_000);
    await runProgram(['agent', 'a b', 'c&d'], { ...options, input, onOutput: (text) => void (output += text) });

    const stop = new AbortController();
    let pid = 0;
    const onOutput = (text: string) => {
      pid = Number(text);
      stop.abort();
    };
    const endless = [process.execPath, '-e', 'process.stdout.write(String(process.pid)); setTimeout(() => {}, 120000)'];
    const { aborted } = await runProgram(endless, { ...options, signal: stop.signal, onOutput });
    return {
      found: findProgram('agent')?.toLowerCase() === at('my tools/agent.cmd').toLowerCase(),
      shim: JSON.parse(output),
      line: (await runProgram('exit 3', options)).exitCode,
      ended: aborted && pid > 0 && (await until(() => !isAlive(identify(pid)))),
    };
  },

  /** Git reads the owner's objects while task folders that were lent them come and go. */
  async objects() {
    const root = at('owner');
    fs.mkdirSync(root);
    await git(root, ['init']);
    const blob = await git(root, ['hash-object', '-w', '--stdin'], { input: 'text' });
    let read: GitResult | undefined;
    void tryGit(root, ['cat-file', '--batch'], { input: `${blob}\n`.repeat(500) }).then((result) => (read = result));
    let nlink = 0;
    // oxlint-disable-next-line no-unmodified-loop-condition -- git's answer sets it
    while (nlink === 0 || !read) {
      fs.mkdirSync(at('task/.git'), { recursive: true });
      await lendObjects(root, at('task'));
      ({ nlink } = fs.statSync(at(`task/.git/borrowed/${blob.slice(0, 2)}/${blob.slice(2)}`)));
      await removeTree(at('task'));
    }
    return { errors: read.stderr, reads: read.stdout.match(/^text$/gm)?.length, nlink };
  },

  /** A process works in a clean room that has to be emptied, and in the scratch folder of a job that has to end. */
  async held() {
    const [root, rooms] = [at('owner'), at('owner.worktrees')];
    const places = ['_clean/1', '.job-7'].map((name) => join(rooms, name));
    for (const path of [root, ...places, join(rooms, '_clean/1.records')]) fs.mkdirSync(path, { recursive: true });
    for (const cwd of places)
      await once(
        spawn(process.execPath, ['-e', 'console.log(); setTimeout(() => {}, 300000)'], { cwd }).stdout,
        'data',
      );
    const context = {
      spec: { worktrees: rooms, config: {}, job: { id: '8' } },
      folder: {},
      endProcesses: async () => true,
    };
    const room = await withCleanRoom(context as JobContext, 'sha', async ({ path }) => basename(path));
    await localRunner(root).end({ id: '7' } as Job, 'cancelled');
    return { room, job: (await readResult(jobFolder(root, '7')))?.outcome.kind, stayed: places.every(fs.existsSync) };
  },

  /** Ends a program with its child, and then all else that it has started. What keeps the machine awake is spared. */
  async tree() {
    stayAwake(process.env);
    const [awake] = await until(() => {
      const children = processTable().filter(({ parent }) => parent === process.pid);
      return children.length > 0 && children;
    });
    const stop = new AbortController();
    let grandchild = 0;
    const onOutput = (text: string) => {
      grandchild = Number(text);
      stop.abort();
    };
    fs.writeFileSync(at('wait.cjs'), 'console.log(process.pid); setTimeout(() => {}, 300000)');
    await runProgram(`"${process.execPath}" wait.cjs`, {
      cwd: folder,
      env: process.env,
      signal: stop.signal,
      onOutput,
    });
    await endTree({ marker: newMarker(), seen: [ownIdentity()] });
    const left = processTable();
    fs.writeFileSync(at('awake'), JSON.stringify(awake));
    return {
      ended: grandchild > 0 && !left.some(({ pid }) => pid === grandchild),
      awake: left.some((entry) => isSame(entry, awake)),
    };
  },
  async asleep() {
    const awake = JSON.parse(fs.readFileSync(at('awake'), 'utf8'));
    return until(() => !processTable().some((entry) => isSame(entry, awake)));
  },

  /** Leaves the built command behind as the stand-in for a job, which writes `survived` once this process has gone. */
  async detach() {
    fs.writeFileSync(at('claim'), JSON.stringify(identify(process.pid)));
    return (await detach('orchestrator', ['doctor', '--outlive', folder], { cwd: join(folder, '..') })) > 0;
  },
};

void scenarios[name]()
  .catch((error) => ({ error: error.stack }))
  .then((result) => {
    fs.writeFileSync(at(`${name}.json`), JSON.stringify(result));
    process.exit();
  });
