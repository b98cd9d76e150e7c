#!/usr/bin/env bash
# Builds the examples in a project that fetches Strake from a git URL.
# shellcheck source=tests/install/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

make_repository
cmake -S "$root/tests/install/parent" -B parent "${settings[@]}" -DURL="file://$scratch/repository" \
  -DCMAKE_BUILD_TYPE=Release
cmake --build parent
run_examples parent/examples
