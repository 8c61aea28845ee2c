import type { Context } from 'hono';
import { html } from 'hono/html';
import type { InSite } from '../requests.ts';
import type { Site } from '../site.ts';
import { type Html, link } from './parts.ts';

const TABS = { Overview: '', Roadmap: '/roadmap', Standups: '/standups', Settings: '/settings/harnesses' };

interface Frame {
  title: string;
  tab?: keyof typeof TABS;
  /** It holds a form that an update would disturb. */
  still?: boolean;
}

export async function page(c: Context<InSite>, { title, tab, still }: Frame, content: Html): Promise<Response> {
  const site: Site | undefined = c.var.site;
  const tabs = Object.entries(site ? TABS : {}).map(
    ([name, path]) => html`<a href="${link(site, path)}" aria-current="${name === tab ? 'page' : 'false'}">${name}</a>`,
  );
  return c.html(
    html`<!doctype html>
      <html lang="en">
        <head>
          <meta charset="utf-8" />
          <meta name="viewport" content="width=device-width, initial-scale=1" />
          <title>${title} · ${site?.name ?? 'orchestrator'}</title>
          <link rel="icon" href="/assets/icon.svg" />
          <link rel="stylesheet" href="/assets/app.css" />
          <script type="module" blocking="render" src="/assets/app.js"></script>
        </head>
        <body>
          <a class="skip" href="#main">Skip to the content</a>
          <header class="top">
            <a class="brand" href="/"><img src="/assets/icon.svg" alt="" width="22" height="22" />orchestrator</a>
            ${site && html`<span class="workspace">${site.name}</span>`}
            <nav aria-label="Pages">${tabs}</nav>
          </header>
          <p id="offline" class="notice bad" role="alert" hidden></p>
          <main id="main" tabindex="-1" ${!still && 'data-live'}>${content}</main>
          <div id="toast" role="status"></div>
        </body>
      </html>`,
  );
}
