import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { runWithCi } from '../../forge/support/hosted-project.ts';
import { needing } from '../../support/component.ts';
import { type Options, project } from '../../support/project.ts';
import { tempDir, writeFiles } from '../../support/temp.ts';
import { giteaInstalled, startGitea } from '../gitea-server.ts';
import { giteaRepository } from '../gitea-site.ts';
import { addTools, complaint, makeKey, MODULES, signWith, toolsInstalled } from './tools.ts';

const test = needing('Gitea with the commit tools', giteaInstalled && toolsInstalled);

const ROADMAP = `# Roadmap

- [ ] T1: Add the logo. Closes #1
- [ ] T2: Rename the greeting
`;

const FILES = {
  'package.json': `${JSON.stringify({ private: true, scripts: { test: 'node check.mjs' } }, undefined, 2)}\n`,
  'check.mjs': `import { readFileSync } from "node:fs";\n\nreadFileSync("vendor/dep/dep.h");\n`,
  '.commitlintrc.json': '{ "extends": ["@commitlint/config-conventional"] }\n',
  '.husky/commit-msg': 'commitlint --edit "$1"\n',
  '.husky/pre-commit': 'prettier --check .\n',
  '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n',
  '.gitignore': 'node_modules\n',
  '.gitea/pull_request_template.md':
    '## What changes\n\n<!-- Say it briefly. -->\n\n## Related issues\n\nFixes #3\n\n## Checklist\n\n- [ ] I have read the guide\n',
};

/** T1's agent leaves its work uncommitted. T2's commits under husky's hooks, and is blocked once. */
const AGENTS: Options['agents'] = {
  implementer: (agent) => {
    if (agent.task === 'T1') {
      agent.fs.writeFileSync('logo.bin', Buffer.alloc(3000, 7));
      return 'Drew the logo. Fixes #2, thanks to @writer.\nRESULT: done';
    }
    agent.write('greeting.txt', agent.read('vendor/dep/dep.h'));
    agent.git('add', '--all');
    const message =
      'feat(api)!: rename the greeting\n\nThe old name misled. Fixes #2\n\nBREAKING CHANGE: hello is now greeting.\n\nRefs: PROJ-7';
    agent.git('commit', '--message', message);
    return 'Renamed it.\nRESULT: done';
  },
  reviewer: ({ task, turn }) =>
    task === 'T2' && turn === 1
      ? '- greeting.txt:1 lacks a note\nVERDICT: BLOCK The rename is not explained'
      : 'The name could be shorter.\nVERDICT: SIGN-OFF',
};

