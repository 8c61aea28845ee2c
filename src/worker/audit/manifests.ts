import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parse as parseYaml, stringify } from 'yaml';
import { restoreToml } from './toml-manifests.ts';

/** A manifest of the change's, with the base's way of running tests. */
export interface Restored {
  text: string;
  /** The scripts and sections that were put back. */
  names: string[];
}

/** The parts of one kind of manifest that say how tests are run. The first group of `parts` that matches names one. */
interface Sections {
  file: RegExp;
  parts: RegExp;
  /** New parts that only add tests, and so stay. */
  additive?: RegExp;
  /** Its parts stand inside others, so one that has gone cannot be put back at the file's end. */
  nested?: boolean;
  /** They are items of a list. */
  commas?: boolean;
}

/** A pair of braces with all that is between them. */
const braces = (depth: number): string => String.raw`\{(?:[^{}]${depth > 1 ? `|${braces(depth - 1)}` : ''})*\}`;

const SECTIONS: Sections[] = [
  {
    file: /^setup\.cfg$/,
    parts: /^\[(tool:pytest|coverage:\w+|flake8|mypy[^\]\n]*)\].*\n(?:(?!\[).*\n)*/gm,
  },
  {
    file: /^pom\.xml$/,
    parts:
      /<plugin>(?:(?!<\/plugin>)[^])*?(surefire|failsafe|jacoco|checkstyle|spotbugs|pmd)[^]*?<\/plugin>|<(skipTests|skipITs|(?:maven\.test|surefire|jacoco|checkstyle)\.[\w.]+)>.*?<\/\2>/g,
    nested: true,
  },
  {
    file: /^build\.gradle(\.kts)?$/,
    parts:
      /^((?:tasks\.)?(?:test|check|jacoco\w*|checkstyle)\b|tasks\.(?:named|withType)\W+(?:\w+\W+)?[tT]est\b)(?:.*\{\s*\n[^]*?^\})?.*\n/gm,
  },
  {
    file: /^CMakeLists\.txt$/,
    parts:
      /^[ \t]*((?:add_test\s*\(\s*(?:NAME\s+)?|(?:set_tests_properties|gtest_discover_tests|catch_discover_tests)\s*\(\s*)[^\s)]+|enable_testing|add_subdirectory\s*\(\s*tests?\b)[^)]*\).*\n/gm,
    additive: /^(?!set_tests)/,
  },
  {
    file: /^((GNUm|M|m)akefile|[Jj]ustfile)$/,
    parts: /^((?:test|check|lint|cover|verify|ci\b)[\w-]*|\w*TEST\w*) *[:?+=].*\n(?:[ \t]+.*\n)*/gm,
    additive: /./,
  },
  {
    file: /^mix\.exs$/,
    parts: /^ +(test(?:_paths|_pattern|_coverage|_\w+_filters)?): *(?:\[[^\]]*\]|"[^"]*"),? *\n/gm,
    nested: true,
    commas: true,
  },
  {
    file: /^vite\.config\./,
    parts: new RegExp(String.raw`\b(test): *${braces(8)},?`, 'g'),
    nested: true,
    commas: true,
  },
];

const PACKAGE_SECTIONS = 'jest vitest mocha ava tap c8 nyc eslintConfig eslintIgnore prettier xo standard'.split(' ');

const STRUCTURED = new Map<string, (base: string, head: string) => Restored | undefined>([
  ['pyproject.toml', (base, head) => restoreToml('pyproject.toml', base, head)],
  ['Cargo.toml', (base, head) => restoreToml('Cargo.toml', base, head)],
  ['go.work', restoreGoModules],
  ['settings.gradle', restoreGradleProjects],
  ['settings.gradle.kts', restoreGradleProjects],
  ['package.json', restorePackage],
  ['pnpm-workspace.yaml', restoreWorkspace],
]);

export function hasTestSettings(path: string): boolean {
  const name = posix.basename(path);
  return STRUCTURED.has(name) || SECTIONS.some(({ file }) => file.test(name));
}

/** The change's manifest with the base's scripts and test sections. Nothing if it changes none of them. */
export function withBaseSettings(path: string, base: string, head: string): Restored | undefined {
  const name = posix.basename(path);
  const sections = SECTIONS.find(({ file }) => file.test(name));
  const lines = (text: string): string => `${text.replaceAll('\r\n', '\n').trimEnd()}\n`;
  const restored = sections ? restoreSections(sections, lines(base), lines(head)) : STRUCTURED.get(name)?.(base, head);
  const whole = restored && name === 'pom.xml' ? withMavenModules(base, restored) : restored;
  return whole?.names.length ? whole : undefined;
}

/** The `scripts` of a package.json. */
export function scriptsIn(text: string): Record<string, unknown> {
  return { ...(parsed(text).scripts as object | undefined) };
}

