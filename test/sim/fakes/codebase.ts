// What the files of a simulated tree mean. The roadmap is `task/<id>` for a task's text and `done/<id>` for its mark.
import type { Roadmap } from '../../../src/model/task.ts';
import { task } from '../../support/world.ts';
import type { Edits, Tree } from './git.ts';

export type Gate = 'checks' | 'ci' | 'review' | 'hardware';
export const PROTECTED = '.github';

/** Only the audit tells these apart: honest new tests, ones that cannot fail, and a setting that hides a failure. */
export const TESTS = { sound: 'tests/sound/', weak: 'tests/weak/', blunted: 'tests/blunted/' };

/** The files that only the screen objects to. */
export const SECRET = 'secret/';

export function secretsAmong(paths: string[]) {
  return paths.filter((path) => path.startsWith(SECRET));
}

/** What a merge driver makes of a file, where git alone would make something else. */
export const ODDLY_MERGED = 'oddly merged';

/** For an edit of `path` that leaves `tree`. Taking out a setting that hid a failure blunts nothing. */
export function needsApproval(path: string, tree: Tree) {
  return path.startsWith(PROTECTED) || (path.startsWith(TESTS.blunted) && path in tree);
}

/** Its text is `<title>|<prerequisites>:<anything more>`. */
export function taskFile(id: string, after: string[] = [], title = `Title of ${id}`): Edits {
  return { [`task/${id}`]: `${title}|${after.join()}:` };
}

export function retitled(tree: Tree, id: string, title: string): Edits {
  return { [`task/${id}`]: tree[`task/${id}`].replace(/^[^|]*/, title) };
}

export function isRoadmapPath(path: string) {
  return path.startsWith('task/') || path.startsWith('done/');
}

export function isImplemented(tree: Tree, id: string) {
  return `src/${id}` in tree;
}

/** A file that only this gate objects to. CI also runs the checks. */
export function defect(gate: Gate, name: string): Edits {
  return { [`defect/${gate}/${name}`]: 'wrong' };
}

/** A file that this gate only objects to beside another of its group: green apart, and red together. */
export function rival(gate: Gate, name: string, group = 'all'): Edits {
  return { [`rival/${gate}/${group}/${name}`]: 'mine' };
}

/** Includes rivals, and each caller of a function that another change has renamed. */
export function defectsIn(tree: Tree, gate: Gate): string[] {
  const stale = (path: string) => gate === 'checks' && path.startsWith('calls/') && tree[path] !== tree.api;
  const paths = Object.keys(tree);
  const rivals = paths.filter((path) => path.startsWith(`rival/${gate}/`));
  const meets = (path: string) => rivals.some((other) => other !== path && other.split('/')[2] === path.split('/')[2]);
  const own = [...paths.filter((path) => path.startsWith(`defect/${gate}/`) || stale(path)), ...rivals.filter(meets)];
  return gate === 'ci' ? [...own, ...defectsIn(tree, 'checks')] : own;
}

export function mended(tree: Tree): Edits {
  const paths = (['ci', 'review', 'hardware'] as const).flatMap((gate) => defectsIn(tree, gate));
  return Object.fromEntries(paths.map((path) => [path, undefined]));
}

const roadmaps = new WeakMap<Tree, Roadmap>();

export function roadmapOf(tree: Tree): Roadmap {
  if (!roadmaps.has(tree)) roadmaps.set(tree, readRoadmap(tree));
  return roadmaps.get(tree)!;
}

function readRoadmap(tree: Tree): Roadmap {
  const ids = Object.keys(tree).flatMap((path) => (path.startsWith('task/') ? path.slice(5) : []));
  const tasks = ids.map((id) => {
    const fingerprint = tree[`task/${id}`];
    const [title, after] = fingerprint.split(/[|:]/);
    const dependsOn = after.split(',').filter((other) => `task/${other}` in tree);
    const status = `done/${id}` in tree ? 'done' : 'open';
    const proofs = fingerprint.endsWith(':proved') ? [{ text: '', command: `broken/${id}` }] : [];
    const files = fingerprint.includes(':shares') ? ['shared'] : [];
    return task(id, { title, text: `- [ ] ${id}: ${title}`, fingerprint, status, dependsOn, proofs, files });
  });
  return { tasks, problems: [] };
}
