import type { Forge } from '../../model/forge.ts';
import type { HasRules } from '../branch-rules.ts';
import type { ForgeDescriptor } from '../descriptor.ts';
import { findAddress, type Service } from './address.ts';
import type { Host } from './api.ts';
import { commandToken, findToken, gitEnvironment, lfsEnvironment } from './token.ts';

/** The descriptor of a service that has a token and an HTTP API. */
export function hostedForge(service: Service, adapter: (host: Host) => Promise<Forge & HasRules>): ForgeDescriptor {
  return {
    isKnownHost: service.isKnownHost,
    tokenVariables: [...service.tokenVariables(false), ...service.tokenVariables(true)],
    async open(config, { root, remote }) {
      const address = findAddress(service, config.forge, remote);
      const { token_env, token_command } = config.forge;
      const [env, lfsEnv] = [{ ...remote?.env }, { ...remote?.lfsEnv }];
      const giveToGit = (value: string): void => {
        Object.assign(env, gitEnvironment(address, remote?.url ?? '', value));
        Object.assign(lfsEnv, lfsEnvironment(address, remote?.url ?? '', value));
      };
      const token = await (token_command
        ? commandToken(token_command, root, giveToGit)
        : findToken(address, token_env));
      if (token.value !== '') giveToGit(token.value);
      const checkout = { root, remote: remote && { ...remote, env, lfsEnv } };
      const { createApi } = await import('./api.ts');
      return { forge: await adapter({ api: createApi(address, token), checkout, ci: config.ci }), checkout };
    },
  };
}
