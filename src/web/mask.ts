import type { MiddlewareHandler } from 'hono';
import { html } from 'hono/html';
import { isProjectWord, masked, secretsOf } from '../harness/secrets.ts';
import { loadConfig } from '../store/config/config-file.ts';
import type { Site } from './site.ts';

/** Masks secrets in whole responses: a diff, an artifact or an error may hold one that no log would. */
export function maskSecrets(sites: Site[]): MiddlewareHandler {
  const [judged, known] = [new Set<string>(), new Set<string>()];
  return async (c, next) => {
    await next();
    for (const { root } of sites) {
      // While a config is broken, the secrets that it last named still count.
      const config = await loadConfig(root).catch(() => undefined);
      if (!config) continue;
      for (const secret of secretsOf(config).filter((value) => !judged.has(value))) {
        // Such a one, a development database's password perhaps, is in links and in forms' values.
        const isWord = sites.some(({ name }) => name.includes(secret)) || (await isProjectWord(secret, root, config));
        judged.add(secret);
        if (isWord) continue;
        for (const form of [secret, String(await html`${secret}`), JSON.stringify(secret).slice(1, -1)])
          known.add(Buffer.from(form).toString('latin1'));
      }
    }
    // As latin1 each byte is one character, so an image comes through unharmed.
    const body = Buffer.from(await c.res.arrayBuffer()).toString('latin1');
    const secrets = [...known].toSorted((a, b) => b.length - a.length);
    c.res = new Response(Buffer.from(masked(body, secrets), 'latin1'), c.res);
  };
}
