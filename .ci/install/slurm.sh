#!/usr/bin/env bash
# Debian's Slurm and munge. The tests start a cluster of their own, so no daemon may start, now or at the next boot.
set -euo pipefail

missing=()
for package in munge slurmctld slurmd slurm-client; do
  dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
done
[ "${#missing[@]}" -eq 0 ] && exit 0

as_root=()
[ "$(id -u)" -eq 0 ] || as_root=(sudo)

# A package asks this script before it starts a service, and 101 means no. One that is already there is left alone.
policy=/usr/sbin/policy-rc.d
if [ ! -e "$policy" ]; then
  trap '"${as_root[@]}" rm -f "$policy"' EXIT
  printf '#!/bin/sh\nexit 101\n' | "${as_root[@]}" tee "$policy" >/dev/null
  "${as_root[@]}" chmod 755 "$policy"
fi
"$(dirname "$0")/../apt-install" "${missing[@]}"

for service in "${missing[@]}"; do
  "${as_root[@]}" rm -f "/etc/systemd/system/multi-user.target.wants/$service.service"
  if [ -e "/etc/init.d/$service" ]; then "${as_root[@]}" update-rc.d "$service" disable; fi
done
