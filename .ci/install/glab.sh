#!/usr/bin/env bash
# conda-forge's build of glab, GitLab's own command, which the fake GitLab is held to.
set -euo pipefail
cd "$(dirname "$0")/../.."

version=1.91.0
prefix="$PWD/node_modules/.cache/glab"
# It is not run here, since even --version would ask gitlab.com for updates.
compgen -G "$prefix/conda-meta/glab-$version-*.json" >/dev/null && exit 0

if ! command -v micromamba >/dev/null; then
  echo 'glab is installed with micromamba, which is not on PATH. Install micromamba and run this again.' >&2
  exit 1
fi
rm -rf "$prefix"
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "glab=$version"
