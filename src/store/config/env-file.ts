import { readFile } from 'node:fs/promises';
import { CONFIG_PATH } from '../../config/location.ts';
import { codeOf, InputError } from '../../model/errors.ts';
import type { OperationsConfig } from '../../config/operations.ts';
import { decodeText } from '../../os/decode.ts';
import { configuredPath } from '../../os/paths.ts';

type Named = Pick<OperationsConfig, 'env_file'>;

/** By root, the variables that its file has set. A server lives long enough to see one taken out again. */
const loaded = new Map<string, string[]>();
const inherited = new Map<string, string | undefined>();

/** The file wins over the environment: woken ticks inherit theirs, and would never see a renewed token. */
export async function loadEnvFile(root: string, config: Named): Promise<void> {
  const variables = await readEnvFile(root, config);
  const before = loaded.get(root) ?? [];
  loaded.set(root, Object.keys(variables));
  const wanted = new Set([...loaded.values()].flat());
  for (const name of wanted) if (!inherited.has(name)) inherited.set(name, process.env[name]);
  for (const name of before.filter((one) => !wanted.has(one))) {
    const value = inherited.get(name);
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  }
  Object.assign(process.env, variables);
}

export async function readEnvFile(root: string, { env_file }: Named): Promise<Record<string, string>> {
  if (env_file === undefined) return {};
  const path = configuredPath(root, env_file);
  const bytes = await readFile(path).catch((error: unknown) => {
    throw new InputError(
      `${CONFIG_PATH}: the env_file ${path} cannot be read (${codeOf(error)}).\nCreate it with one NAME=value a line, or remove env_file.`,
    );
  });
  return (await import('dotenv')).parse(decodeText(bytes, path));
}
