/** Bad usage, config or roadmap: printed without a stack trace, with exit code 2. The message has cause and remedy. */
export class InputError extends Error {}

/** What was done in one task's folder or branch keeps a job from going on. Any other error in a job is the machine's. */
export class TaskError extends Error {}

export function messageOf(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).trim();
}

/** The `code` of a system error, such as ENOENT. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}
