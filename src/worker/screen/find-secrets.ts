import type { Secret } from '../../harness/filed-secrets.ts';
import { tokensIn } from '../../harness/token-shapes.ts';

export interface Found extends Secret {
  line: number;
}

/** Takes one file in pieces. `end` gives the first place of each secret in it. */
export interface Finder {
  write(bytes: Buffer): Promise<void>;
  end(): Promise<Found[]>;
}

/** How much is searched at once, and how much of it again with what follows: more than any private key takes. */
const [WINDOW, OVERLAP] = [512 * 2 ** 10, 16 * 2 ** 10];

/** Makes finders of these secrets and of providers' tokens. One holds a window of its file, however large that is. */
export function secretFinders(known: Secret[]): (path: string) => Finder {
  const needles = known.flatMap((secret) => encodings(secret.value).map((needle) => ({ secret, needle })));
  return (path) => {
    const found = new Map<string, Found>();
    let [text, firstLine] = ['', 1];
    const search = async (): Promise<void> => {
      const hits = needles.map(({ secret, needle }) => ({ ...secret, at: text.indexOf(needle) }));
      for (const { name, value, at } of [...hits, ...(await tokensIn(text, path))])
        if (at !== -1 && !found.has(value)) found.set(value, { name, value, line: firstLine + lineEnds(text, at) });
    };
    return {
      async write(bytes) {
        // One character for each byte, so that no file is misread. Without its NULs, UTF-16 reads as ASCII does.
        text += bytes.toString('latin1').replaceAll('\0', '');
        if (text.length < WINDOW) return;
        await search();
        firstLine += lineEnds(text, text.length - OVERLAP);
        text = text.slice(-OVERLAP);
      },
      async end() {
        await search();
        return [...found.values()];
      },
    };
  };
}

/** As it is, in a JSON string, and at each of the three offsets that it can have inside base64. */
function encodings(value: string): string[] {
  const plain = [value, JSON.stringify(value).slice(1, -1)].map((form) => Buffer.from(form).toString('latin1'));
  const base64 = [0, 1, 2].map((offset) => {
    const bytes = Buffer.from(' '.repeat(offset) + value);
    return bytes.toString('base64').slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
  return [...new Set([...plain, ...base64])];
}

function lineEnds(text: string, before: number): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at !== -1 && at < before; at = text.indexOf('\n', at + 1)) count++;
  return count;
}
