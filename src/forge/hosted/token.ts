import { InputError } from '../../model/errors.ts';
import type { Address } from './address.ts';

export interface Token {
  value: string;
  /** Where it was found, for messages. */
  source: string;
}

/** A variable that the config names is the only place looked in: another token would act as someone else. */
export async function findToken(address: Address, variable: string | undefined): Promise<Token> {
  const { service, cloud, site } = address;
  const source = (variable ? [variable] : service.tokenVariables(cloud)).find((name) => process.env[name]?.trim());
  if (source) return checked({ value: process.env[source]?.trim() ?? '', source });

  const missing = `There is no token for ${site.host}`;
  // The name is not repeated, in case it is a token written where its variable's name belongs.
  if (variable) throw new InputError(`${missing}: the variable that forge.token_env names is not set. Set it.`);
  const value = await service.login?.token(site);
  if (service.login && value) return checked({ value, source: service.login.source });
  throw new InputError(`${missing}. ${service.advice.missing}. To merge with git alone, set forge.kind: local.`);
}

/** Config that git reads from its environment, so that the token is in no file and no command line. */
export function gitEnvironment({ site }: Address, remoteUrl: string, token: string): Record<string, string> {
  if (!URL.canParse(remoteUrl) || new URL(remoteUrl).origin !== site.origin) return {};
  const key = `http.${site.origin}/.extraHeader`;
  const first = Number(process.env['GIT_CONFIG_COUNT']) || 0;
  return {
    GIT_CONFIG_COUNT: String(first + 2),
    // The empty value drops a header that actions/checkout left behind. Two of them are refused.
    [`GIT_CONFIG_KEY_${first}`]: key,
    [`GIT_CONFIG_VALUE_${first}`]: '',
    [`GIT_CONFIG_KEY_${first + 1}`]: key,
    [`GIT_CONFIG_VALUE_${first + 1}`]: `Authorization: Basic ${btoa(`x-access-token:${token}`)}`,
  };
}

/** fetch would quote a header that it cannot send. */
function checked(token: Token): Token {
  if (/^[!-~]+$/.test(token.value)) return token;
  throw new InputError(`The token from ${token.source} holds a space or a character that no token has. Copy it again.`);
}
