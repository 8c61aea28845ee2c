#!/usr/bin/env bash
# commitlint, husky, lefthook and Prettier, which judge the commits that the orchestrator makes, and ssh-keygen to sign them.
set -euo pipefail
cd "$(dirname "$0")/../.."

.ci/apt-install openssh-client
prefix=node_modules/.cache/commit-tools
cmp -s test/real/conventions/tools/package-lock.json "$prefix/package-lock.json" && [ -d "$prefix/node_modules/.bin" ] && exit 0

mkdir -p "$prefix"
cp test/real/conventions/tools/{package.json,package-lock.json,.npmrc} "$prefix"
cd -P "$prefix"
npm ci --no-audit --no-fund
