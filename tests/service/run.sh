#!/usr/bin/env bash
# Runs this folder's tests. It takes the build folder, and then mpiexec with its flag for the ranks.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=$1/test-venv
if ! python3 -m venv "$venv" || ! "$venv/bin/pip" install -q --retries 1 scipy pytest; then
  echo "skipped: there is no virtual environment with SciPy and pytest"
  exit 77
fi
export PATH=$1/bin:$PATH STRAKE_MPIEXEC=${*:2} PYTHONPATH=$here/../../launch/python
exec "$venv/bin/python" -B -m pytest -q -p no:cacheprovider "$here"
