#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace strake {

enum class ErrorCode {
  invalid_argument,  ///< A bad option or call.
  invalid_input,     ///< A bad file, matrix or vector, or one that exceeds a limit.
  unavailable,       ///< The requested device or transport is not available.
  out_of_memory,
  io,             ///< The disk failed or is full.
  device,         ///< The GPU failed.
  communication,  ///< A peer is lost. Not every rank may see it: call MPI_Abort.
  internal,
  callback,  ///< A function supplied by the caller threw.
};

std::string_view to_string(ErrorCode code);

/// The exception that every call throws. A collective call throws the same error on every rank.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace strake
