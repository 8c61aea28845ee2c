/** The form in which ids are compared: without letter case or zero padding. 3.10 is still not 3.1. */
export function keyOf(name: string): string {
  return name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/(?<!\d)0+(?=\d)/g, '');
}

/** What stands before the first digit, which the ids of one series share. */
export function prefixOf(id: string): string {
  return id.replace(/\d.*/s, '');
}

/** An id made of a title's first words, in any script. */
export function slugOf(title: string): string {
  const words = title
    .slice(0, 500)
    .normalize('NFKC')
    .toLowerCase()
    .replace(/\]\([^()]*\)|['’]/g, '')
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  const slug = Array.from(words?.join('-') ?? 'task');
  if (slug.length <= MAX_SLUG) return slug.join('');
  const cut = slug.lastIndexOf('-', MAX_SLUG);
  return slug.slice(0, cut > 0 ? cut : MAX_SLUG).join('');
}

const MAX_SLUG = 60;

/** Adds a value to the list under a key. */
export function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}
