#!/usr/bin/env bash
# A git for Windows, cross-compiled from Debian's source package, to run under Wine. It has no HTTP and no scripts.
set -euo pipefail
cd "$(dirname "$0")/../.."

prefix="$PWD/node_modules/.cache/windows-git"
recipe=$(sha256sum <.ci/install/windows-git.sh)
[ "$(cat "$prefix/recipe" 2>/dev/null)" = "$recipe" ] && exit 0

.ci/apt-install gcc-mingw-w64-x86-64-win32 libz-mingw-w64-dev make xz-utils
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# The machine's own mirrors, asked for source packages through a private copy of apt's lists.
mkdir -p sources lists/partial
for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
  [ -f "$file" ] || continue
  sed -E 's/^Types:.*/Types: deb-src/; /^deb-src /d; s/^deb /deb-src /' "$file" >"sources/$(basename "$file")"
done
apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$work/sources"
  -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
# A third party's mirror may have no sources. If Debian's has none, the next line fails.
"${apt[@]}" update || true
"${apt[@]}" source --download-only git
mkdir git headers
tar -xf git_*.orig.tar.xz -C git --strip-components 1

# Windows ignores the case of a header's name.
for header in NTSecAPI.h Psapi.h tlHelp32.h; do echo "#include <${header,,}>" >"headers/$header"; done
cross=x86_64-w64-mingw32
make -C git -s -j "$(nproc)" git.exe uname_S=MINGW uname_R=3.0 MSYSTEM=MINGW64 \
  CC=$cross-gcc AR=$cross-ar RC="$cross-windres -O coff" CFLAGS="-O0 -w -I$work/headers" LDFLAGS='-static -s' \
  NO_OPENSSL=1 NO_CURL=1 NO_EXPAT=1 NO_GETTEXT=1 NO_ICONV=1 NEEDS_LIBICONV= USE_LIBPCRE= USE_NED_ALLOCATOR=

rm -rf "$prefix"
mkdir -p "$prefix"/mingw64/{bin,libexec/git-core}
cp git/git.exe "$prefix/mingw64/bin"
for name in git git-upload-pack git-receive-pack; do
  ln "$prefix/mingw64/bin/git.exe" "$prefix/mingw64/libexec/git-core/$name.exe"
done
echo "$recipe" >"$prefix/recipe"
