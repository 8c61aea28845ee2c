import * as z from 'zod';
import type { ConfigIssue } from '../../config/location.ts';
import { configSchema } from '../../config/config.ts';
import { didYouMean } from '../../model/text/suggest.ts';

type Schema = z.core.JSONSchema.JSONSchema;
type Path = ConfigIssue['path'];

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a set of keys',
  record: 'a set of keys',
};
const SEE = 'docs/configuration.md has an example.';

/** The config as it is written, for editors and for suggestions. */
export function configJsonSchema(): Schema {
  return z.toJSONSchema(configSchema, { io: 'input', unrepresentable: 'any' });
}

/** A schema's complaint in the user's terms. */
export function explainIssue(issue: z.core.$ZodIssue, data: unknown): ConfigIssue {
  const path = issue.path.filter((part) => typeof part !== 'symbol');
  const name = path.join('.') || 'the config';
  const value = path.reduce<unknown>((at, part) => (at as Record<string, unknown> | undefined)?.[part], data);
  if (issue.code === 'unrecognized_keys') {
    const [key = ''] = issue.keys;
    const known = [...new Set(schemasAt(path).flatMap((schema) => Object.keys(schema.properties ?? {})))].filter(
      (one) => one !== key,
    );
    const remedy =
      didYouMean(key, known) || (known.length > 0 ? ` Remove it, or use one of: ${known.join(', ')}.` : ' Remove it.');
    return { path: [...path, key], message: `unknown key "${[...path, key].join('.')}".${remedy}` };
  }
  if (issue.code === 'invalid_union' && issue.message.startsWith('Invalid')) {
    // The branch that got furthest is the one that was meant.
    const strays = (branch: z.core.$ZodIssue[]): number =>
      branch.flatMap((one) => (one.code === 'unrecognized_keys' ? one.keys : [])).length;
    const inner = issue.errors
      .toSorted((a, b) => strays(a) - strays(b))
      .flat()
      .find((one) => one.code === 'unrecognized_keys' || one.path.length > 0);
    if (inner) return explainIssue({ ...inner, path: [...path, ...inner.path] }, data);
  }
  const schemas = schemasAt(path);
  const choices = schemas.flatMap((schema) => schema.enum ?? schema.const ?? []).map(String);
  const oneOf = `Use one of: ${[...new Set(choices)].join(', ')}.`;
  if (value === undefined && issue.code !== 'custom')
    return { path, message: `${name} is missing. ${choices.length > 0 ? oneOf : `Add it: ${SEE}`}` };
  const quoted = typeof value === 'string' ? typeUnquoted(value) : undefined;
  const types = schemas.map(({ type }) => (type === 'integer' ? 'number' : type));
  if (quoted && types.includes(quoted) && !types.includes('string'))
    return { path, message: `${name} is in quotes, which make it text. Write ${String(value)} without them.` };
  if (!/^(Invalid|Too )/.test(issue.message))
    return { path, message: `${name}${/^["\d[{]/.test(issue.message) ? ':' : ''} ${issue.message}` };

  const shown = typeof value === 'object' ? (Array.isArray(value) ? 'a list' : 'a set of keys') : JSON.stringify(value);
  if (choices.length > 0)
    return { path, message: `${name} cannot be ${shown}.${didYouMean(shown.replaceAll('"', ''), choices)} ${oneOf}` };
  const wanted = issue.code === 'invalid_type' ? KINDS[issue.expected] : undefined;
  return {
    path,
    message: wanted ? `${name} must be ${wanted}, not ${shown}. ${SEE}` : `${name}: ${issue.message}. ${SEE}`,
  };
}

function typeUnquoted(text: string): 'number' | 'boolean' | undefined {
  if (/^-?\d+(?:\.\d+)?$/.test(text)) return 'number';
  return text === 'true' || text === 'false' ? 'boolean' : undefined;
}

/** Every schema that the value at `path` may have. A single value may stand for a list of it. */
function schemasAt(path: Path): Schema[] {
  const forms = (schema: unknown): Schema[] => {
    if (typeof schema !== 'object' || schema === null) return [];
    const { anyOf = [], oneOf = [], allOf = [], items } = schema as Schema;
    return [schema as Schema, ...[...anyOf, ...oneOf, ...allOf, items].flatMap(forms)];
  };
  return path.reduce(
    (schemas, part) =>
      typeof part === 'number'
        ? schemas
        : schemas.flatMap((schema) => forms(schema.properties?.[part] ?? schema.additionalProperties)),
    forms(configJsonSchema()),
  );
}
