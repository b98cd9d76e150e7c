#!/usr/bin/env bash
# Measures weak and strong scaling on 1, 2, 4... of its ranks:  sbatch --nodes=16 slurm-scaling.sh
#SBATCH --job-name=strake-scaling
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=4
#SBATCH --time=00:30:00
set -euo pipefail
weak=${WEAK_SIDE:-256} strong=${STRONG_SIDE:-400} # The cube on each rank, and on all together.
table=strake-$SLURM_JOB_ID.csv
# The launcher may also be "srun --mpi=pmix". Each rank takes the GPU with its number on the node,
# and its share of the job's cores. NCCL needs each rank to see all the node's GPUs.
export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK
read -ra launch <<<"${LAUNCHER:-mpirun --bind-to none}"

echo curve,ranks,rows,halo,iterations,setup_seconds,solve_seconds >"$table"
for ((ranks = 1; ranks <= SLURM_NTASKS; ranks *= 2)); do
  grown=$(awk "BEGIN { printf \"%.0f\", $weak * $ranks ^ (1 / 3) }")
  for run in "weak:$grown" "strong:$strong"; do
    "${launch[@]}" -n "$ranks" strake solve "poisson7:${run#*:}" --repeat 2 --json "$@" </dev/null |
      jq -r --arg curve "${run%:*}" \
        '[$curve, .ranks, .rows, .halo, .iterations, .seconds.setup, .seconds.solve] | @csv' >>"$table"
  done
done
cat "$table"
