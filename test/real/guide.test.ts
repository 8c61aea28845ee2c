import { chmodSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { split } from 'shlex';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { examples } from '../support/manual.ts';
import { project } from '../support/project.ts';
import { writeFiles } from '../support/temp.ts';

const GUIDE = 'docs/guide.md';

const STEPS = examples(GUIDE, 'console')
  .flatMap((block) => block.split(/^\$ orchestrator /m).slice(1))
  .map((step) => ({ command: step.slice(0, step.indexOf('\n')), shown: step.slice(step.indexOf('\n') + 1) }));

/** `init` finds the two agents by name and runs neither. The crontab keeps its table in the test's home. */
const PROGRAMS = {
  claude: 'exit 1',
  codex: 'exit 1',
  crontab: 'if [ "$1" = -l ]; then cat "$HOME/crontab"; else cat > "$HOME/crontab"; fi',
};

test.skipIf(process.platform !== 'linux')(
  "the guide's commands print what it shows, and merge its roadmap",
  async () => {
    const p = project({
      roadmap: examples(GUIDE, 'markdown')[0],
      files: {
        'package.json': JSON.stringify({ scripts: { test: 'node --test' } }),
        'src/shop.mjs': "export const name = 'shop';\n",
        'test/shop.test.mjs': "import '../src/shop.mjs';\n",
      },
      agents: {
        implementer: (agent) => {
          const { task, prompt } = agent;
          if (task === 'T2' && !prompt.includes('Per API key'))
            return 'RESULT: blocked Is the limit per address or per API key?';
          if (task === 'T3') agent.write('README.md', 'Each API key may place 100 orders a minute.\n');
          if (task === 'T1' || task === 'T2') {
            agent.write(`src/${task}.mjs`, `export const id = '${task}';\n`);
            const imports = `import assert from 'node:assert';\nimport { id } from '../src/${task}.mjs';\n`;
            agent.write(`test/${task}.test.mjs`, `${imports}assert.equal(id, '${task}');\n`);
          }
          return task === 'T1' ? 'GET /health answers 200.\nRESULT: done' : 'RESULT: done';
        },
      },
    });
    symlinkSync(join(dirname(process.execPath), 'npm'), join(p.home, 'bin', 'npm'));
    const config = join(p.root, '.orchestrator/config.yaml');
    rmSync(config);
    writeFiles(p.home, { crontab: '' });
    for (const [name, script] of Object.entries(PROGRAMS)) {
      writeFiles(p.home, { [`bin/${name}`]: `#!/bin/sh\n${script}\n` });
      chmodSync(join(p.home, 'bin', name), 0o755);
    }

    const codes: number[] = [];
    for (const { command, shown } of STEPS) {
      const { code, stdout, stderr } = await p.run(...split(command));
      expect
        .soft(
          steady(`${stderr}
${stdout}`),
          command,
        )
        .toMatch(patternOf(shown));
      codes.push(code);
      if (command === 'init') {
        const harnesses = { drafter: p.harness('drafter', 'anthropic'), second: p.harness('second', 'openai') };
        writeFiles(p.root, {
          '.orchestrator/config.yaml': stringify({ ...parse(readFileSync(config, 'utf8')), harnesses }),
        });
      }
    }

    // The first run ends with the agent's question.
    expect(codes.filter((code) => code !== 0)).toEqual([3]);
    expect(await p.states()).toEqual({ T1: 'done', T2: 'done', T3: 'done' });
    expect(readFileSync(join(p.home, 'crontab'), 'utf8')).toBe('');
  },
);

/** Without the dates, times, durations and commits that differ from run to run. */
function steady(text: string) {
  return text.replace(/\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|(?<= in )(\d+m )?[\d.]+m?s\b|\b[0-9a-f]{7}\b/g, '#');
}

/** A `…` stands for any text, and one on a line of its own for any number of lines. */
function patternOf(shown: string) {
  const literal = steady(shown.trimEnd()).replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return new RegExp(literal.replace(/^…$\n?/gm, '[^]*').replaceAll('…', '.*'));
}
