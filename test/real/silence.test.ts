import { expect, test } from 'vitest';
import { project } from '../support/project.ts';

test.skipIf(process.platform === 'win32')(
  'quiet work keeps an agent alive, and timers and polling do not',
  async () => {
    const p = project({
      roadmap: ['long', 'steps', 'download', 'polls'].map((id, index) => `- [ ] T${index + 1}: ${id}\n`).join(''),
      config: { limits: { idle_timeout: '6s' }, caps: { implementers: 4 } },
      agents: {
        implementer: async (a) => {
          const end = Date.now() + 13_000;
          const run = (...args: string[]) =>
            new Promise((resolve) => a.spawn(args[0], args.slice(1)).on('exit', resolve));
          const download = `setInterval(() => Date.now() > ${end} ? process.exit() : fs.writeFileSync(process.argv[1], Buffer.alloc(2 ** 18)), 250)`;
          if (a.task === 'T1') await run('node', '-e', `while (Date.now() < ${end});`);
          if (a.task === 'T2') while (Date.now() < end) await run('node', '-e', '0');
          if (a.task === 'T3') await run('node', '-e', download, `${a.home}/download`);
          if (a.task === 'T4')
            await Promise.all([a.gate(), run('sh', '-c', 'until test -e never; do sleep 0.5; done')]);
          a.write(`${a.task}.txt`);
        },
      },
    });
    await p.step();
    await p.run('pause');
    await p.run('tick');
    expect(p.ledger().changes.map(({ jobs }) => jobs[0].result.outcome)).toMatchObject([
      { kind: 'done' },
      { kind: 'done' },
      { kind: 'done' },
      { kind: 'unavailable', unavailable: { cause: 'crash', detail: expect.stringContaining('silent for 6s') } },
    ]);
  },
);
