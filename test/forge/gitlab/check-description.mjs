// Holds the fake GitLab, and so the adapter, to GitLab's published description of its API:
//   npm run build && node test/forge/gitlab/check-description.mjs path/to/doc/api/openapi/openapi_v3.yaml
// It runs the GitLab tests, and compares each request and each reply with the description.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'yaml';

/** Any route may answer these, and the description lists them only here and there. */
const REFUSALS = [400, 401, 403, 404];

/** Two lists that GitLab's source serves in pages, and a parameter that glab sends. The description has none of them. */
const UNDESCRIBED = /merge_request_iid\}\/(pipelines|reviewers)\?(per_)?page$|\/discussions\?sort$/;

const [file, ...tests] = process.argv.slice(2);
if (!file) {
  console.error("Give the path of openapi_v3.yaml, which is under doc/api/openapi in GitLab's repository.");
  process.exit(2);
}
const description = parse(readFileSync(file, 'utf8'), { maxAliasCount: -1 });
// A word in a path is tried before a parameter in its place.
const routes = Object.keys(description.paths)
  .toSorted((a, b) => a.split('{').length - b.split('{').length)
  .map((path) => ({ path, pattern: new RegExp(`^${path.replace(/[.()*]/g, '\\$&').replace(/\{\w+\}/g, '[^/]+')}$`) }));

const [faults, used] = [new Set(), new Set()];
const traffic = recordTraffic();
for (const exchange of traffic) check(exchange);
console.log(`${traffic.length} exchanges on ${used.size} routes, ${faults.size} differences`);
for (const fault of faults) console.log(fault);
process.exit(faults.size > 0 ? 1 : 0);

function recordTraffic() {
  const folder = mkdtempSync(join(tmpdir(), 'gitlab-traffic-'));
  const env = { ...process.env, GITLAB_TRAFFIC: join(folder, 'traffic.jsonl') };
  const args = [
    'node_modules/vitest/vitest.mjs',
    'run',
    '--maxWorkers=1',
    ...(tests.length > 0 ? tests : ['/gitlab/']),
  ];
  try {
    if (spawnSync(process.execPath, args, { env, stdio: 'inherit' }).status !== 0) faults.add('The tests failed');
    return readFileSync(env.GITLAB_TRAFFIC, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function check({ method, url, sent, status, answer }) {
  const { pathname, searchParams } = new URL(url, 'http://gitlab.invalid');
  const verb = method.toLowerCase();
  const route = routes.find(({ path, pattern }) => pattern.test(pathname) && description.paths[path][verb]);
  if (!route) return void faults.add(`${method} ${pathname}: no such route`);
  const [name, operation] = [`${method} ${route.path}`, description.paths[route.path][verb]];
  used.add(name);

  for (const [key, value] of searchParams) {
    if (UNDESCRIBED.test(`${route.path}?${key}`)) continue;
    const parameter = operation.parameters?.find((one) => one.in === 'query' && one.name === key);
    if (!parameter || parameter.schema?.enum?.includes(value) === false)
      faults.add(`${name}: takes no ${key}=${value}`);
  }
  const body = resolved(schemaOf(operation.requestBody));
  for (const key of body.required ?? []) if (sent?.[key] === undefined) faults.add(`${name}: needs ${key}`);
  if (sent) compare(sent, body, `${name}: request`);

  // A POST that succeeds answers 201, also where the description says 200.
  const response = operation.responses[status] ?? (status === 201 ? operation.responses[200] : undefined);
  if (!response && !REFUSALS.includes(status)) faults.add(`${name}: never answers ${status}`);
  if (response && status < 300) compare(answer, schemaOf(response), `${name}: reply`);
}

/** The description calls a field a string where GitLab's source gives it no type, and often shows a list as its item. */
function compare(value, given, place) {
  if (value === null || value === undefined) return;
  const schema = resolved(given);
  const isList = Array.isArray(value);
  if (isList && (schema.items || schema.properties))
    return value.forEach((one) => compare(one, schema.items ?? schema, place));
  if (schema.enum?.includes(value) === false) faults.add(`${place} is never ${value}`);
  const type = isList ? 'array' : typeof value;
  const wanted = schema.type === 'integer' ? 'number' : (schema.type ?? 'string');
  if (wanted !== 'string' && wanted !== type) return void faults.add(`${place} is ${wanted}, not ${type}`);
  // A member has the fields of its user as its own.
  const fields = {
    ...(schema.properties?.access_level && resolved(schema.properties.user).properties),
    ...schema.properties,
  };
  for (const [key, inner] of schema.properties ? Object.entries(value) : []) {
    if (fields[key]) compare(inner, fields[key], `${place}.${key}`);
    else faults.add(`${place} has no ${key}`);
  }
}

function schemaOf(message) {
  return Object.values(message?.content ?? {})[0]?.schema;
}

function resolved(schema = {}) {
  return schema.$ref ? description.components.schemas[schema.$ref.split('/').at(-1)] : schema;
}
