// GitLab's own client against the fake, so that the fake is not only its author's idea of GitLab.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join, resolve } from 'node:path';
import { pipeline } from 'node:stream';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { PROJECT_PATH } from '../../forge/support/fake-gitlab.ts';
import { gitlabWithMr } from '../../forge/support/gitlab-rig.ts';
import { needing } from '../../support/component.ts';
import { tempDir, writeFiles } from '../../support/temp.ts';

const GLAB = resolve('node_modules/.cache/glab/bin/glab');
const confinable = spawnSync('unshare', ['-rn', 'ip', 'link', 'set', 'lo', 'up']).status === 0;

async function glabAt(origin: string, token: string) {
  const [{ host, port }, home] = [new URL(origin), tempDir()];
  const socket = join(home, 'gitlab.sock');
  const relay = createServer((client) => pipeline(client, connect(Number(port), '127.0.0.1'), client, () => {}));
  await once(relay.listen(socket), 'listening');
  onTestFinished(() => void relay.close());

  const hosts = { 'gitlab.test': { api_protocol: 'http', api_host: host, token } };
  const config = { check_update: false, telemetry: false, no_prompt: true, host: 'gitlab.test', hosts };
  writeFiles(home, { 'config.yml': stringify(config) });
  await execa('chmod', ['600', join(home, 'config.yml')]);
  const confined = [process.execPath, join(import.meta.dirname, 'confined.mjs'), port, socket, GLAB];
  return (...args: string[]) =>
    execa(
      'unshare',
      ['-rn', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...confined, ...args, '--repo', PROJECT_PATH],
      {
        cwd: home,
        env: { HOME: home, GLAB_CONFIG_DIR: home, PATH: process.env.PATH, NO_COLOR: '1' },
        extendEnv: false,
        stdin: 'ignore',
        reject: false,
      },
    );
}

needing('glab, and a network namespace', existsSync(GLAB) && confinable)(
  'glab lists, views, comments on and merges a merge request, and the adapter sees what it did',
  async () => {
    const { origin, tokens, state, forge, base, head, observe, seen, requests } = await gitlabWithMr();
    state.run(head, { test: 'success' });
    state.file('Paint it', 'In blue');
    await forge.reword!(1, 'Why it was done');
    await forge.talk!.say(1, 'A word of ours');
    const glab = await glabAt(origin, tokens.owner);
    const output = async (...args: string[]) => {
      const { exitCode, stdout, stderr } = await glab(...args);
      expect(exitCode, `${stderr}\n${requests.slice(-5).join('\n')}`).toBe(0);
      return stdout;
    };

    expect(await output('mr', 'list')).toMatch(/!1\s.*T1: Do it.*main.*orchestrator\/T1/);
    expect(await output('mr', 'view', '1', '--comments')).toMatch(/T1: Do it[^]*Why it was done[^]*A word of ours/);
    const viewed = JSON.parse(await output('mr', 'view', '1', '--output', 'json'));
    expect(viewed).toMatchObject({
      sha: head,
      detailed_merge_status: 'mergeable',
      head_pipeline: { status: 'success' },
    });
    expect(await output('issue', 'list', '--label', 'agent')).toMatch(/#1\s+Paint it/);
    await output('mr', 'note', '1', '--message', 'From glab');
    expect(await forge.talk!.remarks(1)).toContainEqual(expect.objectContaining({ by: 'owner', body: 'From glab' }));

    const merge = [
      'mr',
      'merge',
      '1',
      '--squash',
      '--squash-message',
      'By glab',
      '--auto-merge=false',
      '--yes',
      '--sha',
    ];
    expect(await glab(...merge, base)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('409') });
    expect((await observe()).base.sha).toBe(base);
    await output(...merge, head);
    expect(await seen()).toMatchObject({ state: 'merged', head, mergeCommit: state.tips.get('main') });
    expect(state.git('log', '-1', '--format=%s', 'main^2')).toBe('By glab');
  },
);
