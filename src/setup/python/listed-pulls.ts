import * as z from 'zod';
import { type Check, pullCi } from '../../forge/hosted/ci.ts';
import type { Pull } from '../../model/forge.ts';
import { readJson } from './json-file.ts';

/** A pull request as `gh pr list --json` gives it. */
export interface ListedPull {
  pull: Pull;
  behind: boolean;
  createdAt: string;
  files?: string[];
}

const word = z.string().nullish();
const checkSchema = z.object({ name: word, context: word, status: word, conclusion: word, state: word });
const pullSchema = z.object({
  number: z.int().positive(),
  title: word,
  headRefName: word,
  headRefOid: z.string().min(1),
  isDraft: z.boolean().nullish(),
  isCrossRepository: z.boolean().nullish(),
  mergeable: word,
  mergeStateStatus: word,
  statusCheckRollup: z.array(checkSchema).nullish(),
  createdAt: word,
  files: z.array(z.union([z.string(), z.object({ path: z.string() }).transform(({ path }) => path)])).nullish(),
});

export async function readListedPulls(path: string): Promise<ListedPull[]> {
  const listed = await readJson(
    path,
    z.array(pullSchema),
    'the output of gh pr list --json, as docs/python-orchestrator.md shows',
  );
  return listed.map((it) => ({
    pull: {
      number: it.number,
      title: it.title ?? '',
      branch: it.headRefName ?? '',
      head: it.headRefOid,
      state: 'open',
      draft: it.isDraft ?? false,
      fork: it.isCrossRepository ?? false,
      labels: [],
      mergeable: it.mergeable === 'MERGEABLE' ? 'yes' : it.mergeable === 'CONFLICTING' ? 'conflict' : 'unknown',
      ci: pullCi((it.statusCheckRollup ?? []).map(checkOf), { ci: 'auto', required: [], baseChecks: [] }),
      awaitsHuman: false,
      inMergeQueue: false,
    },
    behind: it.mergeStateStatus === 'BEHIND',
    createdAt: it.createdAt ?? '',
    files: it.files ?? undefined,
  }));
}

function checkOf({ name, context, status, conclusion, state }: z.infer<typeof checkSchema>): Check {
  const result = state ?? (status === 'COMPLETED' ? conclusion : undefined);
  const known = (words: string[]): boolean => words.includes(result || 'PENDING');
  const check = { name: name ?? context ?? 'a check' };
  if (known(['SUCCESS'])) return { ...check, state: 'pass' };
  if (known(['NEUTRAL', 'SKIPPED'])) return { ...check, state: 'skipped' };
  return { ...check, state: known(['PENDING', 'EXPECTED', 'ACTION_REQUIRED']) ? 'pending' : 'fail' };
}
