#!/usr/bin/env bash
# A solve that outlasts its allocations:  qsub -v MATRIX=a.mtx,RHS=b.mtx,OUTPUT=x.mtx pbs-requeue.sh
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
export CHECKPOINT=${CHECKPOINT:-strake-$PBS_JOBID.checkpoint} RESTARTS=$((${RESTARTS:--1} + 1))
report=strake-$PBS_JOBID.json

# PBS gives no early warning, so the solve stops itself. Leave time to read and to set up.
status=0
"${launch[@]}" strake solve "${files[@]}" --checkpoint "$CHECKPOINT" \
  --time-limit "${TIME_LIMIT:-3000}" --json >"$report" || status=$?

# Open MPI 5's launcher can exit with 0 after it has lost a host, so only the report shows success.
((status != 0)) || grep -q '"status": "converged"' "$report" || status=3
if grep -q '"status": "time_limit"' "$report" && ((RESTARTS < ${MOST_RESTARTS:-20})); then
  qsub "$0"
elif ((status == 0)); then
  rm -f "$CHECKPOINT"
fi
exit "$status"
