import type { Forge } from '../../model/forge.ts';
import type { ForgeDescriptor } from '../descriptor.ts';
import { findAddress, type Service } from './address.ts';
import type { Host } from './host.ts';
import { findToken, gitEnvironment } from './token.ts';

/** The descriptor of a service that has a token and an HTTP API. */
export function hostedForge(
  service: Service,
  hosts: string[],
  adapter: (host: Host) => Promise<Forge>,
): ForgeDescriptor {
  return {
    hosts,
    tokenVariables: [...service.tokenVariables(false), ...service.tokenVariables(true)],
    async open(config, { root, remote }) {
      const address = findAddress(service, config.forge, remote);
      const token = await findToken(address, config.forge.token_env);
      const env = { ...remote?.env, ...gitEnvironment(address, remote?.url ?? '', token.value) };
      const checkout = { root, remote: remote && { ...remote, env } };
      const { createApi } = await import('./api.ts');
      return { forge: await adapter({ api: createApi(address, token), checkout, ci: config.ci }), checkout };
    },
  };
}
