// Preloaded into every Node process of a project. It lists in $HOME/steps each write and git command that matches
// DIE_AMONG, and kills its process just before the one whose number is in $HOME/die-at.
import child from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { basename, join } from 'node:path';

const [steps, dieAt] = ['steps', 'die-at'].map((name) => join(process.env.HOME, name));
const among = new RegExp(process.env.DIE_AMONG);

function watch(module, name) {
  const real = module[name];
  module[name] = (...args) => {
    const words = args.flat().filter((arg) => typeof arg === 'string');
    const step = [basename(process.argv[1]), name, ...words].join(' ').replaceAll('\n', ' ');
    if (among.test(step)) {
      fs.appendFileSync(steps, `${step}\n`);
      const taken = fs.readFileSync(steps, 'utf8').split('\n').length - 1;
      if (taken === Number(fs.readFileSync(dieAt, 'utf8'))) process.kill(process.pid, 'SIGKILL');
    }
    return real(...args);
  };
}

if (fs.existsSync(dieAt)) {
  for (const name of ['renameSync', 'rmSync', 'linkSync']) watch(fs, name);
  watch(fs.promises, 'rm');
  watch(child, 'spawn');
  syncBuiltinESMExports();
}
