#!/usr/bin/env bash
# One solve:  qsub -v MATRIX=a.mtx,RHS=b.mtx,OUTPUT=x.mtx pbs-solve.sh
#PBS -N strake
#PBS -l select=1:ncpus=16:mpiprocs=4:ngpus=4
#PBS -l walltime=01:00:00
#PBS -j oe
#PBS -V
set -euo pipefail
cd "$PBS_O_WORKDIR"

# Each rank gets cores of its own, and takes the GPU with its number on the node.
launch=(mpirun -n "$(wc -l <"$PBS_NODEFILE")" --map-by "slot:PE=${CORES_PER_RANK:-4}" --bind-to core)
files=("${MATRIX:?}" --rhs "${RHS:-ones}" -o "${OUTPUT:-x.mtx}")
exec "${launch[@]}" strake solve "${files[@]}"
