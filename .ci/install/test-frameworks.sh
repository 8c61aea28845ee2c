#!/usr/bin/env bash
# conda-forge's builds of pytest, Go and Rust, whose test runners the audit is tried on. vitest is this project's own.
set -euo pipefail
cd "$(dirname "$0")/../.."

packages=(python=3.13 pytest=9.1.1 go-nocgo=1.26.3 rust=1.96.0)
prefix="$PWD/node_modules/.cache/test-frameworks"
.ci/apt-install gcc libc6-dev # Rust's linker
[ "$(cat "$prefix/packages" 2>/dev/null)" = "${packages[*]}" ] && exit 0

if ! command -v micromamba >/dev/null; then
  echo 'The test frameworks are installed with micromamba, which is not on PATH. Install micromamba and run this again.' >&2
  exit 1
fi
rm -rf "$prefix"
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}"
echo "${packages[*]}" >"$prefix/packages"
