import { join } from 'node:path';
import { tempPath } from '../git/scratch.ts';
import type { SandboxFolders } from '../model/agent.ts';
import { jobFolder } from '../store/job-folder.ts';
import type { JobContext } from './context.ts';

/** What a job's programs need of the state folder, which the sandbox hides. Those of one `name` share a /tmp. */
export function sandboxFolders({ root, spec, folder }: JobContext, name: string): SandboxFolders {
  const { work } = spec.job;
  const failed = work.kind === 'fix' ? work.failure.job : undefined;
  return {
    temp: join(tempPath(spec.worktrees, folder.id), name),
    writable: [folder.artifacts, folder.waits],
    // A fixer's prompt points there.
    readable: failed === undefined ? [] : [jobFolder(root, failed).artifacts],
  };
}
