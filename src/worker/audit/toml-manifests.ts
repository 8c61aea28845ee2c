import { isDeepStrictEqual } from 'node:util';
import { parse, stringify } from 'smol-toml';

type Table = Record<string, unknown>;

/** The keys that say how tests are run. A `*` stands for any one name. */
const SETTINGS: Record<string, string[]> = {
  'pyproject.toml': [
    ...'pytest coverage ruff mypy pyright pylint tox flake8 poe taskipy'.split(' ').map((tool) => `tool.${tool}`),
    'tool.pdm.scripts',
    'tool.hatch.envs.*.scripts',
  ],
  'Cargo.toml': [
    'test',
    'lints',
    'profile.test',
    'package.autotests',
    'lib.test',
    'lib.doctest',
    'workspace.lints',
    'workspace.default-members',
    'workspace.exclude',
  ],
};

/** The change's manifest with the base's test settings. One that cannot be read has none, and fails the checks by itself. */
export function restoreToml(name: string, baseText: string, headText: string): { text: string; names: string[] } {
  const [base, head] = [parsed(baseText), parsed(headText)];
  const names = (SETTINGS[name] ?? []).flatMap((path) => restore(base, head, path.split('.')));
  const [before, after] = [tableAt(base, 'workspace').members, tableAt(head, 'workspace').members];
  if (Array.isArray(before) && Array.isArray(after) && before.some((member) => !after.includes(member))) {
    tableAt(head, 'workspace').members = [...new Set([before, after].flat().map(String))];
    names.push('workspace.members');
  }
  return { names, text: isDeepStrictEqual(base, head) ? baseText : stringify(head, { numbersAsFloat: true }) };
}

/** Sets the keys at `path` in `head` to what they are in `base`, and returns those that differed. */
function restore(base: Table, head: Table, [name = '', ...rest]: string[]): string[] {
  const keys = name === '*' ? [...new Set([...Object.keys(base), ...Object.keys(head)])] : [name];
  return keys.flatMap((key) => {
    if (isDeepStrictEqual(base[key], head[key])) return [];
    if (rest.length === 0) {
      if (key in base) head[key] = base[key];
      else delete head[key];
      return key;
    }
    const inner = tableAt(head, key);
    const names = restore(tableAt(base, key), inner, rest).map((path) => `${key}.${path}`);
    if (names.length > 0) head[key] = inner;
    if (names.length > 0 && Object.keys(inner).length === 0 && !(key in base)) delete head[key];
    return names;
  });
}

function tableAt(table: Table, key: string): Table {
  const value = table[key];
  return typeof value === 'object' && value !== null ? (value as Table) : {};
}

function parsed(text: string): Table {
  try {
    // A clone, so that all its tables have the prototype of those that are added to it.
    return structuredClone(parse(text.replace(/^\uFEFF/, ''), { integersAsBigInt: true }));
  } catch {
    return {};
  }
}
