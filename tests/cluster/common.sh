# shellcheck shell=bash
# What the tests that stage a cluster share. Each takes the folder of the programs, and needs root.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export PATH=$1:$PATH:/usr/sbin:/sbin jobs=$root/launch/jobs

require() {
  local tool
  for tool; do
    command -v "$tool" >/dev/null && ((EUID == 0)) && continue
    echo "skipped: this needs root, and $*"
    exit 77
  done
  scratch=$(mktemp -d)
  cd "$scratch"
}

# Runs a command until it succeeds, for so many seconds.
within() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < deadline)) || { echo "not within $1 s: ${*:2}" && return 1; }
    sleep 0.2
  done
}
