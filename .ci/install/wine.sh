#!/usr/bin/env bash
# Wine, and conda-forge's Windows build of Node to run under it.
set -euo pipefail
cd "$(dirname "$0")/../.."

.ci/apt-install wine wine64
prefix="$PWD/node_modules/.cache/windows-node"
[ -f "$prefix/node.exe" ] && exit 0

if ! command -v micromamba >/dev/null; then
  echo "Windows' Node is installed with micromamba, which is not on PATH. Install micromamba and run this again." >&2
  exit 1
fi
rm -rf "$prefix"
micromamba create --yes --quiet --platform win-64 --prefix "$prefix" --override-channels --channel conda-forge nodejs=20
