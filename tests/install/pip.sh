#!/usr/bin/env bash
# Installs the Python package from a wheel, a git URL and a checkout, and runs its tests.
# shellcheck source=tests/install/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

packages=(scipy mpi4py pytest)
if [[ $(setting MPI_CXX_LIB_NAMES) == *mpich* ]]; then
  # mpi4py's wheel cannot load Debian's MPICH, whose library has a name of its own.
  compiler=$(setting MPI_CXX_COMPILER)
  export MPICC=${compiler/mpicxx/mpicc}
  packages+=(--no-binary mpi4py --no-cache-dir)
fi
if ! python3 -m venv venv || ! venv/bin/pip install -q --retries 1 "${packages[@]}"; then
  echo "skipped: there is no virtual environment with SciPy, mpi4py and pytest"
  exit 77
fi
export PYTHONDONTWRITEBYTECODE=1
export PYTHONCOERCECLOCALE=0 # Or, with no locale set, Python sets one, and ccache misses.
make_repository
venv/bin/pip wheel -q --no-deps ./repository/launch/python
for source in ./repository/launch/python "git+file://$scratch/repository#subdirectory=launch/python" \
  strake-*.whl; do
  venv/bin/pip uninstall -q -y strake
  venv/bin/pip install -q "$source"
  venv/bin/python "$root/docs/examples/poisson.py" | grep -x 'converged, x\[0\] = 50'
  cmp "$root/LICENSE" venv/lib/python*/site-packages/strake-*.dist-info/licenses/LICENSE
  try_petsc_plugin "$(venv/bin/python -c 'import strake; print(strake.petsc_plugin())')"
done
rm -rf repository

pytest=(venv/bin/python -m pytest -q -p no:cacheprovider)
"${pytest[@]}" "$root/tests/python" --ignore "$root/tests/python/test_ranks.py"
for ranks in 2 3; do
  "${mpiexec[@]}" "$ranks" "${pytest[@]}" "$root/tests/python/test_ranks.py"
done
