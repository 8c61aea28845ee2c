#!/usr/bin/env bash
# unshare and ip, which confine the real components to namespaces of their own.
exec "$(dirname "$0")/../apt-install" util-linux iproute2
