#!/usr/bin/env bash
# cron, systemd's and XML's checkers for the scheduler entries, and the shells that completion is written for.
exec "$(dirname "$0")/../apt-install" cron systemd libxml2-utils zsh fish
