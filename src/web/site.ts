import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { remoteBranch } from '../engine/change/state.ts';
import { runningJobs } from '../engine/dispatch/jobs.ts';
import { fetchBranches, remoteTips } from '../git/remote.ts';
import { InputError } from '../model/errors.ts';
import type { View } from '../engine/ports.ts';
import { MINUTE, SECOND } from '../model/time.ts';
import { readHealth, withItems } from '../report/health.ts';
import { loadConfig } from '../store/config/config-file.ts';
import { readEnvFile } from '../store/config/env-file.ts';
import { stampOf } from '../store/ledger-file.ts';
import { wakeTick } from '../store/wake.ts';
import { look } from '../tick/tick.ts';
import { openWorkspace, type Workspace } from '../app/workspace.ts';
import { needsApproval } from './shown-change.ts';

/** A workspace as it is served. */
export interface Site {
  /** Safe in a URL as it is. */
  name: string;
  root: string;
  /** One look serves every client, until it is stale. */
  view(): Promise<View>;
  /** The server's environment with this workspace's `env_file`, and without any other's. */
  environment(): Promise<NodeJS.ProcessEnv>;
  /** Runs a change to the workspace. The next look is a fresh one, and a tick starts if a schedule permits that. */
  change<T>(action: () => Promise<T>, options?: { wake: boolean }): Promise<T>;
}

/** A view is cached for `least` even if the ledger or the config changes, and for `most` if neither does. */
const KEPT = { local: { least: SECOND / 2, most: 3 * SECOND }, remote: { least: 15 * SECOND, most: 2 * MINUTE } };

/** How often the remote is polled for pushes, while a change awaits approval and a page is open. */
const PUSH_POLL = 4 * SECOND;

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
  const environment: Site['environment'] = async () => ({
    ...inherited,
    ...(await readEnvFile(root, await loadConfig(root))),
  });
  // A change stands even if no tick can start now: the next scheduled one finds it.
  const wakeUp = (): Promise<unknown> =>
    environment()
      .then((env) => wakeTick(root, env))
      .catch(() => undefined);
  let workspace: Workspace | undefined;
  let nextPoll = 0;
  const noticePushes = async (view: Promise<View>): Promise<void> => {
    nextPoll = Infinity;
    const moved = await view.then((seen) => workspace && fetchPushes(workspace, seen)).catch(() => false);
    nextPoll = Date.now() + PUSH_POLL;
    if (!moved) return;
    last = undefined;
    await wakeUp();
  };
  return {
    name,
    root,
    async view() {
      // No page waits for the remote.
      if (last && Date.now() >= nextPoll) void noticePushes(last.view);
      const stamp = await stampOf(root);
      if (last && Date.now() - last.at < (stamp === last.stamp ? kept.most : kept.least)) return last.view;
      // Its age counts from when it ends, so that slow looks never overlap.
      const looking = openWorkspace(root).then((opened) => asStatusShows((workspace = opened)));
      const next = { view: looking, stamp, at: Infinity };
      last = next;
      const view = await next.view.finally(() => (next.at = Date.now()));
      kept = asksAServer(view) ? KEPT.remote : KEPT.local;
      return view;
    },
    environment,
    async change(action, { wake } = { wake: true }) {
      const done = await action().finally(() => (last = undefined));
      if (wake) await wakeUp();
      return done;
    },
  };
}

/** Whether a look costs a request to a forge or to Slurm's controller. */
function asksAServer({ world: { forge, ledger } }: View): boolean {
  return 'unknown' in forge || forge.hosted || runningJobs(ledger).some(({ job }) => job.runner !== undefined);
}

async function asStatusShows(workspace: Workspace): Promise<View> {
  const view = await look(workspace);
  return withItems(view, (await readHealth(workspace.root, view)).items);
}

/** Fetches the branches that await approval and that somebody has pushed to. It uses git alone, so it costs no API request. */
async function fetchPushes({ checkout }: Workspace, view: View): Promise<boolean> {
  const awaiting = view.plan.ledger.changes.filter(({ task, pushed }) => pushed && needsApproval(view, task));
  if (awaiting.length === 0 || !checkout.remote) return false;
  const tips = await remoteTips(checkout, awaiting.map(remoteBranch));
  const moved = awaiting.filter((change) => {
    const known = view.world.git.branches.get(change.branch)?.remote;
    return (tips.get(remoteBranch(change)) ?? known) !== known;
  });
  if (moved.length > 0) await fetchBranches(checkout, moved.map(remoteBranch));
  return moved.length > 0;
}
