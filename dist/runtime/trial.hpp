// A transport is proved by one checked exchange before it is relied on. One that is broken may fail
// on some ranks and leave the others waiting, so the ranks watch the trial together over the host's
// MPI.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "dist/runtime/host_communicator.hpp"

namespace strake::detail {

struct TrialState {
  bool is_over = false;
  std::string failure = {};  ///< Empty unless it has failed.
};

/// Collective. Calls `poll`, which must not block, until the trial has passed on all ranks, has
/// failed on any, or has taken too long. Returns the same reason on every rank, or nothing.
std::optional<std::string> watch_trial(HostCommunicator& comm,
                                       const std::function<TrialState()>& poll);

/// In a trial, each rank sends this many numbers to the next in a ring. Libraries send short
/// messages in other ways than long ones, and 512 KiB counts as long in all.
constexpr int kTrialLength = 1 << 16;

std::vector<double> trial_message(int sender);

}  // namespace strake::detail
