#!/usr/bin/env bash
# Runs a folder of Python tests against the build. It takes that folder's name, the build folder, and
# then mpiexec with its flag for the ranks. STRAKE_TEST_PACKAGES names further packages to install.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=$2/test-venv
read -ra packages <<<"scipy pytest ${STRAKE_TEST_PACKAGES:-}"
if ! python3 -m venv "$venv" || ! "$venv/bin/pip" install -q --retries 1 "${packages[@]}"; then
  echo "skipped: there is no virtual environment with ${packages[*]}"
  exit 77
fi
export PATH=$2/bin:$PATH STRAKE_MPIEXEC=${*:3} PYTHONPATH=$here/../launch/python
export STRAKE_LIBRARY=$2/lib/libstrake.so
exec "$venv/bin/python" -B -m pytest -q -p no:cacheprovider "$here/$1"
