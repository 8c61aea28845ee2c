import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { builtRelease, hasRelease, RELEASES } from '../../../scripts/release.mjs';
import { needing } from '../../support/component.ts';
import { tempDir } from '../../support/temp.ts';

export const CURRENT = resolve(import.meta.dirname, '../../..');
export const test = needing("The releases in git's history", Object.values(RELEASES).every(hasRelease));

/** A release, by default the latest, in a folder of its own. `upgrade` replaces it there, as npm does. */
export function installedRelease(commit?: string) {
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
  install(builtRelease(commit));
  return { command: join(folder, 'dist', 'orchestrator.js'), upgrade: () => install(CURRENT) };
}
