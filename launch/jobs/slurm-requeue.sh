#!/usr/bin/env bash
# A solve that outlasts its allocations:  sbatch slurm-requeue.sh a.mtx --rhs b.mtx -o x.mtx
#SBATCH --job-name=strake
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# The launcher may also be "srun --mpi=pmix". Each rank takes the GPU with its number on the node,
# and its share of the job's cores. NCCL needs each rank to see all the node's GPUs.
export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK
read -ra launch <<<"${LAUNCHER:-mpirun --bind-to none}"
launch+=(-n "$SLURM_NTASKS")
checkpoint=${CHECKPOINT:-strake-$SLURM_JOB_ID.checkpoint}
report=strake-$SLURM_JOB_ID.json

"${launch[@]}" strake solve "$@" --checkpoint "$checkpoint" --json >"$report" &
job=$!
# The launcher passes it on, and the ranks save and stop. TERM comes of scancel, or of a pre-emption, after
# which Slurm requeues the job itself.
trap 'kill -USR1 "$job"' USR1
trap 'MOST_RESTARTS=0 && kill -USR1 "$job"' TERM
status=0
wait "$job" || status=$?
while ((status > 128)) && kill -0 "$job" 2>/dev/null; do # A signal ends the wait too.
  status=0
  wait "$job" || status=$?
done

# Open MPI 5's launcher can exit with 0 after it has lost a host, so only the report shows success.
((status != 0)) || grep -q '"status": "converged"' "$report" || status=3
if grep -qE '"status": "(interrupted|time_limit)"' "$report" &&
  ((${SLURM_RESTART_COUNT:-0} < ${MOST_RESTARTS:-20})); then
  scontrol requeue "$SLURM_JOB_ID"
elif ((status == 0)); then
  rm -f "$checkpoint"
fi
exit "$status"
