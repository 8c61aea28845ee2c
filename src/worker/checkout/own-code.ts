import { cp } from 'node:fs/promises';
import { delimiter, isAbsolute, join, relative } from 'node:path';
import { packagePath } from '../../os/package-files.ts';

const SEARCH_PATHS = /^(PATH|NODE_PATH|RUBYLIB|PERL5LIB|CLASSPATH|LD_LIBRARY_PATH)$/i;

/**
 * The variables that make commands in `room` reach its code, where this machine is set up to find the owner's checkout
 * at `root`: through a search path, or an editable Python install.
 */
export async function leadToRoom(root: string, room: string): Promise<Record<string, string>> {
  const hook = join(room, '.git', 'python');
  await cp(packagePath('templates', 'sitecustomize.py'), join(hook, 'sitecustomize.py'));
  const withRoomFirst = (folder: string): string[] => {
    const within = relative(root, folder);
    return isAbsolute(folder) && !within.startsWith('..') && !isAbsolute(within)
      ? [join(room, within), folder]
      : [folder];
  };
  const searched = Object.entries(process.env).flatMap(([name, value = '']): Array<[string, string]> =>
    SEARCH_PATHS.test(name) ? [[name, value.split(delimiter).flatMap(withRoomFirst).join(delimiter)]] : [],
  );
  return {
    ...Object.fromEntries(searched.filter(([name, value]) => value !== process.env[name])),
    PYTHONPATH: [hook, process.env.PYTHONPATH].filter(Boolean).join(delimiter),
    ORCHESTRATOR_CHECKOUT: root,
  };
}