test('a repository with commitlint, husky, signing, sign-offs, LFS and a submodule merges all on a protected Gitea', async () => {
  const keys = tempDir();
  const [ownersKey, serversKey] = [makeKey(join(keys, 'owner')), makeKey(join(keys, 'server'))];
  const publicKey = (key: string) => readFileSync(`${key}.pub`, 'utf8').trim();
  writeFiles(keys, { allowed: `owner@example.invalid ${publicKey(ownersKey)}\n* ${publicKey(serversKey)}\n` });
  const server = await startGitea({ signing: { key: serversKey, trusted: publicKey(ownersKey) } });
  onTestFinished(server.stop);
  const [hosted, dependency] = [await giteaRepository(server), await giteaRepository(server)];
  await dependency.as('owner', 'POST', '/contents/dep.h', { content: btoa('1\n') });
  for (const title of ['No logo', 'Another matter', 'An example'])
    await hosted.as('owner', 'POST', '/issues', { title });
  await hosted.as('owner', 'POST', '/labels', { name: 'automated', color: '#000000' });

  const p = project({ roadmap: ROADMAP, files: FILES, agents: AGENTS, env: { GITEA_TOKEN: server.tokens.owner } });
  addTools(p);
  signWith(p, ownersKey, join(keys, 'allowed'));
  p.git('remote', 'set-url', 'origin', hosted.url);
  p.git('lfs', 'install', '--skip-repo');
  p.git('submodule', '--quiet', 'add', dependency.url, 'vendor/dep');
  symlinkSync(MODULES, join(p.root, 'node_modules'));
  expect(await complaint(p, p.root, ['husky'])).toBe('');
  rmSync(join(p.root, '.orchestrator'), { recursive: true });
  p.git('add', '--all');
  expect(() => p.git('commit', '--amend', '--message', 'Start')).toThrow(/type may not be empty/);
  p.git('commit', '--amend', '--signoff', '--message', 'chore: start');

  await p.run('init');
  const { checks, commit } = parse(readFileSync(join(p.root, '.orchestrator/config.yaml'), 'utf8'));
  expect({ checks, commit }).toEqual({
    checks: ['npm test', 'npx --no -- prettier --check .'],
    commit: { style: 'conventional', sign_off: true },
  });
  p.configure({
    checks,
    commit,
    setup: [`ln -sfn "${MODULES}" node_modules && node_modules/.bin/husky`],
    forge: { kind: 'gitea' },
    pull_request: { labels: ['automated'], reviewers: ['writer', 'owner'] },
  });
  p.git('add', '--all');
  p.git('commit', '--signoff', '--no-verify', '--message', 'chore: use the orchestrator');
  p.git('-c', `http.extraHeader=Authorization: token ${server.tokens.owner}`, 'push', '--quiet', 'origin', 'main');
  const start = p.git('rev-parse', 'HEAD');
  await hosted.as('owner', 'POST', '/branch_protections', {
    rule_name: 'main',
    enable_push: false,
    require_signed_commits: true,
    enable_status_check: true,
    status_check_contexts: ['commits', 'orchestrator/*'],
  });

  // CI, as such a repository has it: every commit of a pull request is linted, signed and signed off.
  const faults: string[] = [];
  const faultsIn = async (cwd: string, range: string[], to: string) => [
    ...[await complaint(p, cwd, ['commitlint', '--from', range[0], '--to', to])].filter(Boolean),
    ...p
      .gitIn(
        cwd,
        'log',
        '--format=%G? %(trailers:key=Signed-off-by,valueonly,separator=%x2C) %s',
        to,
        '--not',
        ...range,
      )
      .split('\n')
      .filter((line) => !line.startsWith('G Owner <owner@example.invalid> ')),
  ];
  const judge = async (sha: string) => {
    faults.push(...(await faultsIn(p.root, [start], sha)));
    await hosted.site.report(sha, 'commits', 'success');
  };
  let ran = await runWithCi(p, judge);
  // On a busy machine, the rig ends a run before the work has.
  while (ran.code === 143 || ran.code === undefined) ran = await runWithCi(p, judge);
  expect(ran, ran.stdout + ran.stderr).toMatchObject({ code: 0 });
  expect(await p.states()).toEqual({ T1: 'done', T2: 'done' });
  expect(faults).toEqual([]);
  expect(await complaint(p, p.root, ['prettier', '--check', '.'])).toBe('');
  expect(p.git('status', '--porcelain')).toBe('');

  const fresh = join(p.home, 'fresh');
  p.gitIn(p.home, 'clone', '--quiet', '--recurse-submodules', hosted.url, fresh);
  symlinkSync(MODULES, join(fresh, 'node_modules'));
  expect(readFileSync(join(fresh, 'logo.bin'))).toEqual(Buffer.alloc(3000, 7));
  expect(p.gitIn(fresh, 'show', 'HEAD:logo.bin')).toContain('git-lfs');
  for (const check of checks) await execa(check, { shell: true, cwd: fresh, env: p.env, extendEnv: false });
  expect(await faultsIn(fresh, [start], 'HEAD')).toEqual([]);
  const merged = p.gitIn(fresh, 'rev-list', `${start}..`).split('\n');
  expect(merged).toHaveLength(2);
  p.gitIn(fresh, 'verify-commit', ...merged);

  const [first, second] = ['T1', 'T2'].map((id) => p.ledger().finished.find(({ task }) => task === id));
  const message = p.gitIn(fresh, 'log', '-1', '--format=%B', second.commit);
  expect(message).toMatch(/^feat\(api\)!: rename the greeting \(#\d\)\n\nThe old name misled\./);
  expect(message).toMatch(
    /\n\nBREAKING CHANGE: hello is now greeting\.\n\nRefs: PROJ-7\nTask: T2\nSigned-off-by: Owner/,
  );
  expect(p.calls('reviewer').find(({ task }) => task === 'T2').prompt).toContain('BREAKING CHANGE: hello is now');
  const states = await Promise.all([1, 2, 3].map(async (n) => (await hosted.as('owner', 'GET', `/issues/${n}`)).state));
  expect(states).toEqual(['closed', 'open', 'open']);

  const pull = await hosted.as('owner', 'GET', `/pulls/${first.pr}`);
  expect(pull.body).toMatch(
    /^## What changes\n\nDrew the logo\.[^]*## Related issues\n\nCloses #1\n\n## Checklist\n\n- \[ \] I have/,
  );
  expect(pull.labels).toMatchObject([{ name: 'automated' }]);
  expect(pull.requested_reviewers).toMatchObject([{ login: 'writer' }]);
  const { body } = await hosted.site.text(second.pr);
  expect(body).toMatch(/blocked \w+, an earlier commit: The rename is not explained[^]*signed off[^]*could be shorter/);
  // The findings of a superseded review say nothing of the present head.
  expect(body).not.toContain('lacks a note');
});
