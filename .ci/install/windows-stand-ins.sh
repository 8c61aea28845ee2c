#!/usr/bin/env bash
# The small programs that stand in, under Wine, for those that Windows and Git for Windows bring.
set -euo pipefail
cd "$(dirname "$0")/../.."

.ci/apt-install gcc-mingw-w64-x86-64-win32
prefix=node_modules/.cache/windows-stand-ins
mkdir -p "$prefix"
for source in test/real/windows/stand-ins/*.c; do
  program="$prefix/$(basename "$source" .c).exe"
  [ "$program" -nt "$source" ] || x86_64-w64-mingw32-gcc -municode -s -o "$program" "$source" -lntdll
done
