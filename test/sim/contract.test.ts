// One contract for each port, run on the real port and on the simulator's fake of it.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, onTestFinished } from 'vitest';
import { git as runGit } from '../../src/git/git.ts';
import { openWorktree } from '../../src/git/worktree.ts';
import type { Forge } from '../../src/model/forge.ts';
import { readJsonIfWhole } from '../../src/os/files.ts';
import { isAlive, type ProcessIdentity } from '../../src/os/process/identity.ts';
import { fileStore } from '../../src/store/file-store.ts';
import { jobFolder } from '../../src/store/job-folder.ts';
import { gitRepository as realRepository } from '../../src/app/git-repository.ts';
import { localRunner } from '../../src/runner/local.ts';
import { onThisMachine } from '../../src/sandbox/availability.ts';
import { openSources } from '../../src/source/registry.ts';
import { forgeContract, type Repository } from '../forge/contract.ts';
import { emptyCheckout, gitRepository } from '../forge/support/clone.ts';
import { project } from '../support/project.ts';
import { tempDir } from '../support/temp.ts';
import { until } from '../support/wait.ts';
import { world } from '../support/world.ts';
import { repositoryContract, runnerContract, storeContract } from './contract.ts';
import { defect, taskFile } from './fakes/codebase.ts';
import { fakeGit, type Git } from './fakes/git.ts';
import { fakeHostedForge } from './fakes/hosted-forge.ts';
import { fakeLocalForge } from './fakes/local-forge.ts';
import { fakeRepository, fakeSource, WORKTREES } from './fakes/repository.ts';
import { fakeRunner } from './fakes/runner.ts';
import { fakeStore } from './fakes/store.ts';
import { fakeWorker } from './fakes/worker.ts';

describe('the real store', () => storeContract(() => fileStore(tempDir())));
describe('the fake store', () => storeContract(() => fakeStore().port));

// test/forge runs this one on the real forges.
describe('the fake local forge', () => forgeContract(async () => forgeRig((git) => ({ port: fakeLocalForge(git) }))));
describe('the fake hosted forge', () =>
  forgeContract(async () =>
    forgeRig((git) => fakeHostedForge(git, Date.now, () => ({ starts: 0, ends: 0, pass: true }))),
  ));

describe('the real repository', () =>
  repositoryContract(async () => {
    const remote = tempDir();
    await runGit(remote, ['init', '--quiet', '--bare']);
    const checkout = await emptyCheckout(remote);
    const { root } = checkout;
    return {
      port: realRepository(checkout, { ...world().config, base: 'main' }),
      source: await openSources(world().config, checkout),
      history: await gitRepository(checkout),
      roadmap: (done) => ({ 'ROADMAP.md': `- [${done ? 'x' : ' '}] T1: First` }),
      setBase: (sha) => runGit(root, ['push', '--quiet', '--force', remote, `${sha}:refs/heads/main`]),
      worktree: join(`${root}.worktrees`, 'T1'),
      open: (place, sha) => openWorktree(root, place, sha, { name: 'main', tip: sha }),
      leaveStrayFile: (worktree) => writeFileSync(join(worktree, 'stray'), ''),
    };
  }));

describe('the fake repository', () =>
  repositoryContract(async () => {
    const git = fakeGit({ 'shared.txt': 'first' });
    return {
      port: fakeRepository(git),
      source: fakeSource(git),
      history: fakeHistory(git),
      roadmap: (done) => ({ ...taskFile('T1'), ...(done && { 'done/T1': 'x' }) }),
      setBase: async (sha) => void git.remote.set('main', git.at(sha)),
      worktree: `${WORKTREES}/T1`,
      open: async ({ worktree }) => void git.worktrees.set(worktree, { dirty: false }),
      leaveStrayFile: (worktree) => void git.worktrees.set(worktree, { dirty: true }),
    };
  }));

describe('the real runner', () =>
  runnerContract(() => {
    const p = project();
    const [go, runs] = [join(p.home, 'go'), join(p.home, 'runs')];
    const check = `const fs = require('fs'); const [, go, runs] = process.argv; fs.appendFileSync(runs, '.');
      setInterval(() => (fs.existsSync(go) || !fs.existsSync(runs)) && process.exit(1), 20)`;
    const runner = localRunner(p.root);
    return {
      port: {
        ...runner,
        async start(spec) {
          await runner.start(spec);
          // A supervisor that finds the folder claimed still writes to it, so the folder must outlast each one.
          const spawned = await readJsonIfWhole<ProcessIdentity>(jobFolder(p.root, spec.job.id).spawned);
          onTestFinished(async () => {
            await until(() => !spawned || !isAlive(spawned), 'a supervisor to exit');
          });
        },
      },
      sha: p.git('rev-parse', 'HEAD'),
      spec: {
        config: onThisMachine(world([], { checks: [[process.execPath, '-e', check, go, runs]] }).config),
        worktrees: `${p.root}.worktrees`,
      },
      begun: () => until(() => existsSync(runs)),
      letFinish: () => writeFileSync(go, ''),
      async killSupervisor(id) {
        process.kill((await readJsonIfWhole<ProcessIdentity>(jobFolder(p.root, id).claim))!.pid, 'SIGKILL');
      },
    };
  }));

describe('the fake runner', () =>
  runnerContract(() => {
    let now = 0;
    const git = fakeGit(defect('checks', 'base'));
    const behaviour = { duration: () => 1, mishap: () => undefined, draft: () => ({}), mends: () => true };
    const runner = fakeRunner(() => now, fakeWorker(git, behaviour));
    return {
      port: runner.port,
      sha: git.first.sha,
      spec: { config: world().config, worktrees: WORKTREES },
      begun: async () => {},
      letFinish: () => (now++, runner.finishDue()),
      killSupervisor: async (id) => void (runner.live.get(id)!.orphaned = true),
    };
  }));

function forgeRig(make: (git: Git) => { port: Forge; notice?: () => void }) {
  const git = fakeGit({ 'shared.txt': 'first' });
  const { port, notice } = make(git);
  return { forge: port, repository: fakeHistory(git, notice) };
}

function fakeHistory(git: Git, pushed = () => {}): Repository {
  return {
    first: git.first.sha,
    async commit(branch, parent, files) {
      git.local.set(branch, git.edit(git.at(parent!), files, 'person'));
      return git.local.get(branch)!.sha;
    },
    async push(branch, sha) {
      git.remote.set(branch, git.at(sha));
      pushed();
    },
    fetch: () => fakeRepository(git).fetch(world().ledger),
    tip: async (branch) => git.remote.get(branch)?.sha,
    async show(sha) {
      const { parents, message, tree } = git.at(sha);
      return { parents: parents.map((parent) => parent.sha), message, files: Object.keys(tree).sort() };
    },
  };
}
