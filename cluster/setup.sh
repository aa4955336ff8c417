#!/usr/bin/env bash
# Installs the project on a node, from ~/project into ~/venv. Running it again updates the project.
set -euo pipefail

if ! python3 -c 'import ensurepip' 2>/dev/null; then
  cloud-init status --wait >/dev/null || true
  # A new machine's own upgrades hold apt's locks, and `update` has no option to wait for its one.
  tries=60
  until sudo apt-get -qq update; do
    ((--tries))
    sleep 5
  done
  sudo apt-get -o DPkg::Lock::Timeout=300 -qq install python3-venv
fi
[ -x ~/venv/bin/pip ] || python3 -m venv ~/venv

# pip builds in the source folder, and Ray takes any change in ~/project for a new version.
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r ~/project/. "$copy"
sh "$copy/cluster/cpu_torch.sh" ~/venv/bin/pip "$copy/constraints.txt"
~/venv/bin/pip install --quiet --constraint "$copy/constraints.txt" \
  "$copy[bags,cluster,dart,hdf5,xacro]"

cat > ~/.orchestrate-env <<'SETTINGS'
export PATH="$HOME/venv/bin:$PATH"
export RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0
export NUMBA_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
SETTINGS
grep -qs orchestrate-env ~/.bashrc || echo '. ~/.orchestrate-env' >> ~/.bashrc
