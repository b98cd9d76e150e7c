#!/usr/bin/env bash
# The resident service:  sbatch slurm-serve.sh
#SBATCH --job-name=strake-serve
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00
set -euo pipefail

# Each rank gets cores of its own, and takes the GPU with its number on the node.
launch=(mpirun -n "$SLURM_NTASKS" --map-by "slot:PE=$SLURM_CPUS_PER_TASK" --bind-to core)
socket=${SOCKET:-/tmp/strake-$SLURM_JOB_ID.sock}
echo "From elsewhere: ssh -N -L \$PWD/strake.sock:$socket $(hostname)"
exec "${launch[@]}" strake serve --socket "$socket" "$@"
