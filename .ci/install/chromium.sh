#!/usr/bin/env bash
# Debian's Chromium, which drives the dashboard.
exec "$(dirname "$0")/../apt-install" chromium
