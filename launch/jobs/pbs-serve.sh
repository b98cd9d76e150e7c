#!/usr/bin/env bash
# The resident service:  qsub pbs-serve.sh
#PBS -N strake-serve
#PBS -l select=1:ncpus=16:mpiprocs=4:ngpus=4
#PBS -l walltime=01:00:00
#PBS -j oe
#PBS -V
set -euo pipefail
cd "$PBS_O_WORKDIR"

# Each rank takes the GPU with its number on the node, and its share of the job's cores.
read -ra launch <<<"${LAUNCHER:-mpirun --bind-to none}"
launch+=(-n "$(wc -l <"$PBS_NODEFILE")")
socket=${SOCKET:-/tmp/strake-$PBS_JOBID.sock}
echo "From elsewhere: ssh -N -L \$PWD/strake.sock:$socket $(hostname)"
exec "${launch[@]}" strake serve --socket "$socket"
