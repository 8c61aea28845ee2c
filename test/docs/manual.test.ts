import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import * as z from 'zod';
import { configSchema } from '../../src/config/config.ts';
import { parseConfig } from '../../src/store/config/config-file.ts';
import { examples, ROOT, tokensOf } from '../support/manual.ts';

const DOCS = readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.md'))
  .map((name) => join('docs', name));
const PAGES = ['README.md', 'CHANGELOG.md', 'CONTRIBUTING.md', ...DOCS];

const inline = (page: string) => tokensOf(page).flatMap(({ children }) => children ?? []);

test.each(PAGES)('every relative link and anchor in %s resolves', (page) => {
  const broken = linksOf(page).filter(
    ({ file, anchor }) => !existsSync(file) || (anchor !== undefined && !anchorsOf(file).includes(anchor)),
  );
  expect(broken.map(({ link }) => link)).toEqual([]);
});

test("the README links to every users' page", () => {
  const linked = linksOf('README.md').map(({ file }) => file);
  expect(DOCS.filter((page) => dirname(page) === 'docs' && !linked.includes(join(ROOT, page)))).toEqual([]);
});

const CONFIGS = ['README.md', ...DOCS].flatMap((page) => {
  const spans = inline(page).flatMap(({ type, content }) => (type === 'code_inline' ? [content] : []));
  const settings = spans.filter((span) => Object.hasOwn(configSchema.shape, /^(\w+): [^…]+$/.exec(span)?.[1] ?? ''));
  return [...examples(page, 'yaml'), ...settings].map((text) => ({ page, text, start: text.split('\n')[0] }));
});

test('the search for config examples finds blocks, and settings within a sentence', () => {
  expect(CONFIGS.map(({ start }) => start)).toEqual(expect.arrayContaining(['notify:', 'merge: { auto: false }']));
});

test.each(CONFIGS)('the config reader takes the example in $page that starts $start', ({ text }) => {
  expect(() => parseConfig(stringify(completed(parse(text))))).not.toThrow();
});

test('the page of configuration names every key', () => {
  const page = readFileSync(join(ROOT, 'docs/configuration.md'), 'utf8');
  const { properties } = z.toJSONSchema(configSchema, { io: 'input', unrepresentable: 'any' });
  // The keys inside these are on the pages that it links to.
  const elsewhere = ['forge', 'roles', 'budget'];
  const keys = Object.entries(properties).flatMap(([key, schema]) =>
    typeof schema === 'object' && schema.properties && !elsewhere.includes(key)
      ? Object.keys(schema.properties).map((inner) => `${key}.${inner}`)
      : [key],
  );
  expect(keys).toContain('limits.job_memory');
  expect(keys.filter((key) => !page.includes(`\`${key}\``))).toEqual([]);
});

function linksOf(page: string) {
  return inline(page)
    .map((token) => String(token.attrGet('href') ?? token.attrGet('src') ?? ''))
    .filter((link) => link !== '' && !/^[a-z]+:/.test(link))
    .map((link) => {
      const [path, anchor] = link.split('#');
      return { link, anchor, file: path ? resolve(ROOT, dirname(page), path) : resolve(ROOT, page) };
    });
}

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(page: string) {
  return tokensOf(page)
    .filter((_, index, tokens) => tokens[index - 1]?.type === 'heading_open')
    .map(({ content }) =>
      content
        .toLowerCase()
        .replace(/[^\p{L}\d _-]/gu, '')
        .replaceAll(' ', '-'),
    );
}

/** Most examples show a few keys. This adds the required keys that they leave out, and replaces none. */
function completed(example: Record<string, object>) {
  const standIn = (alias: string) => ({ kind: 'command', command: 'agent', lineage: alias });
  const routed = example.harnesses ? [] : Object.values(example.roles ?? {}).flat();
  const aliases = ['writer', 'reader', ...routed.filter((alias) => typeof alias === 'string')];
  return {
    roadmap: 'ROADMAP.md',
    ...example,
    harnesses: { ...Object.fromEntries(aliases.map((alias) => [alias, standIn(alias)])), ...example.harnesses },
    roles: { implementer: 'writer', reviewer: 'reader', ...example.roles },
  };
}
