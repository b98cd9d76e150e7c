// What the C handles hold, and the boundary that no exception crosses.
#pragma once

#include <strake/strake.h>

#include <variant>

#include "dist/api/states.hpp"

namespace strake::detail {

template <template <class> class Of>
using AnyScalar =
    std::variant<Of<float>, Of<double>, Of<std::complex<float>>, Of<std::complex<double>>>;

}  // namespace strake::detail

struct strake_options {
  strake::Options options;
};

struct strake_context {
  strake::Context context;
};

struct strake_matrix {
  strake::Context context;
  strake::detail::AnyScalar<strake::Matrix> matrix;
};

namespace strake::detail {

/// Keeps the message for strake_message.
strake_status failure(strake_status status, const char* message) noexcept;
strake_status status_of_current_exception() noexcept;

template <class Body>
strake_status locally(Body body) noexcept {
  try {
    body();
    return STRAKE_OK;
  } catch (...) {
    return status_of_current_exception();
  }
}

template <class P>
P& required(P* pointer, std::string_view name) {
  if (pointer == nullptr) fail(ErrorCode::invalid_argument, "{} is a null pointer", name);
  return *pointer;
}

/// Calls body(*handle) collectively: it fails on all of the handle's ranks or on none.
template <class Handle, class Body>
strake_status together(Handle* handle, const char* call, Body body) noexcept {
  return locally([&] {
    Handle& object = required(handle, "the handle");
    Access::state(object.context).enter(call, [&] { body(object); });
  });
}

/// The same for a body that returns a new handle.
template <class Handle, class Made, class Body>
strake_status make_together(Handle* handle, const char* call, Made** place, Body body) noexcept {
  std::unique_ptr<Made> made;
  const strake_status status = together(handle, call, [&](Handle& object) {
    required(place, "the place for the new handle");
    made = body(object);
  });
  if (place != nullptr) *place = status == STRAKE_OK ? made.release() : nullptr;
  return status;
}

inline Options options_or_defaults(const strake_options* options) {
  return options != nullptr ? options->options : Options();
}

Memory memory_of(int memory);
/// Refuses a scalar that is not the one at that place in AnyScalar.
void require_scalar(int scalar, std::size_t place);
/// The same, but it also takes that type in double precision, and then returns true.
bool is_double_for(int scalar, std::size_t place);

/// Collective. Calls body(T{}) for the type T that `scalar` names.
template <class Body>
auto with_scalar(const Context& context, int scalar, Body body) {
  if (scalar < STRAKE_FLOAT || scalar > STRAKE_COMPLEX_DOUBLE)
    fail(ErrorCode::invalid_argument, "{} is not a strake_scalar", scalar);
  Access::state(context).comm().require_same(std::to_string(scalar), "the scalar type");
  if (scalar == STRAKE_FLOAT) return body(float{});
  if (scalar == STRAKE_DOUBLE) return body(double{});
  return scalar == STRAKE_COMPLEX_FLOAT ? body(std::complex<float>{})
                                        : body(std::complex<double>{});
}

}  // namespace strake::detail
