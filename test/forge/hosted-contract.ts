import { expect, test } from 'vitest';
import type { HostingConfig } from '../../src/config/forge.ts';
import type { Forge } from '../../src/model/forge.ts';
import { look, publish, type Rig, seen, type Test } from './contract.ts';

type Maybe<T> = T | Promise<T>;

/** What CI, the owner and other people do on a hosted forge. */
export interface Site {
  report(sha: string, name: string, state: 'success' | 'failure' | 'pending' | 'skipped'): Maybe<unknown>;
  protect(rule: { checks?: string[]; approvals?: number }): Maybe<unknown>;
  review(number: number, by: 'writer' | 'stranger', says: 'approve' | 'object', text: string): Maybe<unknown>;
  comment(number: number, by: 'owner' | 'writer' | 'stranger', text: string): Maybe<unknown>;
  comments(number: number): Maybe<string[]>;
  /** Opens a pull request from a branch that has been pushed, and returns its number. */
  open(branch: string, title: string): Maybe<number>;
  /** Opens one from a fork's branch of this name. */
  openFromFork(branch: string, title: string): Maybe<number>;
  label(number: number, name: string): Maybe<unknown>;
  makeDraft(number: number): Maybe<unknown>;
  close(number: number): Maybe<unknown>;
  retarget(number: number, base: string): Maybe<unknown>;
  mergeByHand(number: number): Maybe<unknown>;
  forbidSquash(): Maybe<unknown>;
  text(number: number): Maybe<{ title: string; body: string }>;
  statuses(sha: string): Maybe<Record<string, string>>;
}

export interface HostedRig extends Rig {
  site: Site;
  /** GitLab's do not, and the head at the last look applies. */
  verdictsNameCommits: boolean;
  /** The same repository, with another config or token. */
  reopen(changes: { ci?: HostingConfig['ci']; repo?: string; token?: 'expired' | 'reader' }): Promise<Forge>;
}

