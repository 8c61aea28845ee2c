// Runs in Windows' Node: scenarios.cjs NAME FOLDER. What the scenario returns is written to FOLDER/NAME.json.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { emptyLedger } from '../../../src/model/ledger.ts';
import { detach } from '../../../src/os/process/detach.ts';
import { lockHolder, tryLock } from '../../../src/os/locks/lock.ts';
import { findProgram } from '../../../src/os/paths.ts';
import { identify, isAlive } from '../../../src/os/process/identity.ts';
import { runProgram } from '../../../src/os/process/run-program.ts';
import { appendEvents, readEvents } from '../../../src/store/events.ts';
import { fileStore } from '../../../src/store/file-store.ts';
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
