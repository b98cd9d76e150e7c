#!/usr/bin/env bash
# The resident service:  sbatch slurm-serve.sh
#SBATCH --job-name=strake-serve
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
socket=${SOCKET:-/tmp/strake-$SLURM_JOB_ID.sock}
echo "From elsewhere: ssh -N -L \$PWD/strake.sock:$socket $(hostname)"
exec "${launch[@]}" strake serve --socket "$socket" "$@"
