import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InputError } from '../../src/model/errors.ts';
import { markDone, readRoadmap, tampering } from '../../src/roadmap/index.ts';
import { SAMPLES } from './samples.ts';
import { filesOf, marked, read } from './support.ts';

const seed = 20_261_225;

const items = fc.array(
  fc.record({
    title: fc.constantFrom('Parse it', 'Добавить поиск', '検索 🚀', 'Use `[ ]` and [x](y)', 'Café – “menu”'),
    done: fc.boolean(),
    after: fc.uniqueArray(fc.nat(7), { maxLength: 3 }),
    body: fc.subarray(['Done when: it works', 'Proof: `npm test`', '[ ] a step']),
  }),
  { minLength: 1, maxLength: 8 },
);
const styles = fc.record({
  bullet: fc.constantFrom('-', '*', '+', '1.', '10)'),
  gap: fc.constantFrom(' ', '\t', '\u00A0', '  '),
  open: fc.constantFrom('[ ]', '[]', '[\u00A0]'),
  done: fc.constantFrom('[x]', '[X]'),
  indent: fc.constantFrom('  ', '    ', '\t', '\u00A0\u00A0'),
  tag: fc.constantFrom('after', 'After', 'AFTER'),
  comma: fc.constantFrom(', ', ',', '; ', ' and '),
  eol: fc.constantFrom('\n', '\r\n', '\r', ' \n\n'),
});
type Value<T> = T extends fc.Arbitrary<infer V> ? V : never;
const CLEAN = {
  bullet: '-',
  gap: ' ',
  open: '[ ]',
  done: '[x]',
  indent: '  ',
  tag: 'after',
  comma: ', ',
  eol: '\n',
} as const;

function written(tasks: Value<typeof items>, style: Value<typeof styles>) {
  return tasks
    .flatMap(({ title, done, after, body }, index) => {
      const tag = after.length > 0 ? ` (${style.tag}: ${after.map((n) => `T${n}`).join(style.comma)})` : '';
      const line = [style.bullet, done ? style.done : style.open, `T${index}: ${title}${tag}`].join(style.gap);
      return [line, ...body.map((text) => `${style.indent}${style.bullet} ${text}`)];
    })
    .join(style.eol);
}

test('a checklist means the same however it was typed', async () => {
  const meaning = async (text: string) =>
    (await read(text)).tasks.map(({ id, title, status, dependsOn, acceptance, proofs }) => ({
      id,
      title,
      status,
      dependsOn,
      acceptance,
      proofs,
    }));
  await fc.assert(
    fc.asyncProperty(items, styles, async (tasks, style) => {
      const clean = await meaning(written(tasks, CLEAN));
      expect(clean).toHaveLength(tasks.length);
      expect(await meaning(written(tasks, style))).toEqual(clean);
    }),
    { seed, numRuns: 100 },
  );
});

test('marking changes one box, and the order of marks does not matter', async () => {
  await fc.assert(
    fc.asyncProperty(items, styles, fc.nat(7), fc.nat(7), async (tasks, style, a, b) => {
      const text = written(tasks, style);
      const once = await marked(text, [`T${a}`]);
      const box = `${style.gap}T${a}:`;
      expect(once).toBe(text.replace(style.open + box, `[x]${box}`));
      expect(await marked(once, [`T${b}`])).toBe(await marked(text, [`T${b}`, `T${a}`]));
    }),
    { seed, numRuns: 100 },
  );
});

const debris = fc.oneof(
  fc.constantFrom(
    '',
    '\n',
    '\n- [ ] ',
    '\n## ',
    '```',
    '<!--',
    '---\n',
    '[',
    '{',
    '"',
    '(after: ',
    '**',
    ': ',
    '\t',
    '1.',
    'null',
    '__proto__',
    '*a',
    '\r',
  ),
  fc.string({ unit: 'binary', maxLength: 6 }),
);
const damage = fc.array(fc.record({ file: fc.nat(), at: fc.nat(400), cut: fc.nat(12), put: debris }), { maxLength: 4 });

test.each(Object.entries(SAMPLES))(
  'damaged %s is read or refused, and marking touches no other task',
  async (_, sample) => {
    const sources = [sample.source];
    await fc.assert(
      fc.asyncProperty(damage, async (edits) => {
        const texts = Object.entries(sample.files);
        for (const { file, at, cut, put } of edits) {
          const entry = texts[file % texts.length]!;
          const start = at % (entry[1].length + 1);
          entry[1] = entry[1].slice(0, start) + put + entry[1].slice(start + cut);
        }
        const files = filesOf(Object.fromEntries(texts));
        const roadmap = await readRoadmap(sources, files).catch((error: unknown) => {
          expect(error).toBeInstanceOf(InputError);
        });
        if (!roadmap) return;
        expect(new Set(roadmap.tasks.map((task) => task.id)).size).toBe(roadmap.tasks.length);
        const task = roadmap.tasks.find(({ status, problem }) => status === 'open' && !problem);
        if (!task) return;
        const after = new Map([...files, ...(await markDone(sources, files, [task.id]))]);
        expect((await readRoadmap(sources, after)).tasks.find(({ id }) => id === task.id)?.status).toBe('done');
        expect(await tampering(sources, files, after, task.id)).toEqual([]);
      }),
      { seed, numRuns: 100 },
    );
  },
);