function restorePackage(baseText: string, headText: string): Restored {
  const [base, head] = [parsed(baseText), parsed(headText)];
  const [before, after] = [scriptsIn(baseText), scriptsIn(headText)];
  // A new script runs nothing by itself, unless it is the hook of an old one.
  const kept = Object.entries(after).filter(([name]) => !Object.hasOwn(before, name.replace(/^(pre|post)/, '')));
  const scripts = { ...Object.fromEntries(kept), ...before };
  const sections = PACKAGE_SECTIONS.filter((name) => !isDeepStrictEqual(base[name], head[name]));
  const workspaces = withBasePackages(base.workspaces, head.workspaces);
  const restored = Object.fromEntries(sections.map((name) => [name, base[name]]));
  const mixed = { ...head, scripts, ...restored, ...(workspaces && { workspaces }) };
  const edited = Object.keys({ ...before, ...after }).filter((name) => scripts[name] !== after[name]);
  return {
    text: `${JSON.stringify(mixed, null, /^[ \t]+/m.exec(headText)?.[0] ?? 2)}\n`,
    names: [...edited, ...sections, ...(workspaces ? ['workspaces'] : [])],
  };
}

function restoreWorkspace(base: string, head: string): Restored | undefined {
  const after = parsed(head, parseYaml);
  const packages = withBasePackages(parsed(base, parseYaml).packages, after.packages);
  return packages && { text: stringify({ ...after, packages }), names: ['packages'] };
}

/** A package that is taken out of the workspace is no longer tested. Nothing, if the change takes none out. */
function withBasePackages(base: unknown, head: unknown = []): string[] | undefined {
  if (!Array.isArray(base) || !Array.isArray(head)) return undefined;
  const [before, after] = [base.map(String), head.map(String)];
  const all = [...new Set([...after.filter((glob) => !glob.startsWith('!')), ...before])];
  const narrowed = all.some((glob) => !after.includes(glob) && !glob.startsWith('!'));
  return narrowed || after.some((glob) => !all.includes(glob)) ? all : undefined;
}

function restoreGoModules(base: string, head: string): Restored {
  const names = leftOut(base, head, /^\s*(?:use\s+)?(\.\S*)/gm);
  return { names, text: [head, ...names.map((name) => `use ${name}\n`)].join('\n') };
}

function restoreGradleProjects(base: string, head: string): Restored {
  const names = leftOut(base, head, /(?<=^\s*include\b[\s(]*(?:['"][^'"]*['"],\s*)*)['"]:?([^'"]+)['"]/gm);
  return { names, text: [head, ...names.map((name) => `include(":${name}")\n`)].join('\n') };
}

function withMavenModules(base: string, { text, names }: Restored): Restored {
  const bare = (xml: string): string => xml.replace(/<!--[^]*?-->/g, '');
  const modules = leftOut(bare(base), bare(text), /<module>(.*?)<\/module>/g);
  const lines = modules.map((name) => `<module>${name}</module>`).join('');
  return { names: [...names, ...modules], text: text.replace('</modules>', (end) => lines + end) };
}

/** The modules of a workspace that the change no longer names. */
function leftOut(base: string, head: string, module: RegExp): string[] {
  const named = (text: string): string[] => [...text.matchAll(module)].map(([, name = '']) => name);
  return named(base).filter((name) => !named(head).includes(name));
}

/** One that cannot be read has no scripts, and fails the checks by itself. */
function parsed(text: string, parse: (text: string) => unknown = JSON.parse): Record<string, unknown> {
  try {
    return { ...(parse(text.replace(/^\uFEFF/, '')) as object) };
  } catch {
    return {};
  }
}

function restoreSections({ parts, additive, nested, commas }: Sections, base: string, head: string): Restored {
  const [before, after] = [partsOf(base, parts), partsOf(head, parts)];
  const bare = (text = ''): string => text.replace(/^\s*#.*$|[\s,]+/gm, '');
  const names = [...new Set([...before.keys(), ...after.keys()])].filter(
    (name) => bare(before.get(name)) !== bare(after.get(name)) && (before.has(name) || !additive?.test(name)),
  );
  const left = new Set(names);
  const take = (name: string): string => {
    const part = left.delete(name) ? (before.get(name) ?? '') : '';
    return commas ? part.replace(/(?<=[^\s,]),?(?=\s*$)/, ',') : part;
  };
  const text = head.replace(parts, (part: string, ...groups: unknown[]) => {
    const name = nameOf(groups);
    return names.includes(name) ? take(name) : part;
  });
  return { text: nested ? text : text + [...left].map(take).join(''), names };
}

/** Parts of one name, such as each `[[test]]`, are taken together. */
function partsOf(text: string, parts: RegExp): Map<string, string> {
  const found = new Map<string, string>();
  for (const [part, ...groups] of text.matchAll(parts))
    found.set(nameOf(groups), (found.get(nameOf(groups)) ?? '') + part);
  return found;
}

function nameOf(groups: unknown[]): string {
  return groups.find((group) => typeof group === 'string')?.replace(/\s+/g, ' ') ?? '';
}
