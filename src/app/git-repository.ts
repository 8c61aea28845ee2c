import type { Config } from '../config/config.ts';
import { CONFIG_PATH } from '../config/location.ts';
import { isRunning, isWriter } from '../engine/dispatch/jobs.ts';
import type { Repository } from '../engine/ports.ts';
import { decisionOn } from '../engine/situation.ts';
import {
  branchFacts,
  candidateFacts,
  deleteCandidate,
  hasLanded,
  readRefs,
  type Refs,
  remoteOnly,
  STEM,
} from '../git/branches.ts';
import { headIsAt, unstatedBase, worktreesFolder } from '../git/checkout.ts';
import { revertedAmong } from '../git/commits.ts';
import { pickUp } from '../git/own/commit-work.ts';
import { mergeAsForge } from '../git/merge/forge-merge.ts';
import { git, tryGit } from '../git/git.ts';
import { migrateFolder } from '../git/own/migrate-folder.ts';
import { settleUpdate } from '../git/own/task-branch.ts';
import {
  type Checkout,
  fetchBranches,
  forgetRemoteHead,
  remoteDefaultBranch,
  remoteTip,
  sharedRef,
} from '../git/remote.ts';
import { wordingFor } from '../git/wording.ts';
import { removeWorktree, worktreeState } from '../git/worktree.ts';
import { BRANCH_PREFIX, type BranchFacts } from '../model/branches.ts';
import { InputError, messageOf } from '../model/errors.ts';
import type { Ledger } from '../model/ledger.ts';
import { listIfPresent } from '../os/files.ts';
import { placeInConfig } from '../store/config/config-file.ts';

/** The repository port, on real git. `offline`, it tells the base without asking the remote. */
export function gitRepository(checkout: Checkout, config: Config, { offline = false } = {}): Repository {
  const { root } = checkout;
  let found: Promise<string> | undefined;
  let answered: string | undefined;
  const ask = async (): Promise<string | undefined> =>
    offline ? undefined : (answered = await remoteDefaultBranch(checkout));
  const base = async (): Promise<string> => config.base ?? (found ??= unstatedBase(checkout, ask));
  const followed = async ({ changes }: Ledger): Promise<string[]> => [
    await base(),
    ...changes.flatMap(({ adopted }) => adopted?.branch ?? []),
  ];
  const follows = config.base === undefined && checkout.remote !== undefined;
  const fetchOnce = async (ledger: Ledger): Promise<boolean> => {
    const prefixes = [...(await followed(ledger)), STEM];
    const run = (): Promise<boolean> => fetchBranches(checkout, prefixes, { withHead: follows });
    // A fetch fails while another process moves the same ref, which passes at once. That is news too.
    return run().catch(() => run().then(() => true));
  };
  const followDefault = async (): Promise<boolean> => {
    if (!follows) return false;
    const [before, unnoted] = [await base(), answered];
    answered = undefined;
    const name = unnoted ?? (await remoteDefaultBranch(checkout));
    if (name === undefined || (name === before && unnoted === undefined)) return false;
    // Noted as git clone does, so that a command which only looks never waits for the remote.
    await tryGit(root, ['symbolic-ref', sharedRef(checkout, 'HEAD'), sharedRef(checkout, name)]);
    found = Promise.resolve(name);
    return name !== before;
  };

  return {
    base,
    followDefault,
    async fetch(ledger) {
      try {
        // Asking for the default branch takes another connection, so it waits for a sign that another branch is.
        const moved =
          ((await fetchOnce(ledger)) && !(await headIsAt(checkout, await base()))) || answered !== undefined;
        if (moved && (await followDefault())) await fetchOnce(ledger);
      } catch (error) {
        if (follows) await forgetRemoteHead(checkout);
        const name = checkout.remote?.name;
        const remedy = `See that git fetch ${name} works here, and asks for no password`;
        throw new Error(`the remote ${name} could not be fetched. ${remedy}. ${messageOf(error)}`, { cause: error });
      }
      const tip = async (): Promise<string> => git(root, ['rev-parse', '--verify', sharedRef(checkout, await base())]);
      // An open change's folder may have an agent in it, so that one is migrated by its next job.
      for (const { leftover } of ledger.finished) {
        if (!leftover || ledger.changes.some(({ worktree }) => worktree === leftover.worktree)) continue;
        // A change can merge as it was, after its update was cut short.
        await migrateFolder(root, leftover)
          .then(() => settleUpdate(root, leftover))
          .catch(() => undefined);
      }
      for (const change of ledger.changes) {
        if (change.jobs.some((job) => isRunning(job) && isWriter(job)) || decisionOn(ledger, change.task)?.taken)
          continue;
        // A commit that cannot be picked up yet stays in its folder, which is then never removed.
        await pickUp(root, change, tip, () => wordingFor(root, config, { id: change.task, title: change.title })).catch(
          () => undefined,
        );
      }
    },
    isStale: async (tip) => checkout.remote !== undefined && (await remoteTip(checkout, await base())) !== tip,
    async observe(ledger) {
      const name = await base();
      const refs = await readRefs(checkout, await followed(ledger));
      const tip = refs.get(sharedRef(checkout, name));
      if (tip === undefined) throw await missingBase(checkout, name);
      refuseStem(checkout, refs);
      const branches = await branchFacts(checkout, refs, tip, ledger.changes);
      await addLeftovers(root, { ledger, refs, tip }, branches);

      const worktrees = worktreesFolder(root);
      const names = [...refs.keys()].flatMap((ref) => ref.split(`/${BRANCH_PREFIX}`)[1]?.split('/')[0] ?? []);
      const taken = new Set([...names, ...(await listIfPresent(worktrees))].map((one) => one.toLowerCase()));
      const [tree, candidates] = [refs.trees.get(tip), candidateFacts(checkout, refs)];
      return { base: name, tip, tree, worktrees, taken, remoteOnly: remoteOnly(checkout, refs), branches, candidates };
    },
    hasLanded: (head, tip) => hasLanded(root, head, tip),
    revertedAmong: (commits, tip) => revertedAmong(root, commits, tip),
    mergedTree: (head, tip) => mergeAsForge(root, head, tip),
    discard: (branch, sha) => deleteCandidate(root, branch, sha),
    collect: (leftover, sha) => removeWorktree(root, leftover, sha),
  };
}

