#!/usr/bin/env bash
# conda-forge's build of Gitea, the real server that the forge's contract is held to.
set -euo pipefail
cd "$(dirname "$0")/../.."

version=1.25.5
prefix="$PWD/node_modules/.cache/gitea"
"$prefix/bin/gitea" --version 2>/dev/null | grep -qF "version $version" && exit 0

if ! command -v micromamba >/dev/null; then
  echo 'Gitea is installed with micromamba, which is not on PATH. Install micromamba and run this again.' >&2
  exit 1
fi
rm -rf "$prefix"
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "gitea=$version"
