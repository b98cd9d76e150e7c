# shellcheck shell=bash
# What the tests of installed trees share. Each takes the build folder, and then mpiexec with its
# flag for the number of ranks.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$1
mpiexec=("${@:2}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
# As in the main build, so that the compiler's cache serves.
setting() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }
CMAKE_GENERATOR=$(setting CMAKE_GENERATOR) CXX=$(setting CMAKE_CXX_COMPILER)
export CMAKE_GENERATOR CXX
# The MPI must be the launcher's, which need not be the system's default.
settings=("-DSTRAKE_ONE_ARCHITECTURE=$(setting STRAKE_ONE_ARCHITECTURE)"
  "-DMPI_CXX_COMPILER=$(setting MPI_CXX_COMPILER)")
export CMAKE_ARGS=${settings[*]} # pip's build reads this.

command -v git >/dev/null || exit 77

# Runs a command on two ranks, and looks for a pattern in its output.
expect() {
  local output
  output=$("${mpiexec[@]}" 2 "${@:2}")
  echo "$output"
  grep -qE "$1" <<<"$output"
}

# Commits the working tree to a new repository, repository/.
make_repository() {
  mkdir repository
  cp -r "$root"/{CMakeLists.txt,LICENSE,README.md,.gitignore,kernels,core,dist,launch,tests,docs} repository
  git -C repository init -q -b main
  git -C repository add .
  git -C repository -c user.name=test -c user.email=test@example.invalid commit -q -m test
}

# Runs those that were built in a folder, but for the one that needs a GPU.
run_examples() {
  local language
  for language in cpp c fortran; do
    [[ $language != fortran || -e $1/example-poisson-fortran ]] || continue
    expect '^converged, x\[0\] = 50$' "$1/example-poisson-$language"
  done
  expect '^converged, u over the exact one = 1$' "$1/example-heat"
  expect '^converged in [0-9]{1,2} iterations, stretch over the exact one = 1$' "$1/example-elasticity"
}

# Runs a part of the plug-in's tests with an installed copy, if the main build has the plug-in.
try_petsc_plugin() {
  [[ -e $build/bin/strake-petsc-tests ]] || return 0
  expect PASSED "$build/bin/strake-petsc-tests" --gtest_filter='*Transposed' -dll_append "$1"
}
