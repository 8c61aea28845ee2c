import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { parseConfig } from '../../src/store/config/config-file.ts';

const page = readFileSync(join(import.meta.dirname, '../../docs/harnesses.md'), 'utf8');
const recipes = [...page.matchAll(/^```yaml\r?\n(harnesses:.*?)^```/gms)].map(([, yaml]) => parse(yaml!));

test.each(recipes.map((recipe) => [Object.keys(recipe.harnesses), recipe]))(
  'the recipe for %s is a sound config',
  (aliases, recipe) => {
    const harnesses = { ...recipe.harnesses, other: { kind: 'command', command: 'x', lineage: 'other' } };
    const roles = { implementer: aliases, reviewer: 'other' };
    const config = parseConfig(stringify({ roadmap: 'ROADMAP.md', roles, ...recipe, harnesses }));
    expect(Object.keys(config.harnesses)).toEqual([...aliases, 'other']);
  },
);
