#include "dist/api/c/handles.hpp"
#include "dist/runtime/long_call.hpp"

namespace strake::detail {
namespace {

/// The buffer has a fixed size, so that a failure can be reported with no memory left.
thread_local std::array<char, 8192> last_message{};

strake_status create_context(MPI_Comm communicator, const strake_options* options,
                             strake_context** context) {
  std::optional<strake_context> made;
  if (context != nullptr) *context = nullptr;
  const strake_status status = locally(
      [&] { made.emplace(strake_context{Context(communicator, options_or_defaults(options))}); });
  if (!made) return status;
  return make_together(&*made, "strake_context_create", context,
                       [](strake_context& it) { return std::make_unique<strake_context>(it); });
}

}  // namespace

strake_status failure(strake_status status, const char* message) noexcept {
  last_message[std::string_view(message).copy(last_message.data(), last_message.size() - 1)] = 0;
  return status;
}

strake_status status_of_current_exception() noexcept {
  static_assert(STRAKE_INVALID_ARGUMENT + static_cast<int>(ErrorCode::callback) == STRAKE_CALLBACK);
  try {
    throw;
  } catch (const Error& error) {
    return failure(
        static_cast<strake_status>(STRAKE_INVALID_ARGUMENT + static_cast<int>(error.code())),
        error.what());
  } catch (const std::bad_alloc&) {
    return failure(STRAKE_OUT_OF_MEMORY, "out of memory on the host");
  } catch (const std::exception& error) {
    return failure(STRAKE_INTERNAL, error.what());
  } catch (...) {
    return failure(STRAKE_INTERNAL, "an exception of an unknown type");
  }
}

Memory memory_of(int memory) {
  if (memory != STRAKE_HOST && memory != STRAKE_DEVICE)
    fail(ErrorCode::invalid_argument, "{} is neither STRAKE_HOST nor STRAKE_DEVICE", memory);
  return memory == STRAKE_HOST ? Memory::host : Memory::device;
}

void require_scalar(int scalar, std::size_t place) {
  constexpr std::array kNames{"float", "double", "complex float", "complex double"};
  if (scalar == STRAKE_FLOAT + static_cast<int>(place)) return;
  fail(ErrorCode::invalid_argument, "the values must be {}, as the matrix's are", kNames.at(place));
}

bool is_double_for(int scalar, std::size_t place) {
  const int own = STRAKE_FLOAT + static_cast<int>(place);
  if (own == STRAKE_FLOAT && scalar == STRAKE_DOUBLE) return true;
  if (own == STRAKE_COMPLEX_FLOAT && scalar == STRAKE_COMPLEX_DOUBLE) return true;
  require_scalar(scalar, place);
  return false;
}

}  // namespace strake::detail

using namespace strake::detail;

const char* strake_version() { return STRAKE_VERSION; }
const char* strake_message() { return last_message.data(); }

strake_status strake_allows_threads(int* allows) {
  return locally([&] {
    require_mpi();
    required(allows, "the place for the answer") =
        is_mpi_running() && has_multithreaded_mpi() ? 1 : 0;
  });
}

strake_status strake_options_create(strake_options** options) {
  return locally([&] {
    strake_options*& place = required(options, "the place for the new handle");
    place = new strake_options;
  });
}

strake_status strake_options_set(strake_options* options, const char* name, const char* value) {
  return locally([&] {
    required(options, "the handle")
        .options.set(&required(name, "the name"), &required(value, "the value"));
  });
}

void strake_options_destroy(strake_options* options) { delete options; }

strake_status strake_context_create(MPI_Comm communicator, const strake_options* options,
                                    strake_context** context) {
  return create_context(communicator, options, context);
}

strake_status strake_context_create_fortran(const MPI_Fint* communicator,
                                            const strake_options* options,
                                            strake_context** context) {
  if (const strake_status status = locally(require_mpi); status != STRAKE_OK) return status;
  return create_context(communicator != nullptr ? MPI_Comm_f2c(*communicator) : MPI_COMM_SELF,
                        options, context);
}

strake_status strake_context_set_stream(strake_context* context, void* stream) {
  return locally([&] { required(context, "the handle").context.set_stream(stream); });
}

const char* strake_context_device(const strake_context* context) {
  if (context == nullptr) return nullptr;
  return Access::state(context->context).device().backend() == Backend::cuda ? "cuda" : "cpu";
}

void strake_context_destroy(strake_context* context) { delete context; }