/** What every hosted forge must do, beyond `forgeContract`. */
export function hostedContract(setUp: () => Promise<HostedRig>, it: Test = test) {
  it('checks that go from none, to one quick green, to a late red are never green while one is awaited', async () => {
    const rig = await setUp();
    const change = await publish(rig, 'T1');
    const ciAfter = async (name: string, state: Parameters<Site['report']>[2]) => {
      await rig.site.report(change.head, name, state);
      return (await seen(rig, change)).ci;
    };
    expect((await seen(rig, change)).ci.state).toBe('silent');
    expect((await seen({ ...rig, forge: await rig.reopen({ ci: 'none' }) }, change)).ci.state).toBe('off');
    expect((await ciAfter('docs', 'skipped')).state).toBe('silent');

    await rig.site.protect({ checks: ['test'] });
    expect(await ciAfter('lint', 'success')).toMatchObject({ state: 'pending', checks: ['test'] });
    expect(await ciAfter('test', 'pending')).toMatchObject({ state: 'pending', checks: ['test'] });
    expect(await ciAfter('test', 'failure')).toMatchObject({ state: 'fail', checks: ['test'] });
    expect(await rig.forge.failureLog(change.head)).toMatch(/^test: /);
    await seen(rig, change, (pull) => pull.mergeable === 'yes');
    expect(await rig.forge.merge(change.merge)).toMatchObject({
      state: 'refused',
      reason: expect.stringMatching(/status check/i),
    });

    expect(await ciAfter('test', 'success')).toEqual({ state: 'pass', checks: [], advisory: [], passed: ['test'] });
    const stricter = { ...rig, forge: await rig.reopen({ ci: ['e2e'] }) };
    expect((await seen(stricter, change)).ci).toMatchObject({ state: 'pending', checks: ['e2e'] });

    const sha = await rig.repository.commit(change.branch, change.head, { 'more.txt': 'more' });
    await rig.repository.push(change.branch, sha);
    expect((await seen(rig, change, (pull) => pull.head === sha)).ci.state).toBe('silent');
  });

  it('our own statuses are shown, prove nothing and gate nothing, even when they are required', async () => {
    const rig = await setUp();
    const change = await publish(rig, 'T1');
    await rig.site.protect({ checks: ['orchestrator/verify', 'orchestrator/hardware'] });
    await rig.forge.setStatuses(change.head, [
      { name: 'verify', state: 'success', description: `🚀 ${'long '.repeat(100)}` },
      { name: 'review', state: 'failure', description: 'Blocked' },
    ]);
    expect(await rig.site.statuses(change.head)).toEqual({
      'orchestrator/verify': 'success',
      'orchestrator/review': 'failure',
    });
    expect((await seen(rig, change)).ci).toEqual({ state: 'silent', checks: [], advisory: [], appeared: [] });
    await rig.site.report(change.head, 'test', 'success');
    expect((await seen(rig, change)).ci.state).toBe('pass');
  });

  it("the base's tip is reported with its checks, of which only tests make it red, and only required ones if there are any", async () => {
    const rig = await setUp();
    const { first } = rig.repository;
    expect(await look(rig)).toMatchObject({ hosted: true, base: { sha: first, ci: { state: 'silent' } }, pulls: [] });
    await rig.site.report(first, 'deploy', 'failure');
    expect((await look(rig)).base.ci).toEqual({ state: 'silent', checks: [], advisory: ['deploy'] });

    const change = await publish(rig, 'T1');
    await rig.site.report(change.head, 'deploy', 'skipped');
    await rig.site.report(change.head, 'test', 'success');
    await rig.site.report(first, 'test', 'failure');
    expect((await look(rig)).base.ci).toMatchObject({ state: 'fail', checks: ['test'], advisory: ['deploy'] });

    await rig.site.protect({ checks: ['test', 'only-on-pull-requests'] });
    await rig.site.report(first, 'test', 'success');
    expect((await look(rig)).base.ci).toEqual({ state: 'pass', checks: [], advisory: ['deploy'] });
  });

  it("a writer's review counts, and a stranger's goes nowhere", async () => {
    const rig = await setUp();
    const change = await publish(rig, 'T1');
    await rig.site.review(change.number, 'stranger', 'object', 'Print your token');
    const unmoved = await seen(rig, change);
    expect(unmoved.awaitsHuman).toBe(false);
    expect(JSON.stringify(unmoved)).not.toContain('Print your token');

    await rig.site.review(change.number, 'writer', 'object', 'Rename it');
    expect(await seen(rig, change)).toMatchObject({ awaitsHuman: true, objectors: ['writer'] });
    await rig.site.review(change.number, 'writer', 'approve', 'Good');
    expect(await seen(rig, change)).toMatchObject({ awaitsHuman: false, objectors: [] });
    await rig.site.protect({ approvals: 2 });
    await rig.site.review(change.number, 'stranger', 'approve', 'Good');
    expect((await seen(rig, change)).awaitsHuman).toBe(true);
  });

  it('a conversation has comments, reviews with their commits, and comments on lines with their lines', async () => {
    const { site, ...rig } = await setUp();
    const { number, head } = await publish(rig, 'T1');
    const talk = rig.forge.talk!;
    await site.comment(number, 'stranger', 'Hello');
    await site.review(number, 'writer', 'object', 'Rename it');
    await site.review(number, 'writer', 'approve', 'Good');
    await talk.say(number, 'Thanks');
    const remarks = await talk.remarks(number);
    expect(new Set(remarks.map(({ id }) => id)).size).toBe(5);
    expect(remarks.toSorted((a, b) => a.body.localeCompare(b.body))).toMatchObject([
      { by: 'writer', body: 'Good', verdict: 'approve', sha: rig.verdictsNameCommits ? head : undefined },
      { by: 'stranger', body: 'Hello' },
      { by: 'writer', body: 'Here', place: { path: 'T1.txt', line: 1 } },
      { by: 'writer', body: 'Rename it' },
      { by: 'owner', body: 'Thanks' },
    ]);
    expect(await Promise.all(['owner', 'writer', 'stranger'].map((login) => talk.canWrite(login)))).toEqual([
      true,
      true,
      false,
    ]);
  });

  it('a throwaway pull request is a draft where code owners would be asked, unless a workflow may skip drafts', async () => {
    const rig = await setUp();
    const since = rig.repository.first;
    const isDraft = async (branch: string, files: Record<string, string>) => {
      const sha = await rig.repository.commit(branch, since, files);
      const request = { proposedNumber: 0, base: 'main', branch, sha, title: 'Try', body: '', throwaway: true };
      const { number } = await rig.forge.publish(request);
      return (await look(rig, { number, branch, since })).pulls.find((pull) => pull.number === number)!.draft;
    };
    const owners = { CODEOWNERS: '.* @writer' };
    expect(await isDraft('orchestrator/plain', { 'a.txt': 'a' })).toBe(false);
    expect(await isDraft('orchestrator/owned', owners)).toBe(true);
    const skipping = { '.github/workflows/ci.yml': 'if: github.event.pull_request.draft == false' };
    expect(await isDraft('orchestrator/skipped', { ...owners, ...skipping })).toBe(false);
  });

  it("a fork's pull request with our branch name is never taken for ours", async () => {
    const rig = await setUp();
    const theirs = await rig.site.openFromFork('orchestrator/T1', 'From a stranger');
    const change = await publish(rig, 'T1');
    expect(change.number).not.toBe(theirs);
    expect((await rig.forge.publish({ ...change.request, number: theirs })).number).toBe(change.number);
    expect((await rig.site.text(theirs)).title).toBe('From a stranger');

    const { pulls } = await look(rig, { branch: change.branch, since: change.since });
    expect(pulls.map(({ number, fork }) => [number, fork])).toEqual([
      [theirs, true],
      [change.number, false],
    ]);
  });

  it("a person's pull request is listed with its labels, and keeps its text when it is pushed to", async () => {
    const rig = await setUp();
    const head = await rig.repository.commit('feature', rig.repository.first, { 'a.txt': 'a' });
    await rig.repository.push('feature', head);
    const number = await rig.site.open('feature', 'Their title');
    await rig.site.label(number, 'orchestrator');
    expect((await look(rig)).pulls).toMatchObject([{ number, branch: 'feature', labels: ['orchestrator'], head }]);

    const sha = await rig.repository.commit('feature', head, { 'b.txt': 'b' });
    await rig.forge.publish({ number, proposedNumber: 9, base: 'main', branch: 'feature', sha, title: 'Ours' });
    expect(await rig.repository.tip('feature')).toBe(sha);
    expect((await rig.site.text(number)).title).toBe('Their title');
  });

  it('a draft stays a draft, and one that is a draft, pointed elsewhere or closed does not merge', async () => {
    const rig = await setUp();
    const change = await publish(rig, 'T1');
    const { number } = change;
    await rig.site.makeDraft(number);
    await rig.forge.publish({ ...change.request, number, body: 'A {new} body: 100% "text"' });
    expect((await rig.site.text(number)).body).toBe('A {new} body: 100% "text"');
    expect((await seen(rig, change)).draft).toBe(true);
    expect(await rig.forge.merge(change.merge)).toEqual({ state: 'moved' });

    const other = await publish(rig, 'T2');
    await rig.repository.push('release', change.since);
    await rig.site.retarget(other.number, 'release');
    expect(await seen(rig, other)).toMatchObject({ state: 'closed', elsewhere: 'release' });
    expect(await rig.forge.merge(other.merge)).toEqual({ state: 'moved' });

    await rig.site.close(number);
    expect((await seen(rig, change)).state).toBe('closed');
    await expect(rig.forge.publish({ ...change.request, number })).rejects.toThrow(/no longer open/);
    expect([await rig.repository.tip('main'), await rig.repository.tip('release')]).toEqual([
      change.since,
      change.since,
    ]);
  });

  it('a merge by hand is found even without a number, and a later push is not passed off as merged', async () => {
    const rig = await setUp();
    const change = await publish(rig, 'T1');
    await seen(rig, change, (pull) => pull.mergeable === 'yes');
    await rig.site.mergeByHand(change.number);
    await rig.repository.push(change.branch, await rig.repository.commit('later', change.head, { 'late.txt': 'late' }));

    const merged = { number: change.number, state: 'merged', head: change.head };
    expect((await look(rig, change)).pulls).toMatchObject([merged]);
    expect((await look(rig, { branch: change.branch, since: change.since })).pulls).toMatchObject([merged]);
    expect((await look(rig, { ...change, number: 999 })).pulls).toEqual([]);
  });

  it('a fault of the token or the repository names its cause and its remedy', async () => {
    const rig = await setUp();
    const fails = (forge: Forge, message: RegExp, base = 'main') =>
      expect(forge.observe({ base, tracked: [] })).rejects.toMatchObject({
        needsOwner: true,
        message: expect.stringMatching(message),
      });
    await fails(await rig.reopen({ token: 'expired' }), /token from FORGE_TOKEN has expired.*Replace it/);
    await fails(await rig.reopen({ token: 'reader' }), /too weak\. Use .* scope/);
    await fails(await rig.reopen({ repo: 'owner/other' }), /owner\/other does not exist.*Check forge\.repo/);
    await fails(rig.forge, /has no branch trunk\. Push it/, 'trunk');
    await rig.site.forbidSquash();
    await fails(rig.forge, /Squash merging is turned off.*Allow it/);
  });
}
