#!/usr/bin/env bash
# One solve:  sbatch slurm-solve.sh a.mtx --rhs b.mtx -o x.mtx
#SBATCH --job-name=strake
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00
set -euo pipefail

# The launcher may also be "srun --mpi=pmix". Each rank takes the GPU with its number on the node,
# and its share of the job's cores. NCCL needs each rank to see all the node's GPUs.
export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK
read -ra launch <<<"${LAUNCHER:-mpirun --bind-to none}"
launch+=(-n "$SLURM_NTASKS")

# Open MPI 5's launcher can exit with 0 after it has lost a host, so only the report shows success.
report=$(mktemp)
trap 'cat "$report"; rm "$report"' EXIT
trap : TERM # The launcher gets it too, and the ranks need time to stop.
"${launch[@]}" strake solve "$@" >"$report"
if ! grep -qE '^status +converged|"status": "converged"' "$report"; then
  echo "The launcher succeeded, but no report on standard output says converged." >&2
  exit 3
fi
