import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Needs } from '../session.ts';
import { readSettings } from './program.ts';

/** The keys of settings.json that can hold a login, or the way to one. */
const LOGIN_KEYS = /^(env|apiKeyHelper|(aws|gcp)\w+)$/;

const AWS: Needs = { variables: /^AWS_\w+$/, state: ['~/.aws/sso/cache', '~/.aws/cli/cache'] };

/** By the variable that turns each on. A cloud's credentials open far more than a model, so they are passed on only then. */
const CLOUDS: Record<string, Needs> = {
  CLAUDE_CODE_USE_BEDROCK: AWS,
  CLAUDE_CODE_USE_MANTLE: AWS,
  CLAUDE_CODE_USE_VERTEX: {
    variables:
      /^(CLOUD_ML_REGION|VERTEX_REGION_\w+|GCLOUD_PROJECT|GOOGLE_(APPLICATION_CREDENTIALS|CLOUD_\w+)|CLOUDSDK_CONFIG)$/,
    state: ['$XDG_CONFIG_HOME/gcloud'],
  },
  CLAUDE_CODE_USE_FOUNDRY: { variables: /^AZURE_\w+$/, state: ['~/.azure'] },
};

/** `--restricted` ignores the owner's settings. This gives them back, without the hooks, which may run the change's code. */
export function loginFlags(env: NodeJS.ProcessEnv): string[] {
  const path = settingsPath(env);
  return Object.keys(readSettings(path)).some((key) => LOGIN_KEYS.test(key)) ? ['--settings', path, '--safe-mode'] : [];
}

export function cloudNeeds(env: NodeJS.ProcessEnv): Needs[] {
  const variables = { ...env, ...settingsEnv(env) };
  return Object.entries(CLOUDS).flatMap(([name, needs]) =>
    /^(1|true|yes|on)$/i.test(`${variables[name]}`) ? needs : [],
  );
}

/** With nobody to ask, Claude Code always prefers a key to a subscription. */
export function billedKey(env: NodeJS.ProcessEnv): string | undefined {
  const subscribed =
    env.CLAUDE_CODE_OAUTH_TOKEN ||
    readSettings(join(configFolder(env), '.credentials.json')).claudeAiOauth ||
    // On macOS the token itself is in the keychain.
    readSettings(join(env.CLAUDE_CONFIG_DIR || env.HOME || homedir(), '.claude.json')).oauthAccount;
  if (!subscribed || cloudNeeds(env).length > 0) return undefined;
  const keys = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'];
  const path = settingsPath(env);
  const stored =
    keys.find((name) => settingsEnv(env)[name]) ?? (readSettings(path).apiKeyHelper ? 'apiKeyHelper' : undefined);
  const key = stored ?? keys.find((name) => env[name]);
  const remedy = stored ? `take it out of ${path}` : `give the harness env: [${key}=]`;
  return key && `${key} will be billed, and not your subscription. To use the subscription, ${remedy}`;
}

function settingsEnv(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { ...(readSettings(settingsPath(env)).env as NodeJS.ProcessEnv | undefined) };
}

function settingsPath(env: NodeJS.ProcessEnv): string {
  return join(configFolder(env), 'settings.json');
}

function configFolder(env: NodeJS.ProcessEnv): string {
  return env.CLAUDE_CONFIG_DIR || join(env.HOME || homedir(), '.claude');
}
