#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace strake {

enum class ErrorCode {
  invalid_argument,  ///< A bad option or call.
  invalid_input,     ///< A bad file, matrix or vector, or one past a limit.
  unavailable,       ///< The device or transport asked for is not there.
  out_of_memory,
  io,             ///< The disk failed or is full.
  device,         ///< The GPU failed.
  communication,  ///< A peer is lost. Not every rank may see it: call MPI_Abort.
  internal,
  callback,  ///< A function of the caller's threw.
};

std::string_view to_string(ErrorCode code);

/// What every call throws. A collective call throws the same error on every rank.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace strake
