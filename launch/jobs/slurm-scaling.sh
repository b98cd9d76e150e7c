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

echo curve,ranks,rows,halo,iterations,setup_seconds,solve_seconds >"$table"
for ((ranks = 1; ranks <= SLURM_NTASKS; ranks *= 2)); do
  grown=$(awk "BEGIN { printf \"%.0f\", $weak * $ranks ^ (1 / 3) }")
  for run in "weak:$grown" "strong:$strong"; do
    mpirun -n "$ranks" --map-by "slot:PE=$SLURM_CPUS_PER_TASK" --bind-to core \
      strake solve "poisson7:${run#*:}" --repeat 2 --json "$@" </dev/null |
      jq -r --arg curve "${run%:*}" \
        '[$curve, .ranks, .rows, .halo, .iterations, .seconds.setup, .seconds.solve] | @csv' >>"$table"
  done
done
cat "$table"
