import { retitled, roadmapOf, taskFile } from './fakes/codebase.ts';
import type { Edits } from './fakes/git.ts';
import type { Random } from './random.ts';
import type { Site } from './site.ts';

/** Now and then, the owner edits a task that they have held or cancelled. The referee is told what has become of it. */
export function editWithheld({ git, referee: { owner, sight } }: Site, random: Random) {
  const { tree } = git.tip();
  const open = roadmapOf(tree).tasks.filter(({ status }) => status === 'open');
  const withheld = open.filter(({ id }) => owner.held.has(id) || owner.cancelled.has(id));
  if (withheld.length === 0 || open.length > 7 || !random.chance(0.25)) return undefined;
  // Two edits that no tick has told apart add up to a third, whose heirs are not those of both.
  if (sight.lastTip !== git.tip()) return undefined;

  const { id, title, dependsOn } = random.pick(withheld)!;
  const other = random.pick(open.filter((task) => task.id !== id));
  const [one, two] = ['A', 'B'].map((letter) => letter + random.between(36 ** 7, 36 ** 8).toString(36));
  const added = (name: string, words: string) => taskFile(name, dependsOn, words);
  const gone = { [`task/${id}`]: undefined };
  const ways: Array<[string, Edits, string[]]> = [
    ['retitled', retitled(tree, id, `Reworded ${one}`), []],
    ['retitled, and its id with it', { ...gone, ...added(one, `${title}s`) }, [one]],
    ['renumbered', { ...gone, ...added(one, title) }, [one]],
    ['split', { ...gone, ...added(one, `Begin ${one}`), ...added(two, `Finish ${two}`) }, [one, two]],
    ['split, keeping its id', { ...retitled(tree, id, `Begin ${one}`), ...added(two, `Finish ${two}`) }, [two]],
  ];
  if (other)
    ways.push(['swapped', { ...retitled(tree, id, other.title), ...retitled(tree, other.id, title) }, [other.id]]);

  const [how, edits, heirs] = random.pick(ways)!;
  git.remote.set('main', git.edit(git.tip(), edits, 'person'));
  const held = heirs.filter((heir) => !owner.cancelled.has(heir) && !owner.held.has(heir));
  for (const heir of held) owner.held.add(heir);
  owner.heirs.set(git.tip(), held);
  for (const name of [id, ...heirs]) owner.landed.delete(name);
  return `${id}, which is withheld, is ${how}: ${heirs.join(', ')}`;
}
