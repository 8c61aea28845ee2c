// What an idle tick asks of Node and git, with none of the program: no config, ledger, lock, plan or standup.
const { execFile } = require('node:child_process');
const { createHash } = require('node:crypto');
const { readFile } = require('node:fs/promises');
const { promisify } = require('node:util');

const git = (...args) => promisify(execFile)('git', args);

async function main() {
  await Promise.all([git('rev-parse', '--show-toplevel'), git('config', '--get-regexp', '^remote')]);
  await git('for-each-ref', 'refs/remotes/origin/HEAD');
  await git('fetch', '--quiet', '--prune');
  await git('for-each-ref', 'refs/remotes/origin/main');
  const roadmap = await readFile('ROADMAP.md');
  console.log(createHash('sha256').update(roadmap).digest('hex'));
}

void main();
