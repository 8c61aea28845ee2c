import * as z from 'zod';

const text = z.string();

/** What a commit's own files say of the CI that its pull request gets. */
export type CiPlan = z.infer<typeof ciPlanSchema>;
export const ciPlanSchema = z.object({
  /** Changes with any of those files. */
  key: text,
  /** `names` are those that a forge may show it under. `promised`: it runs for each head of this change. */
  workflows: z.array(z.object({ names: z.array(text), jobs: z.array(text), promised: z.boolean() })),
  /** The repository has another CI service's settings too. */
  others: z.boolean(),
  /** Workflows run on pull requests, and their filters on paths leave all of this one out. */
  leftOut: z.boolean(),
});

export const WORKFLOW_FOLDERS: string[] = ['.forgejo/workflows', '.gitea/workflows', '.github/workflows'];

export const GITLAB_CI = '.gitlab-ci.yml';
/** Where the files that it includes are usually kept. */
export const GITLAB_INCLUDES = '.gitlab/ci';
/** The name of the one workflow that all of GitLab's jobs are part of. */
export const GITLAB_PIPELINE = 'pipeline';

export const OTHER_CI: string[] = [
  '.circleci',
  '.buildkite',
  '.woodpecker',
  '.woodpecker.yml',
  '.drone.yml',
  '.travis.yml',
  'azure-pipelines.yml',
  'Jenkinsfile',
];

export function isWorkflowFile(path: string): boolean {
  return /^\.(github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml$/.test(path);
}
