#!/usr/bin/env bash
# One solve:  sbatch slurm-solve.sh a.mtx --rhs b.mtx -o x.mtx
#SBATCH --job-name=strake
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00
set -euo pipefail

# Each rank gets cores of its own, and takes the GPU with its number on the node.
launch=(mpirun -n "$SLURM_NTASKS" --map-by "slot:PE=$SLURM_CPUS_PER_TASK" --bind-to core)
exec "${launch[@]}" strake solve "$@"
