import * as z from 'zod';
import type { Api } from '../hosted/api.ts';
import type { Check, Requirement } from '../hosted/ci.ts';
import { type Branch, everyPage, REPO } from './reads.ts';

export interface GiteaCheck extends Check {
  /** Its status's. A job that runs again posts a new one. */
  id: number;
  details: string[];
  /** The ids in its link, if that leads to a job of Actions. */
  run?: string;
  job?: string;
}

const statusSchema = z.object({
  id: z.number(),
  context: z.string(),
  status: z.string(),
  description: z.string(),
  target_url: z.string(),
});

// Gitea's own summary counts a warning as a success, so it is not used.
const STATES = new Map<string, Check['state']>([
  ['success', 'pass'],
  ['skipped', 'skipped'],
  ['failure', 'fail'],
  ['error', 'fail'],
  ['warning', 'fail'],
]);

/** The latest status of each context. */
export async function readChecks(api: Api, sha: string): Promise<GiteaCheck[]> {
  const statuses = await everyPage(
    api,
    `GET ${REPO}/commits/{sha}/statuses`,
    { sha, sort: 'highestindex' },
    statusSchema,
  );
  const latest = new Map(statuses.sort((a, b) => a.id - b.id).map((status) => [status.context, status]));
  return [...latest.values()].map(({ id, context, status, description, target_url }) => ({
    id,
    .../\/actions\/runs\/(?<run>\d+)\/jobs\/(?<job>\d+)$/.exec(target_url)?.groups,
    name: context,
    identity: context.replace(/ \((push|pull_request)\)$/, ''),
    partOf: /^(.+?) \/ .+ \(\w+\)$/.exec(context)?.[1],
    // Older servers report a job that Actions skipped as a success.
    state: status === 'success' && description === 'Has been skipped' ? 'skipped' : (STATES.get(status) ?? 'pending'),
    cancelled: status === 'failure' && description === 'Has been cancelled',
    incidental: context.endsWith(' (schedule)'),
    details: [status, description, target_url],
  }));
}

/** Actions end a context with its event, so on the base a required check goes by another name. */
export function requirementsOf(branch: Branch, on: 'pull' | 'base'): Requirement[] {
  return (branch.enable_status_check ? (branch.status_check_contexts ?? []) : [])
    .map((name) => (on === 'base' ? name.replace(/ \(pull_request\)$/, ' (push)') : name))
    .map((name) => ({ name, pattern: globPattern(name) }));
}

/** Unlike in a path, `*` crosses slashes and round brackets are plain text. */
export function globPattern(glob: string): RegExp {
  const source = glob.replace(/\{([^{}]*)\}|[^\w\s]/g, (symbol, choices?: string) => {
    if (choices === undefined) return symbol === '*' ? '.*' : symbol === '?' ? '.' : `\\${symbol}`;
    return `(?:${choices
      .split(',')
      .map((choice) => globPattern(choice).source.slice(1, -1))
      .join('|')})`;
  });
  return new RegExp(`^${source}$`);
}
