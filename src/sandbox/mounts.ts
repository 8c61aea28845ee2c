import { realpathSync, statSync } from 'node:fs';

export type Access = 'write' | 'read' | 'hide';

/** What may be done at a path and below it. */
export interface Rule {
  path: string;
  access: Access;
  /** What is seen there, if not the path's own content. */
  source?: string;
}

export interface Mount extends Required<Rule> {
  folder: boolean;
}

/** The rules for paths that exist, in the order to mount them. A deeper rule wins, and for one path the later rule. */
export function mountsFor(rules: Rule[]): Mount[] {
  const found = rules.flatMap((rule) => {
    const [path, source] = [realPath(rule.path), realPath(rule.source ?? rule.path)];
    if (path === undefined || source === undefined) return [];
    return [{ given: rule.path, mount: { path, source, access: rule.access, folder: statSync(source).isDirectory() } }];
  });
  const real = inOrder(found.map(({ mount }) => mount));
  // A link that is itself out of sight leads nowhere, so what it led to is put in its place.
  const linked = found.flatMap(({ given, mount }) => {
    const unseen = conceals(mountAt(real, given));
    return given !== mount.path && mount.access !== 'hide' && unseen ? [{ ...mount, path: given }] : [];
  });
  return inOrder([...real, ...linked]);
}

/** The mount that decides about a path. */
export function mountAt(mounts: Mount[], path: string): Mount | undefined {
  return mounts.findLast((mount) => isWithin(path, mount.path));
}

/** Whether a mount hides what is at its path, or shows something else there. */
export function conceals(mount: Mount | undefined): boolean {
  return mount !== undefined && (mount.access === 'hide' || mount.source !== mount.path);
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.replace(/\/?$/, '/'));
}

function inOrder(mounts: Mount[]): Mount[] {
  const byPath = new Map(mounts.map((mount) => [mount.path, mount]));
  return [...byPath.values()].toSorted((a, b) => a.path.length - b.path.length);
}

export function realPath(path: string): string | undefined {
  try {
    return realpathSync(path);
  } catch {
    // What this user cannot reach needs no rule.
    return undefined;
  }
}
