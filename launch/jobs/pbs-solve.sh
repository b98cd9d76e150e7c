#!/usr/bin/env bash
# One solve:  qsub -v MATRIX=a.mtx,RHS=b.mtx,OUTPUT=x.mtx pbs-solve.sh
#PBS -N strake
#PBS -l select=1:ncpus=16:mpiprocs=4:ngpus=4
#PBS -l walltime=01:00:00
#PBS -j oe
#PBS -V
set -euo pipefail
cd "$PBS_O_WORKDIR"

# Each rank takes the GPU with its number on the node, and its share of the job's cores.
read -ra launch <<<"${LAUNCHER:-mpirun --bind-to none}"
launch+=(-n "$(wc -l <"$PBS_NODEFILE")")
files=("${MATRIX:?}" --rhs "${RHS:-ones}" -o "${OUTPUT:-x.mtx}")
exec "${launch[@]}" strake solve "${files[@]}"