async function missingBase({ root, remote }: Checkout, base: string): Promise<InputError> {
  const remedy = remote ? `Push it (git push -u ${remote.name} ${base}) or fetch it` : 'Make a first commit on it';
  const cause = `the base branch ${base} is not ${remote ? `on ${remote.name}` : 'in this repository'}`;
  return new InputError(
    `${await placeInConfig(root, ['base'])}: ${cause}.\n${remedy}, or name another as base in ${CONFIG_PATH}.`,
  );
}

/** Git cannot have a branch whose name is the folder of another's. */
function refuseStem(checkout: Checkout, refs: Refs): void {
  const local = refs.has(`refs/heads/${STEM}`);
  if (!local && !refs.has(sharedRef(checkout, STEM))) return;
  const remote = checkout.remote?.name;
  const remedy = local
    ? `git branch -m ${STEM} ${STEM}-work`
    : `git push ${remote} ${remote}/${STEM}:refs/heads/${STEM}-work :${STEM}`;
  throw new InputError(
    `The branch "${STEM}"${local ? '' : ` on ${remote}`} keeps git from making task branches, which are named ${BRANCH_PREFIX}<task>.\nRename it: ${remedy}`,
  );
}

/** The dearer facts, which are only needed once a change is over. */
async function addLeftovers(
  root: string,
  { ledger, refs, tip }: { ledger: Ledger; refs: Refs; tip: string },
  branches: Map<string, BranchFacts>,
): Promise<void> {
  for (const { leftover, end } of ledger.finished) {
    if (!leftover) continue;
    const head = refs.get(`refs/heads/${leftover.branch}`);
    const landed = end === 'dropped' && head !== undefined && (await hasLanded(root, head, tip));
    const worktree = await worktreeState(root, leftover.worktree, head);
    branches.set(leftover.branch, {
      head,
      landed,
      worktree,
      remoteAhead: false,
      containsTip: false,
      rewound: false,
    });
  }
}
