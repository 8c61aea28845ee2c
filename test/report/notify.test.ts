import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { plan } from '../../src/engine/plan.ts';
import { operationsConfigShape } from '../../src/config/operations.ts';
import { HOUR, MINUTE } from '../../src/model/time.ts';
import { deliver } from '../../src/report/notices/deliver.ts';
import { readHealth } from '../../src/report/health.ts';
import { fileReporter } from '../../src/report/reporter.ts';
import { writeScheduleRecord } from '../../src/report/schedule-record.ts';
import { tempDir, writeFiles } from '../support/temp.ts';
import { drafted, task, type TestWorld, world } from '../support/world.ts';

async function webhook() {
  const hook = {
    url: '',
    status: 200,
    got: [] as Array<{ body: string; headers: object }>,
    events: () => hook.got.splice(0).map(({ body }) => JSON.parse(body)),
  };
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      if (hook.status === 200) hook.got.push({ body, headers: request.headers });
      response.writeHead(hook.status).end();
    });
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  hook.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/secret-path`;
  return hook;
}

function ticking(w: TestWorld) {
  const root = tempDir();
  writeFiles(root, { '.orchestrator/state/.gitignore': '*' });
  w.now = new Date(2030, 0, 15, 1).getTime();
  const reporter = fileReporter(root, w.config, false);
  const view = (after: number) => ((w.now += after), { world: w, plan: plan(w) });
  return {
    root,
    abort: (reason: string) => reporter.aborted(reason, (w.now += MINUTE)),
    tick: (after = MINUTE) => reporter.publish(view(after), []),
    health: async (after = 0) => (await readHealth(root, view(after))).items,
  };
}

test('an action item is sent once, through aborted ticks, and again if it comes back', async () => {
  const hook = await webhook();
  const broken = task('T1', { problem: 'line 4 names no known task' });
  const t = ticking(world([broken], { notify: { url: hook.url } }));
  await t.tick();
  expect(hook.events()).toMatchObject([
    { event: 'action_item', items: [{ task: 'T1', command: 'orchestrator tasks' }] },
  ]);
  for (const _ of [1, 2]) await t.abort('the guard failed');
  expect(hook.events()).toMatchObject([{ text: expect.stringContaining('aborted: the guard failed') }]);
  broken.problem = 'line 15 names no known task';
  await t.tick();
  broken.problem = undefined;
  await t.tick();
  expect(hook.events()).toEqual([]);
  broken.problem = 'line 4 names no known task';
  await t.tick();
  expect(hook.events()).toHaveLength(1);
});

test('a harness that stays down is sent once, however often it is tried', async () => {
  const hook = await webhook();
  const w = world([], { notify: { url: hook.url } });
  const t = ticking(w);
  const fails = async (count: number) => {
    const trouble = { subject: 'harness:drafter', cause: 'unknown', detail: 'down' } as const;
    w.ledger.troubles = [{ ...trouble, action: 'job', at: w.now, until: w.now + 5 * MINUTE, count }];
    expect(await t.tick()).toContain('is unavailable');
    expect(await t.tick(10 * MINUTE)).not.toContain('is unavailable');
  };
  for (const count of [1, 2, 3]) await fails(count);
  expect(hook.events()).toHaveLength(1);
  w.ledger.troubles = [];
  await t.tick();
  await fails(1);
  expect(hook.events()).toHaveLength(1);
});

test('a failing notifier fails no tick, is an action item without its address, and catches up', async () => {
  const [down, up] = [await webhook(), await webhook()];
  const t = ticking(world([task('T1', { problem: 'a cycle' })], { notify: [{ url: down.url }, { url: up.url }] }));
  down.status = 500;
  await t.tick();
  expect(await t.tick()).toMatch(/Notifier 1 is failing: 127\.0\.0\.1:\d+ answered 500 →/);
  down.status = 200;
  await t.tick();
  expect([down.events().length, up.events().length, await t.health()]).toEqual([1, 1, []]);
});

test('a stall is noticed and sent once, and so is the final standup', async () => {
  const hook = await webhook();
  const w = world(['T1'], { caps: { implementers: 0 }, notify: { url: hook.url } });
  const t = ticking(w);
  await t.tick();
  expect(await t.tick(5 * HOUR)).not.toContain('Stalled');
  expect(await t.tick(HOUR)).toMatch(
    /Stalled: nothing has moved for 6h, with 1 task left\. T1: .*caps.* → `orchestrator doctor`/,
  );
  expect(await t.health()).toMatchObject([{ command: 'orchestrator doctor' }]);
  for (const _ of [1, 2, 3]) await t.tick(10 * HOUR);
  expect(hook.events()).toMatchObject([
    { event: 'stall' },
    { event: 'standup', text: expect.stringContaining('2030-01-15 (final)') },
  ]);
});

test('a running job, a pause and an empty roadmap are no stall, but a harness that is always unavailable is', async () => {
  const stalls = async (w: TestWorld, meanwhile = () => {}) => {
    const t = ticking(w);
    await t.tick();
    w.now += 7 * HOUR;
    meanwhile();
    return (await t.tick()).includes('Stalled');
  };
  const [running, paused, starved, moving] = [1, 2, 3, 4].map(() => world(['T1'], { caps: { implementers: 0 } }));
  drafted(running).job({ kind: 'implement' });
  paused.ledger.mode = 'paused';
  const unavailable = { subject: 'harness:drafter', cause: 'unknown', detail: 'down' } as const;
  const tried = (w: TestWorld, outcome) => () =>
    void drafted(w).job({ kind: 'implement' }, outcome).change.jobs.shift();
  expect([
    await stalls(running),
    await stalls(paused),
    await stalls(world()),
    await stalls(moving, tried(moving, { kind: 'blocked', reason: 'which?' })),
    await stalls(starved, tried(starved, { kind: 'unavailable', unavailable, edited: false })),
  ]).toEqual([false, false, false, false, true]);
});

test('ticks are overdue after three intervals, also when an installed schedule has never fired', async () => {
  const t = ticking(world(['T1']));
  expect(await t.health(HOUR)).toEqual([]);
  await t.tick();
  expect(await t.health(29 * MINUTE)).toEqual([]);
  expect(await t.health(2 * MINUTE)).toMatchObject([
    { message: expect.stringContaining('overdue: the last tick was 31m ago') },
  ]);

  const w = world();
  const never = ticking(w);
  await writeScheduleRecord(never.root, { driver: 'cron', at: w.now, interval: 10 * MINUTE });
  expect(await never.health(HOUR)).toMatchObject([{ command: 'orchestrator schedule status' }]);
});

test('each service gets its own shape, within its limit, and no text can mention anyone', async () => {
  const hook = await webhook();
  const items = Array.from({ length: 40 }, () => ({
    task: 'T1',
    message: `<!channel> @everyone ${'é'.repeat(400)}`,
    command: 'x',
  }));
  const url = hook.url.replace('//', '//me:p%40ss@');
  for (const format of ['slack', 'discord', 'ntfy'] as const)
    await deliver('/répo', { url, format, on: [] }, { event: 'action_item', items });
  const [slack, discord, ntfy] = hook.got;
  expect(JSON.parse(slack.body).text).toMatch(/^répo needs you\nT1: &lt;!channel&gt;[^]*and 30 more/);
  expect(slack.body).not.toContain('@everyone');
  expect(JSON.parse(discord.body)).toMatchObject({ allowed_mentions: { parse: [] }, flags: 4 });
  expect(JSON.parse(discord.body).content.length).toBeLessThanOrEqual(2000);
  expect(Buffer.byteLength(ntfy.body)).toBeLessThanOrEqual(4096);
  expect(ntfy.headers).toMatchObject({
    title: expect.stringMatching(/^=\?UTF-8\?B\?/),
    authorization: `Basic ${btoa('me:p@ss')}`,
  });
});

test('a command reads the message, and hears only what it asks for', async () => {
  const script = 'fs.appendFileSync("heard", process.env.ORCHESTRATOR_EVENT + " " + fs.readFileSync(0))';
  const t = ticking(
    world([task('T1', { problem: '$(touch x)' })], {
      notify: { command: [process.execPath, '-e', script], on: 'stall' },
    }),
  );
  await t.tick();
  await t.tick(7 * HOUR);
  expect(readFileSync(join(t.root, 'heard'), 'utf8')).toMatch(/^stall \{"event":"stall".*\$\(touch x\).*\}\n$/);
});

test('an address that is a secret is refused in the config, without being repeated', () => {
  const { error } = operationsConfigShape.notify.safeParse({ url: 'https://hooks.slack.com/services/T0/B0/made-up' });
  expect(error.issues.map(({ message }) => message)).toEqual([
    expect.stringMatching(/^would keep a secret[^/]*url_env\.$/),
  ]);
});
