#pragma once

#include <functional>
#include <string>

#include "tests/bench/bench.hpp"

namespace strake::bench {

/// Solves a generator's problem at sizes from half to three times its rows, and passes each size's
/// row to `add`, from the smallest. This is collective.
void bench_sweep(const Session& session, char type, const std::string& input,
                 const std::function<void(const Row&)>& add);

}  // namespace strake::bench
