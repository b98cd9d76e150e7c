# shellcheck shell=bash
# What launch/quickstart and launch/test share. All of it talks on standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
preset=default # From CMakePresets.json.

# Installs those of the named Debian packages that are missing.
install_packages() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    echo "strake: there is no apt-get here; install or load the equivalents of: $*"
    return 3
  fi
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "strake: installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
} >&2

has_tools() {
  local tool
  for tool; do command -v "$tool" >/dev/null || return 1; done
}

# Asks CMake rather than the package manager, so that a cluster's modules count.
finds_everything() {
  local trial status=0
  has_tools cmake mpiexec || return 1
  trial=$(mktemp -d)
  cmake -S "$root" -B "$trial" -DSTRAKE_CUDA=OFF >/dev/null 2>&1 &&
    ! grep -qE '^(SCALAPACK|MATIO|MUMPS|SCOTCH)_.*-NOTFOUND|^HTTPLIB_FOUND:INTERNAL=$' "$trial/CMakeCache.txt" || status=1
  rm -rf "$trial"
  return "$status"
}

# Where the build has CUDA but no cuDSS, fetches NVIDIA's package into the build folder. Strake works
# without it, so a failure is only reported.
fetch_cudss() {
  local nvcc major
  grep -q '^CUDSS_INCLUDE_DIR:.*-NOTFOUND' "$build/CMakeCache.txt" || return 1
  nvcc=$(sed -n 's/^CUDAToolkit_NVCC_EXECUTABLE:[A-Z]*=//p' "$build/CMakeCache.txt")
  major=$("$nvcc" --version | sed -n 's/.*release \([0-9]*\).*/\1/p')
  python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip
  python3 -m pip install --quiet --no-deps --retries 1 --target "$build/cudss" \
    "nvidia-cudss-cu$major==0.7.1.6" && return
  echo "strake: cuDSS could not be fetched, so the method direct will run on the host"
  return 1
}

# Builds the named targets, or all.
install_and_build() {
  finds_everything || install_packages g++ cmake make ccache pkg-config libopenmpi-dev openmpi-bin \
    libcli11-dev libfmt-dev nlohmann-json3-dev zlib1g-dev libpng-dev libgtest-dev libopenblas-dev \
    libscalapack-openmpi-dev libmumps-dev libptscotch-dev libsuitesparse-dev libcpp-httplib-dev \
    libarchive-dev libmatio-dev gfortran
  cmake -S "$root" -B "$build" --preset "$preset"
  if fetch_cudss; then cmake -S "$root" -B "$build" --preset "$preset"; fi
  cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:-all}"
} >&2
