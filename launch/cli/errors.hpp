#pragma once

#include <strake/error.hpp>

#include <new>
#include <string>

namespace strake::cli {

[[noreturn]] inline void refuse_argument(const std::string& message) {
  throw Error(ErrorCode::invalid_argument, message);
}

/// The exception that is being handled.
inline Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::out_of_memory, "out of memory on the host"};
  } catch (const std::exception& error) {
    return {ErrorCode::internal, error.what()};
  }
}

}  // namespace strake::cli
