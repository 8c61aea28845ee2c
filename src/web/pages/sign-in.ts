import type { Context } from 'hono';
import { html } from 'hono/html';
import type { Html } from './parts.ts';

/** It has no stylesheet, which is behind the token too. Its form asks for the same address, as the printed link does. */
export function signInPage(c: Context): Html {
  const { token, ...query } = c.req.query();
  return html`<!doctype html>
    <html lang="en">
      <meta charset="utf-8" />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <meta name="color-scheme" content="light dark" />
      <title>Sign in · orchestrator</title>
      <h1>Sign in</h1>
      ${token && html`<p role="alert"><b>That is not the admin token.</b> A random one changes each time that the server starts.</p>`}
      <p>
        This needs the admin token. Open the link that <code>orchestrator serve</code> printed, or paste it or the token
        here.
      </p>
      <form>
        ${Object.entries(query).map(([name, value]) => html`<input type="hidden" name="${name}" value="${value}" />`)}
        <label>Admin token <input type="password" name="token" required autofocus /></label>
        <button>Sign in</button>
      </form>
    </html>`;
}
