import { posix } from 'node:path';
import { parse } from 'yaml';
import * as z from 'zod';

/** A workflow of Actions, on GitHub or on Gitea. */
export interface Workflow {
  names: string[];
  jobs: string[];
  on: Map<string, Filters>;
}

/** A pull request, as a workflow's filters see it. Without `files`, any filter on paths is taken to match. */
export interface Proposed {
  base: string;
  branch: string;
  files?: string[];
}

const list = z.union([z.array(z.coerce.string()), z.string().transform((one) => [one])]).optional();

type Filters = z.infer<typeof filters>;
const filters = z
  .object({
    types: list,
    branches: list,
    'branches-ignore': list,
    tags: list,
    'tags-ignore': list,
    paths: list,
    'paths-ignore': list,
  })
  .catch({});

const workflowFile = z.object({
  name: z.coerce.string().optional(),
  on: z.union([z.string(), z.array(z.string()), z.record(z.string(), filters)]),
  jobs: z.record(z.string(), z.object({ name: z.coerce.string().optional() }).catch({})),
});

/** GitHub looks no further into a diff when it filters on paths. */
const FILES_FILTERED = 300;

/** Nothing for a file that is no valid workflow, which the forge reports by itself. */
export function readWorkflow(path: string, text: string): Workflow | undefined {
  try {
    const { name, on, jobs } = workflowFile.parse(parse(text, { logLevel: 'error' }));
    const events = typeof on === 'string' ? [on] : on;
    return {
      names: name === undefined ? [path, posix.basename(path)] : [name],
      jobs: Object.entries(jobs).map(([id, job]) => job.name ?? id),
      on: new Map(Array.isArray(events) ? events.map((event) => [event, {}]) : Object.entries(events)),
    };
  } catch {
    return undefined;
  }
}

/** Whether a workflow runs for every head of a pull request, for none, or for some. */
export function runsFor({ on }: Workflow, { base, branch, files }: Proposed): 'always' | 'maybe' | 'never' {
  const touches = (event: Filters): boolean =>
    files?.some((file) => passes(file, event.paths, event['paths-ignore'])) ?? true;
  const byPaths = (event: Filters): boolean => (event.paths ?? event['paths-ignore']) !== undefined;
  const many = (files?.length ?? 0) > FILES_FILTERED;

  const pull = on.get('pull_request');
  const { types = ['opened', 'synchronize'] } = pull ?? {};
  const onPull = pull && passes(base, pull.branches, pull['branches-ignore']) && (!byPaths(pull) || touches(pull));
  if (onPull && types.includes('opened') && types.includes('synchronize') && !(many && byPaths(pull))) return 'always';

  const push = on.get('push');
  const onlyTags = push && (push.tags ?? push['tags-ignore']) && !(push.branches ?? push['branches-ignore']);
  const onPush = push && !onlyTags && passes(branch, push.branches, push['branches-ignore']);
  // For a push, the paths are those of that push alone.
  if (onPush && !byPaths(push)) return 'always';
  return (onPush && touches(push)) || (onPull && types.includes('synchronize')) ? 'maybe' : 'never';
}

function passes(name: string, wanted: string[] | undefined, ignored: string[] = []): boolean {
  const matches = (patterns: string[]): boolean =>
    patterns.findLast((pattern) => asRegExp(pattern.replace(/^!/, '')).test(name))?.startsWith('!') === false;
  return (wanted === undefined || matches(wanted)) && !matches(ignored);
}

/** These are no shell globs: `**.md` crosses folders, and `?` and `+` repeat the character before them. */
function asRegExp(pattern: string): RegExp {
  const WILD: Record<string, string> = { '**/': '(.*/)?', '**': '.*', '*': '[^/]*' };
  const source = pattern.replace(
    /\*\*\/|\*\*|\*|\[[\w-]+\][?+]?|\w[?+]|\\.|[^\w/]/g,
    (part) => WILD[part] ?? (part.length > 1 ? part : `\\${part}`),
  );
  return new RegExp(`^${source}$`);
}
