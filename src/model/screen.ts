import * as z from 'zod';
import { short } from './text/text.ts';

/** Something in the commits to be pushed that must not leave the machine unasked. It never holds a secret's value. */
export type Flag = z.infer<typeof flagSchema>;
export const flagSchema = z.object({
  kind: z.enum(['secret', 'big-file', 'many-files', 'case']),
  /** The same for as long as the content is, so that the owner's approval of it lasts. */
  id: z.string(),
  /** The secret's name or provider, the file's size, the number of files, or the other name. */
  what: z.string(),
  /** Absent for a commit's message. For many files, the folder that has most of them. */
  path: z.string().optional(),
  /** Absent where a secret is in the file's name. */
  line: z.number().optional(),
  /** The commit that has it, where the head's own files do not. */
  commit: z.string().optional(),
  /** That commit is on the remote already. */
  pushed: z.boolean().optional(),
});

export function describeFlag({ kind, what, path, line, commit }: Flag): string {
  const earlier = commit === undefined ? '' : `, in the commit ${short(commit)}`;
  switch (kind) {
    case 'secret':
      if (path === undefined) return `${what} is in the message of ${short(commit ?? '')}`;
      return `${what} is in ${line === undefined ? `the name of ${path}` : `${path}:${line}`}${earlier}`;
    case 'big-file':
      return `${path} has ${what}, more than screen.max_file${earlier}`;
    case 'many-files':
      return `${what} files are new, more than screen.max_new_files, most of them in ${path}${earlier}`;
    case 'case':
      return `${path} differs from ${what} only by case`;
  }
}
