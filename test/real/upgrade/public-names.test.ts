// Whatever a program could have been written against in the release must still be there. Additions are free.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { builtRelease } from '../../../scripts/release.mjs';
import { importBundled } from '../../sim/bundle.mjs';
import { project } from '../../support/project.ts';
import { served } from '../../web/served.ts';
import { installedRelease, test } from './installed.ts';
import { midFlight } from './mid-flight.ts';

type Project = ReturnType<typeof project>;

const JSON_COMMANDS = [
  'status',
  'tasks',
  'tasks --file ROADMAP.md',
  'why LATER1',
  'why BLOCKED1',
  'logs MERGED1',
  'standup',
  'tick --dry-run',
  'harness list',
  'harness test second',
  'schedule print --driver cron',
  'schedule status --driver cron',
  'doctor --no-agents',
];

/** What `read` finds in the release, and then no longer finds. */
async function lostBy(upgrade: () => void, read: () => Promise<string[]>) {
  const before = await read();
  upgrade();
  const after = new Set(await read());
  return { before, lost: before.filter((name) => !after.has(name)) };
}

test('every command and flag of the release is still there', async () => {
  const { command, upgrade } = installedRelease();
  const p = project({ command });
  const { before, lost } = await lostBy(upgrade, () => commandsAndFlags(p));
  expect(before).toEqual(expect.arrayContaining(['-C', 'harness add --endpoint-url', 'logs -f', 'schedule print']));
  expect(lost).toEqual([]);
});

test('every config key of the release, and every value that it names, is still there', async () => {
  const { command, upgrade } = installedRelease();
  const p = project({ command });
  const { before, lost } = await lostBy(upgrade, async () => {
    const [, path] = /^Wrote (.+)\.$/.exec((await p.run('init', '--schema')).stdout);
    return configKeys(JSON.parse(readFileSync(join(p.root, path), 'utf8')));
  });
  expect(before).toEqual(expect.arrayContaining(['.limits.fix_rounds', '.harnesses.*.kind=omp', '.roadmap.group_by']));
  expect(lost).toEqual([]);
});

test("every key of the release's JSON output is still there, with a value of the same type", async () => {
  const { p, upgrade } = await midFlight();
  // So that the plan has an action to show.
  await p.run('approve', 'APPROVAL1');
  const { before, lost } = await lostBy(upgrade, async () => {
    const keys: string[] = [];
    for (const line of JSON_COMMANDS) keys.push(...jsonKeys(await p.json(...line.split(' ')), line));
    return keys;
  });
  expect(before).toEqual(
    expect.arrayContaining(['status.jobs.pid: number', 'tick --dry-run.plan.actions.sha: string']),
  );
  expect(lost).toEqual([]);
});

test('every route of the release is still served', async () => {
  const { buildApp } = await importBundled(join(builtRelease(), 'src/web/app.ts'));
  const routes = buildApp([], { token: '', hosts: [] }).routes.filter(({ method }) => method !== 'ALL');
  expect(routes).toContainEqual(expect.objectContaining({ path: '/api/workspaces/:workspace/rulings' }));

  const { send } = await served(project());
  const isGone = async ({ method, path }) => {
    const address = path.replace(':workspace', 'repo').replace(/:\w+/g, 'none');
    const { text } = await send(address, { method, body: ['GET', 'DELETE'].includes(method) ? undefined : {} });
    return text.includes('There is nothing at this address.');
  };
  expect(await isGone({ method: 'POST', path: '/api/workspaces/:workspace/never' })).toBe(true);
  for (const route of routes) expect(await isGone(route), `${route.method} ${route.path}`).toBe(false);
});

async function commandsAndFlags(p: Project, words: string[] = []): Promise<string[]> {
  // The commands stand under one heading, or in groups under several.
  const [, options, commands = ''] =
    /^Options:$(.*?)(?:^(?!Global|Examples)[A-Z][\w ]*:$(.*?))?(?:^Examples:|(?![^]))/ms.exec(
      (await p.run(...words, '--help')).stdout,
    );
  const flags = [...options.matchAll(/^ {2}(-[\w-]+)(?:, (-[\w-]+))?/gm)].flatMap((match) => match.slice(1));
  const names = [[], ...flags.filter(Boolean).map((flag) => [flag])].map((flag) => [...words, ...flag].join(' '));
  for (const [, name] of commands.matchAll(/^ {2}(?!help\b)([a-z][\w-]*)/gm))
    names.push(...(await commandsAndFlags(p, [...words, name])));
  return names;
}

function configKeys(schema, path = ''): string[] {
  if (typeof schema !== 'object') return [];
  const { properties = {}, additionalProperties, items, anyOf = [], oneOf = [], allOf = [] } = schema;
  return [
    path,
    ...[schema.enum ?? schema.const ?? []].flat().map((value) => `${path}=${value}`),
    ...[items, ...anyOf, ...oneOf, ...allOf].flatMap((form) => configKeys(form, path)),
    ...Object.entries({ ...properties, '*': additionalProperties }).flatMap(([key, value]) =>
      configKeys(value, `${path}.${key}`),
    ),
  ];
}

function jsonKeys(value: unknown, path: string): string[] {
  if (Array.isArray(value)) return [`${path}: list`, ...value.flatMap((item) => jsonKeys(item, path))];
  if (typeof value !== 'object' || value === null) return [`${path}: ${value === null ? 'null' : typeof value}`];
  return Object.entries(value).flatMap(([key, inner]) => jsonKeys(inner, `${path}.${key}`));
}
