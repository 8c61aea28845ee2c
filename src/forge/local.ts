import { readRefs } from '../git/branches.ts';
import { contains, mergeTrees, resolveRef } from '../git/commits.ts';
import { git, tryGit } from '../git/git.ts';
import { branchIn } from '../git/own/task-branch.ts';
import { type Checkout, deleteIfAt, pushBranch, pushIfAt, remoteTip, sharedRef } from '../git/remote.ts';
import { commitToPush, SigningError } from '../git/signing.ts';
import type {
  Ci,
  Forge,
  ForgeQuery,
  ForgeSnapshot,
  MergeRequest,
  MergeResult,
  Pull,
  TrackedChange,
} from '../model/forge.ts';
import { squashBody } from '../model/message/inert.ts';
import { wrapped } from '../model/message/parts.ts';
import { oneLine } from '../model/text/text.ts';
import type { ForgeDescriptor } from './descriptor.ts';

/** The trailer by which a squash commit is found again when the reply to its push was lost. */
const TRAILER = 'Orchestrator-Change';
const NO_CI: Ci = { state: 'off', checks: [], advisory: [] };

export const local: ForgeDescriptor = {
  isKnownHost: () => false,
  tokenVariables: [],
  open: async (_config, checkout) => ({ forge: localForge(checkout), checkout }),
};

/** The forge that is git alone: a change is a branch with a number, and a merge is one commit pushed to the base. */
export function localForge(checkout: Checkout): Forge {
  return {
    observe: (query) => observe(checkout, query),
    async publish({ branch, sha, number, proposedNumber }) {
      await pushBranch(checkout, branch, sha);
      return { number: number ?? proposedNumber };
    },
    merge: (request) => merge(checkout, request),
    deleteBranch: async (branch, sha) => !checkout.remote || deleteIfAt(checkout, branch, sha),
    // It has no CI, and nowhere to show a status.
    setStatuses: async () => {},
    rerun: async () => {},
    failureLog: async () => '',
  };
}

async function observe(checkout: Checkout, { base, tracked }: ForgeQuery): Promise<ForgeSnapshot> {
  const pulls: Pull[] = [];
  const snapshot = { hosted: false, base: { ci: NO_CI }, pulls };
  if (tracked.length === 0) return snapshot;
  const refs = await readRefs(checkout, [base]);
  const merges = await findMerges(checkout.root, refs.get(sharedRef(checkout, base)), tracked);
  for (const { number, branch } of tracked) {
    const merged = merges.get(branch);
    const head = merged?.head ?? refs.get(sharedRef(checkout, branch));
    if (number === undefined || head === undefined) continue;
    pulls.push({
      number,
      title: branch,
      branch,
      head,
      state: merged ? 'merged' : 'open',
      mergeCommit: merged?.commit,
      draft: false,
      fork: false,
      labels: [],
      // Only an update finds out otherwise.
      mergeable: 'yes',
      ci: NO_CI,
      awaitsHuman: false,
      inMergeQueue: false,
    });
  }
  return snapshot;
}

async function findMerges(
  root: string,
  tip: string | undefined,
  tracked: TrackedChange[],
): Promise<Map<string, { head: string; commit: string }>> {
  const merges = new Map<string, { head: string; commit: string }>();
  // A change that builds on the tip cannot have merged yet.
  const behind = tracked.filter(({ since }) => since !== tip);
  if (tip === undefined || behind.length === 0) return merges;
  const starts = [...new Set(behind.map(({ since }) => since))];
  const oldest =
    starts.length === 1 ? starts[0] : (await tryGit(root, ['merge-base', '--octopus', ...starts])).stdout.trim();
  const format = `--format=%H %(trailers:key=${TRAILER},valueonly,unfold,separator=%x20)`;
  const range = oldest ? [tip, `^${oldest}`] : [tip];
  const log = await git(root, ['log', '--no-show-signature', '--ignore-missing', format, ...range, '--']);
  for (const [, commit = '', branch = '', head = ''] of log.matchAll(/^(\w+) (\S+) (\w+)$/gm)) {
    const change = behind.find((one) => one.branch === branch);
    // An earlier change may have had the same branch name.
    if (change && !(await contains(root, change.since, commit))) merges.set(branch, { head, commit });
  }
  return merges;
}

async function merge(checkout: Checkout, request: MergeRequest): Promise<MergeResult> {
  const { root } = checkout;
  const { branch, head, base, baseSha, title } = request;
  if ((await remoteTip(checkout, branch)) !== head) return { state: 'moved' };
  let tree = request.tree ?? `${head}^{tree}`;
  if (request.tree === undefined && !(await contains(root, head, baseSha))) {
    const merged = await mergeTrees(root, head, baseSha);
    if (merged.conflicts.length > 0) return { state: 'conflict' };
    tree = merged.tree;
  }
  const message = `${title}\n\n${squashBody(request, wrapped(`${TRAILER}: ${branch} ${head}`, ' '))}`;
  const commit = await commitToPush(root, tree, [baseSha], message).catch((error: unknown) => {
    if (error instanceof SigningError) return error;
    throw error;
  });
  if (commit instanceof SigningError) return { state: 'refused', reason: commit.message };
  if (!checkout.remote) return advanceLocalBase(root, request, commit);
  return (await pushIfAt(checkout, base, baseSha, commit)) ? { state: 'merged', commit } : { state: 'moved' };
}

/** With no remote, the base is the owner's own branch. This is the one write to their checkout. */
async function advanceLocalBase(root: string, { base, baseSha }: MergeRequest, commit: string): Promise<MergeResult> {
  const ref = `refs/heads/${base}`;
  const { sha, checkout: folder } = await branchIn(root, base);
  if (sha !== baseSha) return { state: 'moved' };
  const { code, stderr } = await (folder === undefined
    ? tryGit(root, ['update-ref', ref, commit, baseSha])
    : tryGit(folder, [
        '-c',
        `branch.${base}.mergeOptions=`,
        'merge',
        '--ff-only',
        '--no-overwrite-ignore',
        '--no-autostash',
        '--quiet',
        commit,
      ]));
  if (code === 0) return { state: 'merged', commit };
  if ((await resolveRef(root, ref)) !== baseSha) return { state: 'moved' };
  const files = [...stderr.matchAll(/^\t(.+)$/gm)].map(([, path]) => path).join(', ');
  const cause =
    files === '' ? `git refused (${oneLine(stderr)})` : `it would overwrite your edits to ${oneLine(files)}`;
  return {
    state: 'refused',
    reason: `${base} cannot move in ${folder ?? root}: ${cause}. Commit or stash, and the merge follows`,
  };
}
