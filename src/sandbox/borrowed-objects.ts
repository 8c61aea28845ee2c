import { basename, join, resolve } from 'node:path';
import { readFile } from 'node:fs/promises';
import { isWithin } from './mounts.ts';

/**
 * The object folders that a checkout and its submodules borrow. Git cannot work without them, and must not write them:
 * they are the owner's files, or hard links to those. No git is run, since the checkout's config may be an agent's.
 */
export async function borrowedObjects(checkout: string): Promise<string[]> {
  const paths = [...(await textOf(join(checkout, '.gitmodules'))).matchAll(/^\s*path\s*=\s*"?(.+?)"?\s*$/gm)];
  const submodules = paths
    .map(([, path = '']) => resolve(checkout, path))
    .filter((path) => path !== checkout && isWithin(path, checkout));
  const lists = [alternatesOf(join(checkout, '.git', 'objects'), checkout), ...submodules.map(borrowedObjects)];
  return (await Promise.all(lists)).flat();
}

/** As deep as git follows them. */
async function alternatesOf(objects: string, checkout: string, depth = 5): Promise<string[]> {
  const listed = (await textOf(join(objects, 'info', 'alternates'))).split('\n').filter(Boolean);
  const stores = listed
    .map((line) => resolve(objects, line))
    .filter((path) => isWithin(path, checkout) || basename(path) === 'objects');
  const further = depth > 0 ? await Promise.all(stores.map((store) => alternatesOf(store, checkout, depth - 1))) : [];
  return [...stores, ...further.flat()];
}

function textOf(path: string): Promise<string> {
  return readFile(path, 'utf8').catch(() => '');
}
