import { readFile, writeFile } from 'node:fs/promises';
import type { Rule } from './mounts.ts';
import { MAY_HOLD_TOKENS, pathOf } from './places.ts';

/** The start of a line that sets a secret, in a settings file or a shell's profile. Its value is on that line. */
const SETS_SECRET =
  /^([ \t]*(?:export +)?[^\s=#;]*(?:token|password|secret|_auth|authident|_key|apikey|extraheader)["']? *[=:] *)(?:"[^"\n]*"|'[^'\n]*'|[^\s"'$`(][^\n"'`;\\]*)/gim;
/** Maven's elements, NuGet's attributes, and Bundler's `BUNDLE_<HOST>: "user:password"`. */
const OTHER_FORMS =
  /(?<=<(?:password|passphrase)>)[^<]+|(?<=key="(?:ClearText)?Password" +value=")[^"]+|(?<=^BUNDLE_\w+__(?:COM|ORG|IO|NET|DEV): ")[^"\n]+/gim;
const LOGIN_IN_URL = /(?<=\bhttps?:\/\/)[^\s/@"']+@/g;

/** Rules that show each of the owner's settings files that holds a token as a copy without it, named after `prefix`. */
export async function withoutTokens(prefix: string): Promise<Rule[]> {
  const rules = MAY_HOLD_TOKENS.map(async (place, index): Promise<Rule[]> => {
    const path = pathOf(place, process.env);
    const text = path === undefined ? '' : await readFile(path, 'latin1').catch(() => '');
    const cleaned = text.replace(SETS_SECRET, '$1""').replace(OTHER_FORMS, '').replace(LOGIN_IN_URL, '');
    if (path === undefined || cleaned === text) return [];
    const source = `${prefix}.${index}`;
    await writeFile(source, cleaned, 'latin1');
    return [{ path, access: 'read', source }];
  });
  return (await Promise.all(rules)).flat();
}
