import type { MiddlewareHandler } from 'hono';
import { html } from 'hono/html';
import type { Config } from '../config/config.ts';
import { isConfigWord, isRepositoryWord, masked, secretsOf } from '../harness/secrets.ts';
import { loadConfig } from '../store/config/config-file.ts';
import type { Site } from './site.ts';

/** Masks secrets in whole responses: a diff, an artifact or an error may hold one that no log would. */
export function maskSecrets(sites: Site[]): MiddlewareHandler {
  const configs = new Map<string, Config>();
  const [judged, known] = [new Set<string>(), new Map<string, string[]>()];
  return async (c, next) => {
    await next();
    for (const { root } of sites) {
      // While a config is broken, the secrets that it last named still count.
      const config = await loadConfig(root).catch(() => undefined);
      if (!config) continue;
      configs.set(root, config);
      for (const secret of secretsOf(config).filter((value) => !judged.has(value))) {
        // Such a one, a development database's password perhaps, is in links and in forms' values.
        const isWord = sites.some(({ name }) => name.includes(secret)) || (await isRepositoryWord(secret, root));
        const forms = [secret, String(await html`${secret}`), JSON.stringify(secret).slice(1, -1)];
        judged.add(secret);
        if (!isWord) known.set(secret, forms);
      }
    }
    // A config is asked each time, since this very request may have added a harness.
    const secrets = [...known]
      .filter(([secret]) => ![...configs.values()].some((config) => isConfigWord(secret, config)))
      .flatMap(([, forms]) => forms.map((form) => Buffer.from(form).toString('latin1')))
      .toSorted((a, b) => b.length - a.length);
    // As latin1 each byte is one character, so an image comes through unharmed.
    const body = Buffer.from(await c.res.arrayBuffer()).toString('latin1');
    c.res = new Response(Buffer.from(masked(body, secrets), 'latin1'), c.res);
  };
}
