#!/usr/bin/env bash
# bwrap, on which `sandbox: true` is built.
exec "$(dirname "$0")/../apt-install" bubblewrap
