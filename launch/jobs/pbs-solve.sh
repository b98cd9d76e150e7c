#!/usr/bin/env bash
# One solve:  qsub -v MATRIX=a.mtx,RHS=b.mtx,OUTPUT=x.mtx pbs-solve.sh
#PBS -N strake
#PBS -l select=1:ncpus=16:mpiprocs=4:ngpus=4
#PBS -l walltime=01:00:00
#PBS -j oe
#PBS -V
set -euo pipefail
cd "$PBS_O_WORKDIR"

# Each rank takes the GPU with its number on the node, and its share of the job's cores.
read -ra launch <<<"${LAUNCHER:-mpirun --bind-to none}"
launch+=(-n "$(wc -l <"$PBS_NODEFILE")")
files=("${MATRIX:?}" --rhs "${RHS:-ones}" -o "${OUTPUT:-x.mtx}")

# Open MPI 5's launcher can exit with 0 after it has lost a host, so only the report shows success.
report=$(mktemp)
trap 'cat "$report"; rm "$report"' EXIT
trap : TERM # The launcher gets it too, and the ranks need time to stop.
"${launch[@]}" strake solve "${files[@]}" >"$report"
if ! grep -qE '^status +converged|"status": "converged"' "$report"; then
  echo "The launcher succeeded, but no report on standard output says converged." >&2
  exit 3
fi
