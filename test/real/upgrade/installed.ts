import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { builtRelease, hasRelease, RELEASE } from '../../../scripts/release.mjs';
import { needing } from '../../support/component.ts';
import { tempDir } from '../../support/temp.ts';

export const CURRENT = resolve(import.meta.dirname, '../../..');
export const test = needing(`Commit ${RELEASE} in git's history`, hasRelease());

/** The release, in a folder of its own. `upgrade` replaces it there, as npm does. */
export function installedRelease() {
  const folder = join(tempDir(), 'roadmap-orchestrator');
  const install = (source: string) => {
    const { files } = JSON.parse(readFileSync(join(source, 'package.json'), 'utf8'));
    rmSync(folder, { recursive: true, force: true });
    for (const path of ['package.json', ...files.filter((entry: string) => !entry.startsWith('!'))])
      cpSync(join(source, path), join(folder, path), {
        recursive: true,
        filter: (file) => !file.endsWith('.js.cache'),
      });
  };
  install(builtRelease());
  return { command: join(folder, 'dist', 'orchestrator.js'), upgrade: () => install(CURRENT) };
}
