#!/usr/bin/env bash
# Unpacks the Debian package somewhere else, and builds and runs programs against it.
# shellcheck source=tests/install/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

if command -v dpkg-shlibdeps >/dev/null; then
  cpack --config "$build/CPackConfig.cmake" -B . -D CPACK_DEBIAN_COMPRESSION_TYPE=gzip
  dpkg-deb -f strake_*.deb Depends | grep mpi
  launcher=$(dpkg-query -S "$(readlink -f "${mpiexec[0]}")" | cut -d: -f1) || launcher=
  # A launcher from outside Debian has no package to depend on.
  [[ -z $launcher ]] || dpkg-deb -f strake_*.deb Depends | grep -w "$launcher"
  dpkg-deb -x strake_*.deb unpacked
else
  cmake --install "$build" --prefix unpacked/usr
fi
mv unpacked/usr "moved tree"
prefix="$scratch/moved tree"
library=$(find "$prefix" -name libstrake.so.1)

ldd "$prefix/bin/strake" | grep -F "$prefix"
expect 'status +converged' "$prefix/bin/strake" solve poisson7:8
nm -DC --defined-only "$library" >symbols
grep -q ' strake_solve$' symbols
if grep -vE ' strake_[a-z_]+$|strake::' symbols || grep -E ' strake::detail::|::State::' symbols; then
  exit 1
fi

# The targets must bring their own MPI, since a search may find another.
cmake -S "$prefix/share/doc/strake/docs/examples" -B examples -DCMAKE_PREFIX_PATH="$prefix" \
  -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON
cmake --build examples
run_examples examples
[[ ! -e $(dirname "$library")/libstrake_fortran.a || -e examples/example-poisson-fortran ]]

mv "$prefix" tree
library=$(find "$scratch/tree" -name libstrake.so.1)
read -ra flags < <(PKG_CONFIG_PATH=$(dirname "$library")/pkgconfig pkg-config --cflags --libs strake)
cc -std=c99 -pedantic -Werror "$root/docs/examples/poisson.c" "${flags[@]}" \
  -Wl,-rpath,"$(dirname "$library")" -o poisson
expect 'x\[0\] = 50' ./poisson
try_petsc_plugin "$(dirname "$library")/libstrake_petsc.so"

# shellcheck source=launch/install/completion.bash
source tree/share/bash-completion/completions/strake
completes() {
  COMP_WORDS=(strake "${@:2}") COMP_CWORD=$(($# - 1))
  _strake tree/bin/strake
  [[ ${COMPREPLY[*]} == "$1" ]]
}
completes solve sol
completes --no-direct solve --no-d
completes "ilu ilut" solve a.mtx --precond il
