import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { InputError } from '../../model/errors.ts';
import { MINUTE } from '../../model/time.ts';
import { withTempFolder } from '../../os/files.ts';
import { packagePath } from '../../os/package-files.ts';
import { keptPath } from '../../os/state-folder.ts';
import { render } from '../../report/render.ts';
import type { Driver, Entry } from './entry.ts';
import { askTool, runTool } from './tool.ts';

/** The whole line may have 32,767 characters, and passes through programs that take far fewer. */
const LONGEST_PATH = 500;

export const windows: Driver = {
  render: async (entry) => ({ [`${entry.name}.xml`]: await taskXml(entry) }),
  async install(entry) {
    await withTempFolder('task', async (folder) => {
      await mkdir(dirname(pathFile(entry)), { recursive: true });
      await writeFile(pathFile(entry), entry.env.PATH);
      const file = join(folder, 'task.xml');
      await writeFile(file, asUtf16(await taskXml(entry)));
      await runTool('schtasks', ['/create', '/tn', entry.name, '/xml', file, '/f']);
    });
    return 'It runs while you are signed in, also with the screen locked.';
  },
  async remove(name) {
    if (!(await isRegistered(name))) return false;
    await runTool('schtasks', ['/delete', '/tn', name, '/f']);
    return true;
  },
  installed: isRegistered,
  start: (name) => runTool('schtasks', ['/run', '/tn', name]),
};

/** The one encoding that schtasks reads. */
export function asUtf16(xml: string): Buffer {
  return Buffer.from(`\uFEFF${xml.replace(/\r?\n/g, '\r\n')}`, 'utf16le');
}

function pathFile({ root, name }: Entry): string {
  return keptPath(root, `${name}.path`);
}

function taskXml(entry: Entry): Promise<string> {
  const { root, argv, env, interval, limit } = entry;
  const [node = '', ...args] = argv;
  const path = env.PATH.length > LONGEST_PATH ? `@${pathFile(entry)}` : env.PATH;
  const launcher = (name: string): string => packagePath('scripts', 'launchers', name);
  const words = [launcher('hidden.js'), root, node, launcher('logged.mjs'), root, path, ...args];
  const line = words.map((word) => `"${word}"`).join(' ');
  // Task Scheduler replaces %NAME% in arguments and has no way to escape it. Any other % passes.
  const variable = line
    .split('%')
    .slice(1, -1)
    .find((name) => name !== '' && name in process.env);
  if (variable !== undefined)
    throw new InputError(`A path has %${variable}% in it, which Windows would replace. Rename that folder.`);
  return render('windows-task.xml', {
    root,
    words: line,
    minutes: interval / MINUTE,
    limit: Math.ceil(limit / MINUTE),
  });
}

async function isRegistered(name: string): Promise<boolean> {
  return (await askTool('schtasks', ['/query', '/tn', name])).ok;
}
