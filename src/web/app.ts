import { readFile } from 'node:fs/promises';
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { etag } from 'hono/etag';
import { html } from 'hono/html';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import { InputError, messageOf } from '../model/errors.ts';
import { packagePath } from '../os/package-files.ts';
import { type Access, adminOnly, sameSite } from './access.ts';
import { agUi } from './ag-ui.ts';
import { harnessApi } from './harness-api.ts';
import { maskSecrets } from './mask.ts';
import { ownerApi } from './owner-api.ts';
import { pages } from './pages/index.ts';
import { page } from './pages/layout.ts';
import { signInPage } from './pages/sign-in.ts';
import { homePage } from './pages/workspaces.ts';
import { type InSite, refusal } from './requests.ts';
import type { Site } from './site.ts';

const ASSETS = {
  'app.css': 'text/css',
  'app.js': 'text/javascript',
  'morph.js': 'text/javascript',
  'icon.svg': 'image/svg+xml',
};
const SELF = ["'self'"];
const NONE = ["'none'"];

/** Every route. docs/dashboard.md lists them. */
export function buildApp(sites: Site[], access: Access): Hono<InSite> {
  const app = new Hono<InSite>({ strict: false });
  app.onError(explain);
  app.notFound((c) => explain(refusal(404, 'There is nothing at this address.'), c));
  app.use(
    secureHeaders({
      contentSecurityPolicy: {
        defaultSrc: NONE,
        scriptSrc: SELF,
        styleSrc: SELF,
        imgSrc: SELF,
        connectSrc: SELF,
        formAction: SELF,
        baseUri: NONE,
        frameAncestors: NONE,
      },
      strictTransportSecurity: false,
    }),
    sameSite(access),
  );
  app.post('/api/ag-ui/:workspace', (c) => agUi(c, siteNamed(c, sites), access));

  app.use(adminOnly(access), etag(), async (c, next) => {
    c.set('sites', sites);
    c.header('Cache-Control', 'no-store');
    await next();
  });
  for (const [name, type] of Object.entries(ASSETS)) {
    app.get(`/assets/${name}`, async (c) =>
      c.body(await readFile(packagePath('templates', 'web', name), 'utf8'), 200, { 'Content-Type': type }),
    );
  }
  app.use(maskSecrets(sites));
  app.get('/', homePage);
  for (const prefix of ['/w', '/api/workspaces']) app.use(`${prefix}/:workspace/*`, inSite(sites));
  app.route('/w/:workspace', pages());
  app.route('/api/workspaces/:workspace', ownerApi());
  app.route('/api/workspaces/:workspace', harnessApi());
  return app;
}

function siteNamed(c: Context, sites: Site[]): Site | undefined {
  return sites.find(({ name }) => name === c.req.param('workspace'));
}

function inSite(sites: Site[]): MiddlewareHandler<InSite> {
  return async (c, next) => {
    const site = siteNamed(c, sites);
    if (!site)
      throw refusal(404, `There is no such workspace. These are served: ${sites.map(({ name }) => name).join(', ')}.`);
    c.set('site', site);
    await next();
  };
}

function explain(error: Error, c: Context<InSite>): Response | Promise<Response> {
  const status = error instanceof HTTPException ? error.status : error instanceof InputError ? 400 : 500;
  const message = messageOf(error);
  if (status === 401) c.header('WWW-Authenticate', 'Bearer');
  if (c.req.path.startsWith('/api/')) return c.json({ error: message }, status);
  if (status === 401) return c.html(signInPage(c), status);
  // A caller that has not been let in could not load the stylesheet.
  if (!c.var.sites) return c.text(`${message}\n`, status);
  c.status(status);
  const title = status === 404 ? 'Not found' : 'This cannot be shown';
  return page(
    c,
    { title },
    html`<h1>${title}</h1>
      <pre class="notice bad">${message}</pre>`,
  );
}
