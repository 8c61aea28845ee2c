import { expect, test } from 'vitest';
import type { Forge, ForgeSnapshot, Pull, TrackedChange } from '../../src/model/forge.ts';
import { until } from '../support/wait.ts';

/** The repository behind a forge. Its base is `main`, and starts with `shared.txt`. */
export interface Repository {
  first: string;
  /** Makes a commit on a branch of the checkout, and does not push it. */
  commit(branch: string, parent: string | undefined, files: Record<string, string>): Promise<string>;
  /** As a person would, past the forge's adapter. */
  push(branch: string, sha: string): Promise<void>;
  /** What a tick does before it observes. */
  fetch(): Promise<void>;
  tip(branch: string): Promise<string | undefined>;
  show(sha: string): Promise<{ parents: string[]; message: string; files: string[] }>;
}

export interface Rig {
  forge: Forge;
  repository: Repository;
}

export type Test = (name: string, body: () => Promise<void>) => unknown;

/** What every forge must do, hosted or not. `setUp` gives each test a repository of its own. */
export function forgeContract(setUp: () => Promise<Rig>, it: Test = test) {
  it('publishing twice makes one pull request, found by its number or its branch, and a new head updates it', async () => {
    const rig = await setUp();
    const change = await publish(rig, 'T1');
    expect((await rig.forge.publish(change.request)).number).toBe(change.number);
    const expected = { number: change.number, branch: change.branch, state: 'open', draft: false, fork: false };
    expect((await look(rig, change)).pulls).toMatchObject([{ ...expected, head: change.head }]);

    const sha = await rig.repository.commit(change.branch, change.head, { 'more.txt': 'more' });
    expect((await rig.forge.publish({ ...change.request, number: change.number, sha })).number).toBe(change.number);
    expect(await seen(rig, change, (pull) => pull.head === sha)).toMatchObject(expected);
    const unrecorded = await look(rig, { branch: change.branch, since: change.since });
    expect(unrecorded.pulls.filter((pull) => pull.number !== change.number)).toEqual([]);
  });

  it('a merge is one commit on the tested base, can be asked for twice, and is seen after its branch is gone', async () => {
    const rig = await setUp();
    const { forge, repository } = rig;
    const change = await publish(rig, 'T1');
    await seen(rig, change, (pull) => pull.mergeable === 'yes');

    const result = await forge.merge(change.merge);
    const commit = (await repository.tip('main'))!;
    expect(result).toEqual({ state: 'merged', commit });
    const shown = await repository.show(commit);
    expect(shown).toMatchObject({ parents: [repository.first], files: ['T1.txt', 'shared.txt'] });
    expect(shown.message).toMatch(/^T1: Do it[^]*Why it was done/);

    expect(['merged', 'moved']).toContain((await forge.merge(change.merge)).state);
    expect(await repository.tip('main')).toBe(commit);

    expect(await forge.deleteBranch(change.branch, change.head)).toBe(true);
    expect(await forge.deleteBranch(change.branch, change.head)).toBe(true);
    expect(await repository.tip(change.branch)).toBeUndefined();
    expect(await seen(rig, change)).toMatchObject({
      state: 'merged',
      branch: change.branch,
      head: change.head,
      mergeCommit: commit,
    });

    // The task is run again, on a branch of the same name.
    await repository.commit(change.branch, commit, { 'again.txt': 'again' });
    const again = await look(rig, { branch: change.branch, since: commit });
    expect(again.pulls.filter((pull) => pull.state === 'merged')).toEqual([]);
  });

  it("a change of nothing, as a tracker's task that is done already has, merges as an empty commit", async () => {
    const rig = await setUp();
    const change = await publish(rig, 'T1', {});
    await seen(rig, change, (pull) => pull.mergeable === 'yes');
    const result = await rig.forge.merge(change.merge);
    const commit = (await rig.repository.tip('main'))!;
    expect(result).toEqual({ state: 'merged', commit });
    expect(await rig.repository.show(commit)).toMatchObject({ parents: [rig.repository.first], files: ['shared.txt'] });
  });

  it("a person's push after the plan is not merged, overwritten or deleted", async () => {
    const rig = await setUp();
    const { forge, repository } = rig;
    const change = await publish(rig, 'T1');
    const theirs = await repository.commit('theirs', change.head, { 'theirs.txt': 'theirs' });
    await repository.push(change.branch, theirs);

    expect(await forge.merge(change.merge)).toEqual({ state: 'moved' });
    const sha = await repository.commit(change.branch, change.head, { 'ours.txt': 'ours' });
    await expect(forge.publish({ ...change.request, number: change.number, sha })).rejects.toThrow(/push/);
    expect(await forge.deleteBranch(change.branch, change.head)).toBe(false);

    expect(await repository.tip(change.branch)).toBe(theirs);
    expect(await repository.tip('main')).toBe(repository.first);
  });

  it('nothing merges onto a base that moved after the plan, or that it conflicts with', async () => {
    const rig = await setUp();
    const { forge, repository } = rig;
    const change = await publish(rig, 'T1', { 'shared.txt': 'ours' });
    const moved = await repository.commit('main', repository.first, { 'other.txt': 'other' });
    await repository.push('main', moved);
    expect(await forge.merge(change.merge)).toEqual({ state: 'moved' });

    const clashing = await repository.commit('main', moved, { 'shared.txt': 'theirs' });
    await repository.push('main', clashing);
    // Where git is the forge, only a merge finds the conflict.
    if ((await look(rig, change)).hosted) await seen(rig, change, (pull) => pull.mergeable === 'conflict');
    expect(await forge.merge({ ...change.merge, baseSha: clashing })).toEqual({ state: 'conflict' });
    expect(await repository.tip('main')).toBe(clashing);
  });
}

export type Published = Awaited<ReturnType<typeof publish>>;

export async function publish({ forge, repository }: Rig, task: string, files = { [`${task}.txt`]: task }) {
  const branch = `orchestrator/${task}`;
  const since = repository.first;
  const head = await repository.commit(branch, since, files);
  const text = { base: 'main', branch, title: `${task}: Do it`, body: 'Why it was done' };
  const request = { ...text, sha: head, proposedNumber: Number(task.slice(1)) };
  const { number } = await forge.publish(request);
  return { number, branch, since, head, request, merge: { ...text, number, head, baseSha: since } };
}

export async function look({ forge, repository }: Rig, ...tracked: TrackedChange[]): Promise<ForgeSnapshot> {
  await repository.fetch();
  return forge.observe({ base: 'main', tracked });
}

/** A change's pull request, once `condition` holds. A real server takes a moment to catch up with a push. */
export async function seen(rig: Rig, change: Required<TrackedChange>, condition = (_pull: Pull) => true) {
  await rig.repository.fetch();
  const find = async () =>
    (await rig.forge.observe({ base: 'main', tracked: [change] })).pulls.find(
      (pull) => pull.number === change.number && condition(pull),
    );
  return until(find, `pull request ${change.number} to satisfy ${String(condition)}`, 30_000);
}
