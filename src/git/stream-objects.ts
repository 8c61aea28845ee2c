import { execa } from 'execa';
import { gitEnvironment } from './git.ts';

/** A part of the object that is asked for at `index`. Each object has at least one, and a missing one has none. */
export interface Piece {
  index: number;
  id: string;
  size: number;
  bytes: Buffer;
  last: boolean;
}

/** Without these, git maps whole packs and holds a file of up to 512 MB in memory. */
const FRUGAL = ['core.bigFileThreshold=1m', 'core.packedGitWindowSize=4m', 'core.packedGitLimit=16m'];

/** Reads objects of any size with one git process, a piece at a time. simple-git would hold all of its output. */
export async function* streamObjects(root: string, names: string[]): AsyncGenerator<Piece> {
  const args = [...FRUGAL.flatMap((setting) => ['-c', setting]), 'cat-file', '--batch'];
  const input = names.map((name) => `${name}\n`).join('');
  const child = execa('git', args, {
    cwd: root,
    env: gitEnvironment(),
    extendEnv: false,
    input,
    buffer: { stdout: false },
    reject: false,
  });
  let [index, id, size, left, header] = [-1, '', 0, 0, ''];
  for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
    for (let at = 0; at < chunk.length;) {
      if (left > 0) {
        const taken = Math.min(left, chunk.length - at);
        const last = taken === left;
        // A line end follows each object.
        yield { index, id, size, bytes: chunk.subarray(at, at + taken - (last ? 1 : 0)), last };
        [at, left] = [at + taken, left - taken];
        continue;
      }
      const end = chunk.indexOf('\n', at);
      header += chunk.toString('latin1', at, end === -1 ? chunk.length : end);
      if (end === -1) break;
      const found = /^([0-9a-f]+) \w+ (\d+)$/.exec(header);
      [index, at, header] = [index + 1, end + 1, ''];
      if (found) [id, size, left] = [found[1] ?? '', Number(found[2]), Number(found[2]) + 1];
    }
  }
  const { failed, stderr } = await child;
  if (failed || left > 0 || index !== names.length - 1) throw new Error(`git cat-file failed: ${stderr}`);
}
