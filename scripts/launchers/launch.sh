#!/bin/sh
# What cron, systemd and launchd run, in the repository's top: launch.sh NODE SCRIPT ARGUMENT...
# It logs before anything that can fail, and needs nothing from PATH.
state=.orchestrator/state
log=$state/schedule.log

if [ "$(command -p wc -c <"$log")" -gt 1048576 ]; then command -p mv -f "$log" "$log.1"; fi
exec >>"$log" 2>&1
echo "== $(command -p date '+%Y-%m-%d %H:%M:%S') start"
[ -e "$state/.gitignore" ] || echo '*' >"$state/.gitignore"

node=$1
shift
if [ ! -x "$node" ]; then
  echo "node is no longer at $node, so the one on PATH is tried. To mend this: orchestrator schedule install"
  node=node
fi
"$node" "$@" </dev/null
code=$?
echo "== $(command -p date '+%Y-%m-%d %H:%M:%S') exit $code"
exit "$code"
