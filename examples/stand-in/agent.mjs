// A scripted stand-in for a model, which knows only the split-bill roadmap. It is also a small example of a `command`
// harness: the prompt comes on standard input, the role and the task in the environment, and the last line answers.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';

const prompt = await text(process.stdin);
const { ORCHESTRATOR_ROLE: role, ORCHESTRATOR_TASK: task } = process.env;

const read = (path) => readFileSync(path, 'utf8');
const replace = (path, old, next) => writeFileSync(path, read(path).replace(old, next));
const done = (summary) => `${summary}\nRESULT: done`;

function writeTest(name, module, title, assertion) {
  const lines = [
    "import assert from 'node:assert/strict';",
    "import { test } from 'node:test';",
    `import { ${module} } from '../src/${module}.mjs';`,
    '',
    `await test('${title}', () => {\n  ${assertion}\n});\n`,
  ];
  writeFileSync(`test/${name}.test.mjs`, lines.join('\n'));
}

const implementers = {
  T2() {
    const share = '(_, seat) => Math.floor(cents / people) + (seat < cents % people ? 1 : 0)';
    replace('src/split.mjs', '() => Math.floor(cents / people)', share);
    // True with or without the change, on purpose: the audit has something to find.
    writeTest('remainder', 'split', 'no cent is lost', 'assert.equal(split(10000, 3).length, 3);');
    return done('The first seats each take one of the cents that are left over.');
  },
  T3() {
    // Too narrow on purpose: the reviewer has something to find.
    replace(
      'src/split.mjs',
      '  return',
      "  if (people === 0) throw new RangeError('a party needs whole people');\n  return",
    );
    writeTest('party', 'split', 'nobody is no party', 'assert.throws(() => split(100, 0), /whole people/);');
    return done('A party of 0 is refused.');
  },
  T4() {
    if (!prompt.includes('Round halves up')) return 'RESULT: blocked Should a tip of half a cent round up or down?';
    writeFileSync(
      'src/tip.mjs',
      'export function tip(cents, percent) {\n  return Math.round((cents * percent) / 100);\n}\n',
    );
    replace('src/cli.mjs', '\n\n', "\nimport { tip } from './tip.mjs';\n\n");
    replace('src/cli.mjs', 'people] =', 'people, percent = 0] =');
    replace(
      'src/cli.mjs',
      /const shares.*/,
      'const bill = Math.round(amount * 100);\nconst shares = split(bill + tip(bill, percent), people);',
    );
    writeTest('tip', 'tip', 'half a cent rounds up', 'assert.equal(tip(1010, 15), 152);');
    return done('A third argument adds a tip. Halves round up, as the owner decided.');
  },
  T5() {
    writeFileSync('README.md', '# split-bill\n\n    node src/cli.mjs AMOUNT PEOPLE [TIP_PERCENT]\n');
    return done('The README shows the arguments.');
  },
  'fix-1'() {
    writeFileSync('src/percent.mjs', 'export function percent(text) {\n  return Number.parseFloat(text);\n}\n');
    replace('src/cli.mjs', '\n\n', "\nimport { percent } from './percent.mjs';\n\n");
    replace('src/cli.mjs', 'people, percent = 0] =', 'people] =');
    replace('src/cli.mjs', 'tip(bill, percent)', "tip(bill, percent(process.argv[4] ?? '0'))");
    writeTest('percent', 'percent', 'a tip may have its sign', "assert.equal(percent('15%'), 15);");
    return done('A tip may be written with its percent sign.');
  },
};

const fixers = {
  T2() {
    writeTest('remainder', 'split', 'no cent is lost', 'assert.deepEqual(split(10000, 3), [3334, 3333, 3333]);');
    return done('The test only counted the shares. It checks their amounts, which the old code gets wrong.');
  },
  T3() {
    replace('src/split.mjs', 'people === 0', '!Number.isInteger(people) || people < 1');
    const assertion = 'for (const people of [0, -1, 2.5]) assert.throws(() => split(100, people), /whole people/);';
    writeTest('party', 'split', 'a party is whole people', assertion);
    return done('Every count that is not a whole number above 0 is refused.');
  },
};

const roles = {
  implementer: () => implementers[task](),
  reviewer() {
    const narrow = task === 'T3' && read('src/split.mjs').includes('people === 0');
    return narrow ? 'VERDICT: BLOCK only 0 is refused; -1 and 2.5 people still get shares' : 'VERDICT: SIGN-OFF';
  },
  tester() {
    const { stdout } = spawnSync(process.execPath, ['src/cli.mjs', '100', '2', '15%'], { encoding: 'utf8' });
    if (stdout.trim() === '57.50 57.50') return 'VERDICT: SIGN-OFF';
    const check = `process.exit(String(require('child_process').execSync('node src/cli.mjs 100 2 15%')).includes('57.50') ? 0 : 1)`;
    return [
      `FINDING: A tip of 15% prints ${stdout.trim()}`,
      `REPRODUCE: \`node -e "${check}"\``,
      'VERDICT: BLOCK a tip that is written as on the bill gives no shares',
    ].join('\n');
  },
  diagnoser: () => 'The guard in src/split.mjs compares with 0. It must ask for a whole number above 0.',
  fixer: () => fixers[task](),
  rebaser() {
    const conflict = /^<{7}[^]*^>{7}.*\n/m;
    const lines = conflict.exec(read('src/split.mjs'))[0].split('\n');
    const kept = ['RangeError', 'seat'].map((word) => lines.find((line) => line.includes(word)));
    replace('src/split.mjs', conflict, `${kept.join('\n')}\n`);
    return done('Kept both the guard and the sharing of cents.');
  },
};

console.log(roles[role]());
