#!/usr/bin/env bash
# CrewAI and its AG-UI adapter, pinned, from PyPI, in conda-forge's Python.
set -euo pipefail
cd "$(dirname "$0")/../.."

wanted=test/real/agents/crewai/requirements.txt
prefix="$PWD/node_modules/.cache/crewai"
cmp --silent "$wanted" "$prefix/requirements.txt" && exit 0

rm -rf "$prefix"
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge python=3.13 uv
"$prefix/bin/uv" pip install --quiet --native-tls --python "$prefix/bin/python" --no-deps --only-binary :all: --requirement "$wanted"
cp "$wanted" "$prefix/requirements.txt"
