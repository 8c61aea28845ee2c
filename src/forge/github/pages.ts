import * as z from 'zod';
import { ForgeError } from '../../model/forge.ts';
import type { Api } from '../hosted/api.ts';

const PAGE_SIZE = 100;
const MAX_PAGES = 30;

/** The whole of a REST list. */
export async function everyPage<T>(
  api: Api,
  route: string,
  parameters: Record<string, unknown>,
  item: z.ZodType<T>,
): Promise<T[]> {
  const items: T[] = [];
  for (let page = 1; page <= MAX_PAGES; page++) {
    const { data } = await api.send(route, { ...parameters, page, per_page: PAGE_SIZE }, z.array(item));
    items.push(...data);
    if (data.length < PAGE_SIZE) return items;
  }
  throw new ForgeError(`A list on ${api.address.site.host} is longer than can be read.`);
}
