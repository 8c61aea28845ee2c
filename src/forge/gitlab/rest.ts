import * as z from 'zod';
import { ForgeError } from '../../model/forge.ts';
import type { Api } from '../hosted/api.ts';

/** A project's id is its whole path, encoded as one segment. */
export const PROJECT = '/projects/{owner}%2F{repo}';

const PAGE_SIZE = 100;
const MAX_PAGES = 100;

export const timeSchema = z.string().transform(Date.parse);

export const loginSchema = z
  .object({ username: z.string() })
  .nullish()
  .transform((user) => user?.username);

/** The whole of a list. A page can be short without being the last, since what may not be seen is taken out afterwards. */
export async function everyPage<T>(
  api: Api,
  route: string,
  parameters: Record<string, unknown>,
  item: z.ZodType<T>,
): Promise<T[]> {
  const items: T[] = [];
  for (let page = 1; page <= MAX_PAGES; page++) {
    const { data, headers } = await api.send(route, { ...parameters, page, per_page: PAGE_SIZE }, z.array(item));
    items.push(...data);
    if (!headers['x-next-page']) return items;
  }
  throw new ForgeError(`A list on ${api.address.site.host} is longer than can be read.`);
}
