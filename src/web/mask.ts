import type { MiddlewareHandler } from 'hono';
import { html } from 'hono/html';
import { masked, secretsOf } from '../harness/secrets.ts';
import { loadConfig } from '../store/config/config-file.ts';
import type { Site } from './site.ts';

/** Masks secrets in whole responses: a diff, an artifact or an error may hold one that no log would. */
export function maskSecrets(sites: Site[]): MiddlewareHandler {
  const known = new Set<string>();
  return async (c, next) => {
    await next();
    for (const { root } of sites) {
      // While a config is broken, the secrets that it last named still count.
      for (const secret of await loadConfig(root).then(secretsOf, () => [])) {
        // Such a one, a development database's password perhaps, is in every link already.
        if (sites.some(({ name }) => name.includes(secret))) continue;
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
