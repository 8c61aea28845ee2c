import { issueLabels } from '../config/sources.ts';
import { runningJobs } from '../engine/dispatch/jobs.ts';
import { watchedCommits, withReverts } from '../engine/change/revert.ts';
import { trackedChanges } from '../engine/change/state.ts';
import { withFixes } from '../engine/done/fixes.ts';
import { followedTalks } from '../engine/people/talks.ts';
import { InputError, messageOf } from '../model/errors.ts';
import { ForgeError } from '../model/forge.ts';
import type { Ledger } from '../model/ledger.ts';
import type { Ports } from '../engine/ports.ts';
import { oneLine } from '../model/text/text.ts';
import { DAY } from '../model/time.ts';
import { rateLimitEnd, withRateLimit } from '../model/trouble.ts';
import type { Unknown, World } from '../engine/world.ts';

/**
 * Builds the world. The order matters: jobs, then the forge, then git. A job that is seen to have ended has made all
 * its commits, and a merge that the forge shows is on the base that is read after it.
 */
export async function observe(ports: Ports, stored: Ledger, { fetch }: { fetch: boolean }): Promise<World> {
  const { clock, repository, runner, machine } = ports;
  // A base that cannot be told is bad input, and must not pass for a failed fetch.
  await repository.base();
  const ledger = { ...stored };
  const jobs = await runner.observe(runningJobs(ledger).map(({ job }) => job));
  const refresh = async (): Promise<Unknown | undefined> =>
    fetch ? repository.fetch(ledger).then(() => undefined, unknown) : undefined;

  const unfetched = await refresh();
  let forge = await readForge(ports, ledger);
  // Git only says that it was refused. The forge says why, such as that the token has expired.
  if (unfetched && !('unknown' in forge && forge.needsOwner)) forge = unfetched;
  if (fetch) ledger.unfetched = unfetched?.unknown;
  let seen = await readBase(ports, ledger, fetch, forge).catch((error: unknown) => {
    // With nothing fetched yet, the failed fetch is the cause, and the missing base only its effect.
    throw 'unknown' in forge && error instanceof InputError ? new Error(forge.unknown) : error;
  });
  if (fetch && 'base' in forge && (forge.base.sha ?? seen.git.tip) !== seen.git.tip) {
    forge = (await refresh()) ?? forge;
    seen = await readBase(ports, ledger, fetch, forge);
  }
  const { unread } = seen.roadmap;
  if (unread !== undefined && !('unknown' in forge)) forge = { unknown: unread, needsOwner: false };
  const config = (await ports.configAt?.(seen.git.tip, fetch)) ?? ports.config;
  const hardwareHolder = await machine.hardwareHolder();
  return { now: clock.now(), utcOffset: clock.utcOffset(), config, ledger, ...seen, forge, jobs, hardwareHolder };
}

/** The base as last fetched, and the tasks as they stand there. */
export async function readBase(
  { repository, source }: Ports,
  ledger: Ledger,
  mayWrite = false,
  forge?: World['forge'],
): Promise<Pick<World, 'git' | 'roadmap'>> {
  const git = await repository.observe(ledger);
  const roadmap = await source.list({ base: git.base, tip: git.tip, mayWrite, forge });
  const done = new Set(roadmap.tasks.filter(({ status }) => status === 'done').map(({ id }) => id));
  for (const { task, branch, repairs, pushed } of ledger.changes) {
    const facts = git.branches.get(branch);
    // A repair has no mark that would show that the owner has squashed it.
    const mayHaveLanded = repairs === undefined ? done.has(task) : pushed !== undefined && git.tip !== repairs;
    if (facts?.head !== undefined && mayHaveLanded) facts.landed = await repository.hasLanded(facts.head, git.tip);
  }
  const watched = watchedCommits(roadmap, ledger);
  const reverted = watched.length > 0 && (await repository.revertedAmong?.(watched, git.tip));
  if (reverted) git.reverted = new Map(watched.map((commit) => [commit, reverted.includes(commit)]));
  return { git, roadmap: withFixes(withReverts(roadmap, ledger, git.reverted), ledger) };
}

async function readForge({ forge, repository, clock, config }: Ports, ledger: Ledger): Promise<World['forge']> {
  const limited = rateLimitEnd(ledger, clock.now());
  if (limited !== undefined)
    return { unknown: `the forge's rate limit lasts until ${new Date(limited).toISOString()}`, needsOwner: false };
  if (ledger.forge_page && ledger.forge_page.until <= clock.now()) ledger.forge_page = undefined;
  try {
    const snapshot = await forge.observe({
      base: await repository.base(),
      tracked: trackedChanges(ledger),
      issueLabels: issueLabels(config.roadmap),
      talks: forge.talk && followedTalks(ledger, clock.now()).map(({ pr }) => pr),
      pageSize: ledger.forge_page?.size,
    });
    if (snapshot.pageSize !== undefined) ledger.forge_page = { size: snapshot.pageSize, until: clock.now() + DAY };
    return snapshot;
  } catch (error) {
    return unreadForge(ledger, error, clock.now());
  }
}

/** Notes a rate limit in `ledger`, if that is why the forge could not be read. */
export function unreadForge(ledger: Ledger, error: unknown, now: number): Unknown {
  if (error instanceof ForgeError && error.retryAt !== undefined) ledger.troubles = withRateLimit(ledger, error, now);
  return unknown(error);
}

function unknown(error: unknown): Unknown {
  return { unknown: oneLine(messageOf(error), 600), needsOwner: error instanceof ForgeError && error.needsOwner };
}
