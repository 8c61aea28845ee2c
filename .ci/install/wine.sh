#!/usr/bin/env bash
# Wine, and conda-forge's Windows build of Node to run under it.
set -euo pipefail
cd "$(dirname "$0")/../.."

# Without the preloader, a new process's heap now and then lies where Windows needs a fixed page, and it fails to start.
.ci/apt-install wine wine64 wine64-preloader
prefix="$PWD/node_modules/.cache/windows-node"
[ -f "$prefix/node.exe" ] && exit 0

if ! command -v micromamba >/dev/null; then
  echo "Windows' Node is installed with micromamba, which is not on PATH. Install micromamba and run this again." >&2
  exit 1
fi
rm -rf "$prefix"
micromamba create --yes --quiet --platform win-64 --prefix "$prefix" --override-channels --channel conda-forge nodejs=20
