import type { Ci, MergeRequest } from '../../../src/model/forge.ts';
import type { Commit, Git } from './git.ts';
import type { HostedPull } from './hosted-forge.ts';

interface Entry {
  pull: HostedPull;
  request: MergeRequest;
  /** What CI runs on: the pull request on top of those ahead of it, whose tree is `onto`. */
  group?: Commit;
  onto?: string;
}

interface Runs {
  start(commit: Commit): void;
  of(commit: Commit): Ci;
}

/** A forge's own merge queue. It throws out what conflicts, fails or is pushed to, and does not say why. */
export function fakeMergeQueue(git: Git, runs: Runs, merge: (pull: HostedPull, request: MergeRequest) => void) {
  let entries: Entry[] = [];

  function regroup() {
    let under = git.tip().tree;
    entries = entries.filter((entry) => {
      const { pull, request } = entry;
      if (pull.state !== 'open' || pull.draft || pull.head.sha !== request.head) return false;
      if (entry.onto !== git.treeId(under)) {
        const { tree, conflicts } = git.plainMerge(pull.head, git.commit([git.tip()], under, 'forge'));
        if (conflicts.length > 0) return false;
        Object.assign(entry, { group: git.commit([git.tip()], tree, 'forge'), onto: git.treeId(under) });
        runs.start(entry.group!);
      }
      under = entry.group!.tree;
      return true;
    });
  }

  return {
    has: (pull: HostedPull) => entries.some((entry) => entry.pull === pull),
    add: (pull: HostedPull, request: MergeRequest) => void entries.push({ pull, request }),
    remove: (pull: HostedPull) => void (entries = entries.filter((entry) => entry.pull !== pull)),
    advance() {
      for (regroup(); entries[0] && ['pass', 'fail'].includes(runs.of(entries[0].group!).state); regroup()) {
        const { pull, request, group } = entries.shift()!;
        if (runs.of(group!).state === 'pass') merge(pull, request);
      }
    },
  };
}
