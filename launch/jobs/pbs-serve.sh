#!/usr/bin/env bash
# The resident service:  qsub pbs-serve.sh
#PBS -N strake-serve
#PBS -l select=1:ncpus=16:mpiprocs=4:ngpus=4
#PBS -l walltime=01:00:00
#PBS -j oe
#PBS -V
set -euo pipefail
cd "$PBS_O_WORKDIR"

# Each rank gets cores of its own, and takes the GPU with its number on the node.
launch=(mpirun -n "$(wc -l <"$PBS_NODEFILE")" --map-by "slot:PE=${CORES_PER_RANK:-4}" --bind-to core)
socket=${SOCKET:-/tmp/strake-$PBS_JOBID.sock}
echo "From elsewhere: ssh -N -L \$PWD/strake.sock:$socket $(hostname)"
exec "${launch[@]}" strake serve --socket "$socket"
