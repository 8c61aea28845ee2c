import { append } from '../../names.ts';
import type { Headline } from '../headline.ts';
import type { Unit } from './box-task.ts';

const TOPICS = /^(?:AI|BE|CD|CI|DB|DX|FE|JS|ML|NB|OS|PR|QA|TS|UI|UX)$/;

/** What looks like an id on one line may not be one among the others, and the other way round. */
export function settleIds(units: Unit[]): void {
  dropFalseIds(units);
  takeLetterIds(units);
}

/** "S3 uploads" and "OAuth2 login" have no id, but "S3 Uploads" beside "S4 Downloads" has. A repeated P1 is a priority. */
function dropFalseIds(units: Unit[]): void {
  const series = new Map<string, string[]>();
  for (const { headline } of units) if (headline.id) append(series, seriesOf(headline.id), headline.id);
  const sizes = new Map([...series].map(([name, ids]) => [name, new Set(ids).size]));
  const referred = new Set(units.flatMap(({ headline }) => headline.needs));
  for (const { headline } of units) {
    const { id } = headline;
    if (id === undefined) continue;
    const name = seriesOf(id);
    if (/^P\d$/.test(id) && (series.get(name)?.length ?? 0) > (sizes.get(name) ?? 0)) {
      Object.assign(headline, { id: undefined, priority: Number(id.slice(1)) });
      continue;
    }
    const isUsual = /^(?:[Tt]|pkg|task-?|(?!UTF|SHA|ISO|RFC|GPT|AES|CVE)[A-Z]{2,}-)$/.test(name);
    if (headline.isBare && !isUsual && sizes.get(name) === 1 && !referred.has(id))
      Object.assign(headline, { id: undefined, title: headline.whole });
  }
}

/** "A: One" has an id. "UI: Add a button" has a topic, unless it is the only one and another task refers to it. */
function takeLetterIds(units: Unit[]): void {
  const lettered = new Map<string, Headline[]>();
  for (const { headline } of units) {
    const letters = headline.id === undefined && /^([A-Z]{1,2}) ?[:：] ?\S/.exec(headline.title)?.[1];
    if (letters) append(lettered, letters, headline);
  }
  const referred = new Set(units.flatMap(({ headline }) => headline.needs));
  for (const [id, headlines] of lettered) {
    if (id.length === 2 && (headlines.length > 1 || (TOPICS.test(id) && !referred.has(id)))) continue;
    for (const headline of headlines) Object.assign(headline, { id, title: headline.title.replace(/^.+?[:：] ?/, '') });
  }
}

function seriesOf(id: string): string {
  return /^\D*/.exec(id)?.[0] ?? '';
}
