type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

/** A `fetch` that honours HTTPS_PROXY, HTTP_PROXY and NO_PROXY, which Node's own ignores. */
export async function proxiedFetch(): Promise<Fetch> {
  const [httpsProxy, httpProxy] = [proxyIn('HTTPS_PROXY'), proxyIn('HTTP_PROXY')];
  if (httpsProxy === '' && httpProxy === '') return fetch;
  const undici = await import('undici');
  // Proxies often allow a tunnel to port 443 alone.
  const dispatcher = new undici.EnvHttpProxyAgent({ httpsProxy, httpProxy, proxyTunnel: false });
  // Node's types for these are those of an older undici.
  return (url, init) => (undici.fetch as Fetch)(url, { ...init, ...({ dispatcher } as object) });
}

function proxyIn(variable: string): string {
  const value = (process.env[variable.toLowerCase()] ?? process.env[variable] ?? '').trim();
  // Git and curl take a bare host:port too.
  const url = value === '' || value.includes('://') ? value : `http://${value}`;
  if (url === '' || URL.canParse(url)) return url;
  // The value may hold a password.
  throw new Error(`${variable} is not an address. Write it as http://proxy.example.com:3128.`);
}
