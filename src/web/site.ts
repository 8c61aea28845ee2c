import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { CONFIG_PATH } from '../model/config.ts';
import { InputError } from '../model/errors.ts';
import type { View } from '../model/ports.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import { unlessMissing } from '../os/files.ts';
import { statePath } from '../os/state-folder.ts';
import { readHealth, withItems } from '../report/health.ts';
import { loadConfig } from '../store/config-file.ts';
import { readEnvFile } from '../store/env-file.ts';
import { look } from '../tick/tick.ts';
import { openWorkspace } from '../tick/workspace.ts';

/** A workspace as it is served. */
export interface Site {
  /** Safe in a URL as it is. */
  name: string;
  root: string;
  /** One look serves every client, until it is stale. */
  view(): Promise<View>;
  /** The server's environment with this workspace's `env_file`, and without any other's. */
  environment(): Promise<NodeJS.ProcessEnv>;
  /** Runs a change to the workspace, after which the next look is a fresh one. */
  change<T>(action: () => Promise<T>): Promise<T>;
}

/** A look is kept for `least` even if the ledger or the config changes, and for `most` if neither does. */
const KEPT = { local: { least: SECOND / 2, most: 3 * SECOND }, hosted: { least: 15 * SECOND, most: 2 * MINUTE } };

export async function openSites(dirs: string[]): Promise<Site[]> {
  const inherited = { ...process.env };
  const sites: Site[] = [];
  for (const given of dirs) {
    const [, alias, dir = given] = existsSync(given) ? [] : (/^(\w[\w.-]*)=(.+)$/s.exec(given) ?? []);
    const { root } = await openWorkspace(dir);
    const name = alias ?? basename(root).replace(/[^\w.-]+|^\.+/g, '-');
    const twin = sites.find((site) => site.name === name || site.root === root);
    if (twin?.root === root) throw new InputError(`${root} is given twice. Give each workspace once.`);
    if (twin) throw new InputError(`${twin.root} and ${root} are both called ${name}. Name one: other=${dir}`);
    sites.push(siteAt(name, root, inherited));
  }
  await refuseClashes(sites);
  return sites;
}

/** Opening a workspace loads its `env_file` into this one process, where a forge could be sent another's token. */
async function refuseClashes(sites: Site[]): Promise<void> {
  const seen = new Map<string, { value?: string; site: Site }>();
  for (const site of sites) {
    for (const [name, value] of Object.entries(await site.environment())) {
      const other = seen.get(name) ?? { value, site };
      if (other.value !== value) {
        throw new InputError(
          `${other.site.name} and ${site.name} give ${name} different values. Rename it in one env_file, or serve them separately.`,
        );
      }
      seen.set(name, other);
    }
  }
}

function siteAt(name: string, root: string, inherited: NodeJS.ProcessEnv): Site {
  let kept = KEPT.local;
  let last: { view: Promise<View>; stamp: string; at: number } | undefined;
  return {
    name,
    root,
    async view() {
      const stamp = await stampOf(root);
      if (last && Date.now() - last.at < (stamp === last.stamp ? kept.most : kept.least)) return last.view;
      // Its age counts from when it ends, so that slow looks never overlap.
      const next = { view: asStatusShows(root), stamp, at: Infinity };
      last = next;
      const view = await next.view.finally(() => (next.at = Date.now()));
      kept = 'unknown' in view.world.forge || view.world.forge.hosted ? KEPT.hosted : KEPT.local;
      return view;
    },
    environment: async () => ({ ...inherited, ...(await readEnvFile(root, await loadConfig(root))) }),
    change: (action) => action().finally(() => (last = undefined)),
  };
}

async function asStatusShows(root: string): Promise<View> {
  const view = await look(await openWorkspace(root));
  return withItems(view, (await readHealth(root, view)).items);
}

async function stampOf(root: string): Promise<string> {
  const files = [statePath(root, 'ledger.json'), join(root, CONFIG_PATH)];
  return (await Promise.all(files.map((file) => unlessMissing(stat(file))))).map((seen) => seen?.mtimeMs).join();
}
