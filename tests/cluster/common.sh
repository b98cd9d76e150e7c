# shellcheck shell=bash
# What the tests that stage a cluster share. Each takes the folder of the programs and the
# build's mpiexec, and needs root.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export PATH=$1:$PATH:/usr/sbin:/sbin jobs=$root/launch/jobs
mpiexec=$2

require() {
  local tool
  for tool; do
    command -v "$tool" >/dev/null && ((EUID == 0)) && continue
    echo "skipped: this needs root, and $*"
    exit 77
  done
  scratch=$(mktemp -d)
  cd "$scratch"
  # The system's mpirun may belong to another MPI than the build's.
  mkdir bin
  printf '#!/usr/bin/env bash\nexec %q "$@"\n' "$mpiexec" >bin/mpirun
  chmod +x bin/mpirun
  PATH=$scratch/bin:$PATH
}

has_open_mpi() { [[ $(strake doctor --device cpu) == *"Open MPI"* ]]; }

# Runs a command until it succeeds, for so many seconds.
within() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < deadline)) || { echo "not within $1 s: ${*:2}" && return 1; }
    sleep 0.2
  done
}
