#!/usr/bin/env bash
# Debian's Git LFS, for repositories that keep files in it.
exec "$(dirname "$0")/../apt-install" git-lfs
