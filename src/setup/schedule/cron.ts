import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { shellWord } from '../../model/command.ts';
import { HOUR, MINUTE } from '../../model/time.ts';
import { writeAtomic } from '../../os/files.ts';
import { keptPath } from '../../os/state-folder.ts';
import { render } from '../../report/render.ts';
import { type Driver, type Entry, shellLine } from './entry.ts';
import { askTool, runTool } from './tool.ts';

/** Vixie cron and its heirs refuse, or cut, a command of 1000 bytes. */
const LONGEST = 990;

export const cron: Driver = {
  render: async (entry) => ({ crontab: await cronLine(entry, shellLine(entry, cronWord)) }),
  async install(entry) {
    const others = (await readCrontab()).filter((line) => !isEntry(line, entry.name));
    let line = await cronLine(entry, shellLine(entry, cronWord));
    if (Buffer.byteLength(line) > LONGEST) {
      const script = keptPath(entry.root, `${entry.name}.sh`);
      await mkdir(dirname(script), { recursive: true });
      await writeAtomic(script, `${shellLine(entry)}\n`);
      line = await cronLine(entry, `/bin/sh ${cronWord(script)}`);
    }
    await writeCrontab([...others, Buffer.from(line.trimEnd()).toString('latin1')]);
    return undefined;
  },
  async remove(name) {
    const lines = await readCrontab();
    const others = lines.filter((line) => !isEntry(line, name));
    if (others.length < lines.length) await writeCrontab(others);
    return others.length < lines.length;
  },
  installed: async (name) => (await readCrontab()).some((line) => isEntry(line, name) && !/^\s*#/.test(line)),
};

function cronLine({ interval, name }: Entry, line: string): Promise<string> {
  const hours = interval / HOUR;
  const times = hours < 1 ? `*/${interval / MINUTE} * * * *` : `0 ${hours < 24 ? `*/${hours}` : 0} * * *`;
  return render('crontab', { times, line, name });
}

/** cron ends a command at a bare %, and halves a pair of backslashes. Written so, a word is the same to cron and to sh. */
function cronWord(word: string): string {
  return shellWord(word)
    .replace(/\\(?=\\)/g, String.raw`\''`)
    .replaceAll('%', String.raw`'\%'`);
}

function isEntry(line: string, name: string): boolean {
  return line.trimEnd().endsWith(`# ${name}`);
}

/** A crontab that cannot be read is never taken for an empty one: writing it back would lose the user's entries. */
async function readCrontab(): Promise<string[]> {
  const { ok, stdout, said } = await askTool('crontab', ['-l']);
  if (!ok && !/no crontab for|can't open .*no such file/i.test(said))
    throw new Error(`crontab -l failed, so the crontab is left as it is: ${said}`);
  return stdout === '' ? [] : stdout.replace(/\n$/, '').split('\n');
}

async function writeCrontab(lines: string[]): Promise<void> {
  await runTool('crontab', ['-'], Buffer.from(lines.map((line) => `${line}\n`).join(''), 'latin1'));
}
