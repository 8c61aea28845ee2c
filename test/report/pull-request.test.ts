import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { joinedBody, refreshedBody } from '../../src/model/message/pull-body.ts';
import { prose } from '../../src/report/pull-request/prose.ts';
import { filled } from '../../src/report/pull-request/template.ts';

const ANSWERS = { summary: 'Added it.', task: 'Add it', tests: 'See below.', issues: 'Closes #1', breaking: '' };

test('ordinary Markdown stays as it is', () => {
  const text = 'Added **paging** to `list_items<T>` and `@types/node`, see #4.\n\n- one\n  - two\n\n```\nnpm test\n```';
  expect(prose(text)).toBe(text);
});

test('no text makes a heading, tag, image, link or table, notifies anybody or closes anything', () => {
  const pieces =
    '`|``|```|~~~|\n|\n\n| |    |- |> |# |---|===|\\|<img src=x>|<!--|![a](b)|[a](b)|[a]: b|@all|Fixes #1|**|a|&#64;all'.split(
      '|',
    );
  const markdown = new MarkdownIt({ html: true });
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces, 'a | b\n-|-'), { maxLength: 14 }), (parts) => {
      const html = markdown.render(`${prose(parts.join(''))}\n\n<hr id=end>`);
      expect(html).not.toMatch(/<(h\d|img|a |table|!--)|(?<!\w)(@all|Fixes #1)/);
      expect(html).toMatch(/<hr id=end>$/);
    }),
    { seed: 19, numRuns: 500 },
  );
});

test("a template's questions are answered, by the agent's own section first, and its boxes are left", () => {
  const template = [
    '## Type of change\n\n- [ ] Bug fix',
    '## Description\n\nPlease describe it.\n<!-- bot:keep\n# no heading -->',
    '## Risks\n\nAny?',
    '## How has this been tested?\n\n- [ ] By hand',
    '## Screenshots\n\nFixes #123',
  ].join('\n\n');
  expect(filled(template, { ...ANSWERS, summary: 'Added it.\n### risks\nNone.\n- [x] Bug fix' }).split('\n\n')).toEqual(
    [
      '## Type of change',
      '- [ ] Bug fix',
      '## Description',
      'Added it.',
      '<!-- bot:keep\n# no heading -->',
      '## Risks',
      'None.\n- Bug fix',
      '## How has this been tested?',
      'See below.',
      '- [ ] By hand',
      '## Screenshots',
      'F\u2060ixes #123',
      '## Task',
      'Add it',
      'Closes #1',
    ],
  );
  expect(filled('', ANSWERS)).toBe('Added it.\n\n## Task\n\nAdd it\n\nCloses #1');
});

test('a description that a person has edited is kept, and the evidence below it is still refreshed', () => {
  const [old, fresh] = [joinedBody('Old\n- [ ] Read', 'Then'), joinedBody('New\n- [ ] Read', 'Now')];
  expect(refreshedBody(old.replaceAll('\n', '\r\n'), fresh)).toBe(fresh);
  const kept = refreshedBody(old.replace('[ ]', '[x]'), fresh);
  expect(kept).toMatch(/^Old\n- \[x\] Read\n\n<!--.*-->\n\nNow$/);
  expect(refreshedBody(kept, fresh)).toBe(kept);
});
