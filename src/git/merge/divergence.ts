import { decodeText } from '../../os/decode.ts';
import { tryGit } from '../git.ts';

/** A file's text where the checkout left the base, and on the base now. */
export interface Divergence {
  ancestor: string;
  base: string;
}

/** Nothing unless the base has edited a file in a way that the checkout, where it reads `own`, has not taken in. */
export async function divergenceOf(
  root: string,
  path: string,
  own: string,
  tip: string,
): Promise<Divergence | undefined> {
  const base = await bytesAt(root, tip, path);
  if (base === undefined || base.toString() === own) return undefined;
  const fork = (await tryGit(root, ['merge-base', 'HEAD', tip])).stdout.trim();
  if (fork === '' || fork === tip) return undefined;
  // A branch that was squashed or rebased onto the base never joined it, but its version of the file did.
  const joined = await tryGit(root, [
    'log',
    '-1',
    '--format=%H',
    `--find-object=HEAD:${path}`,
    `${fork}..${tip}`,
    '--',
    path,
  ]);
  const ancestor = await bytesAt(root, joined.stdout.trim() === '' ? fork : 'HEAD', path);
  if (ancestor === undefined || ancestor.equals(base)) return undefined;
  return {
    ancestor: decodeText(ancestor, `${path} in the last commit`),
    base: decodeText(base, `${path} on the base`),
  };
}

async function bytesAt(root: string, commit: string, path: string): Promise<Buffer | undefined> {
  const { code, bytes } = await tryGit(root, ['cat-file', 'blob', `${commit}:${path}`]);
  return code === 0 ? bytes : undefined;
}
