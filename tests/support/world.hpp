// The environment of every test: all ranks, on the device and transport that the launch selects.
#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <string>

#include "dist/api/states.hpp"
#include "tests/support/files.hpp"

namespace strake::test {

using namespace detail;

const Context& context();
inline Runtime& runtime() { return Access::state(context()); }
inline Device& device() { return runtime().device(); }
inline HostCommunicator& comm() { return runtime().comm(); }

/// The options that made context().
Options context_options();

/// Collective. A path in a folder that all ranks see, and that is removed at the end.
std::string scratch_path(const std::string& name);
/// Collective. Writes a scratch file, gzipped if its name says so, and returns its path.
std::string write_file(const std::string& name, const std::string& text);

using PublicScalars = testing::Types<float, double, std::complex<float>, std::complex<double>>;
using NativeScalars = testing::Types<float, double, Complex<float>, Complex<double>>;

/// The Error that `body` throws, as "code: message"; "no error" if there is none.
template <class Body>
std::string error_of(Body body) {
  try {
    static_cast<void>(body());
  } catch (const Error& error) {
    return std::string(to_string(error.code())) + ": " + error.what();
  }
  return "no error";
}

/// Collective. As error_of, but says so if the ranks got different errors.
template <class Body>
std::string shared_error_of(Body body) {
  const std::string error = error_of(body);
  return comm().any(comm().broadcast(error) != error) ? "the ranks disagree" : error;
}

}  // namespace strake::test
