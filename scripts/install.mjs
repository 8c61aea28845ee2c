// Installs the locked dependencies unless they are already in place, so that a fresh clone needs one command.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const packagesIn = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).packages : {});
const installed = packagesIn('node_modules/.package-lock.json');
const complete = Object.entries(packagesIn('package-lock.json')).every(
  ([path, { version, optional }]) => path === '' || optional || installed[path]?.version === version,
);

// Standard output stays clean for `npm run tick -- --json`. The first two flags undo those of a calling `npm pack` or `install`.
if (!complete)
  execSync('npm ci --global=false --dry-run=false --include=dev --ignore-scripts --no-audit --no-fund', {
    stdio: ['ignore', 2, 2],
  });
