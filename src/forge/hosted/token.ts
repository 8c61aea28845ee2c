import type { Command } from '../../model/command.ts';
import { InputError } from '../../model/errors.ts';
import { ForgeError } from '../../model/forge.ts';
import { oneLine } from '../../model/text/text.ts';
import { SECOND } from '../../model/time.ts';
import type { Address } from './address.ts';

export interface Token {
  value: string;
  /** Where it was found, for messages. */
  source: string;
  /** Replaces `value`, which is empty until this has first succeeded. Throws only ForgeError. */
  renew?(): Promise<void>;
}

const COMMAND_TIMEOUT = 30 * SECOND;
const GIT_USER = 'x-access-token';
const SENDABLE = /^[!-~]+$/;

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

/** A token that expires, as an App's does. */
export async function commandToken(
  command: Command,
  root: string,
  onRenewed: (value: string) => unknown,
): Promise<Token> {
  const token: Token = {
    value: '',
    source: 'forge.token_command',
    async renew() {
      token.value = await printedToken(command, root);
      onRenewed(token.value);
    },
  };
  // It needs the network too. So its failure is an outage, which the first request reports, and not bad input.
  await token.renew?.().catch(() => undefined);
  return token;
}

async function printedToken(command: Command, cwd: string): Promise<string> {
  const { runProgram } = await import('../../os/process/run-program.ts');
  const output = { stdout: '', stderr: '' };
  const { exitCode, aborted } = await runProgram(command, {
    cwd,
    env: process.env,
    signal: AbortSignal.timeout(COMMAND_TIMEOUT),
    onOutput: (text, stream) => (output[stream] += text),
    // A password manager may start its agent.
    keepChildren: true,
  });
  const value = output.stdout.trim();
  if (exitCode === 0 && SENDABLE.test(value)) return value;
  // No list of secrets has its token, or what that was made from, so any long word may be one.
  const said = oneLine((output.stderr.trim().split('\n').at(-1) ?? '').replace(/[\w+=-]{20,}/g, '***'), 200);
  const cause = aborted
    ? `did not end within ${COMMAND_TIMEOUT / SECOND} seconds`
    : exitCode === 0
      ? `printed ${value === '' ? 'nothing' : 'more than a token'}`
      : `exited with code ${exitCode}${said && ` (${said})`}`;
  throw new ForgeError(`forge.token_command ${cause}. It must print the token alone, and ask for nothing.`);
}

/** Config that git reads from its environment, so that the token is in no file and no command line. */
export function gitEnvironment({ site, service }: Address, remoteUrl: string, token: string): Record<string, string> {
  if (!isAt(site, remoteUrl)) return {};
  const key = `http.${site.origin}/.extraHeader`;
  return configVariables([
    // The empty value drops a header that actions/checkout left behind. Two of them are refused.
    [key, ''],
    [key, `Authorization: Basic ${btoa(`${service.gitUser ?? GIT_USER}:${token}`)}`],
  ]);
}

/** When a server fails, Git LFS writes every `GIT_` variable to a log. So it gets the token from a helper. */
export function lfsEnvironment({ site, service }: Address, remoteUrl: string, token: string): Record<string, string> {
  if (!isAt(site, remoteUrl)) return {};
  const helper = `credential.${site.origin}.helper`;
  return {
    ORCHESTRATOR_LFS_TOKEN: token,
    ...configVariables([
      // The empty value drops the owner's helpers, which would store it.
      [helper, ''],
      [
        helper,
        String.raw`!f() { printf 'username=${service.gitUser ?? GIT_USER}\npassword=%s\n' "$ORCHESTRATOR_LFS_TOKEN"; }; f`,
      ],
      // Otherwise it finds that out, and notes it in the owner's config.
      [`lfs.${site.origin}/.access`, 'basic'],
    ]),
  };
}

function isAt(site: URL, remoteUrl: string): boolean {
  return URL.canParse(remoteUrl) && new URL(remoteUrl).origin === site.origin;
}

function configVariables(settings: Array<[key: string, value: string]>): Record<string, string> {
  const first = Number(process.env['GIT_CONFIG_COUNT']) || 0;
  const variables = settings.flatMap(([key, value], index): Array<[string, string]> => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { GIT_CONFIG_COUNT: String(first + settings.length), ...Object.fromEntries(variables) };
}

/** fetch would quote a header that it cannot send. */
function checked(token: Token): Token {
  if (SENDABLE.test(token.value)) return token;
  throw new InputError(`The token from ${token.source} holds a space or a character that no token has. Copy it again.`);
}
