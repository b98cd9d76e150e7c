#include "core/toolbox/check.hpp"
#include "dist/api/callers_arrays.hpp"

namespace strake {
namespace detail {
namespace {

template <class T>
Shape shape_of(const SparseArrays<T>& given) {
  require_base(given.base);
  Shape shape{Format::parse(given.format),
              size_of(given.rows, "rows"),
              size_of(given.cols, "columns"),
              0,
              0,
              given.base};
  const Format& format = shape.format;
  if (format.family == Family::dense || (format.family == Family::ell && !format.has_own_widths)) {
    shape.width =
        format.family == Family::dense ? shape.columns : size_of(given.width, "slots in a row");
    shape.slots = to_index(Count{shape.width} * shape.rows, "values");
  } else {
    shape.slots = size_of(given.entries, "entries");
    to_index(shape.value_count(), "values");
  }
  return shape;
}

}  // namespace

Index size_of(Count size, std::string_view what) {
  // The bindings' sign for it.
  if (size == -1 && what == "entries")
    fail(ErrorCode::invalid_argument,
         "a matrix cannot have -1 entries; do its arrays' lengths differ?");
  if (size < 0) fail(ErrorCode::invalid_argument, "a matrix cannot have {} {}", size, what);
  return to_index(size, what);
}

Device& device_for(Runtime& runtime, Memory memory) {
  runtime.device().make_current();
  return memory == Memory::host ? runtime.host() : runtime.device();
}

void require_array(Runtime& runtime, Memory memory, const void* pointer, Count count,
                   std::size_t alignment, std::string_view name) {
  if (count == 0) return;
  if (pointer == nullptr) fail(ErrorCode::invalid_argument, "{} is a null pointer", name);
  if (reinterpret_cast<std::uintptr_t>(pointer) % alignment != 0) {
    fail(ErrorCode::invalid_argument, "{} must be aligned to {} bytes", name, alignment);
  }
  Device& device = device_for(runtime, Memory::device);
  if (memory == Memory::host ? !device.host_can_reach(pointer) : !device.can_reach(pointer)) {
    fail(ErrorCode::invalid_argument, "{} is said to lie on the {}, and does not", name,
         memory == Memory::host ? "host" : "context's GPU");
  }
  if (memory == Memory::device) device.follow(runtime.callers_stream);
}

void require_workspace(Runtime& runtime, Memory memory, std::span<std::byte> workspace,
                       std::size_t needed, std::size_t alignment) {
  if (workspace.size() < needed) {
    fail(ErrorCode::invalid_argument, "the workspace has {} bytes, and the call needs {}",
         workspace.size(), needed);
  }
  require_array(runtime, memory, workspace.data(), std::ssize(workspace), alignment,
                "the workspace");
}

void require_base(int base) {
  if (base != 0 && base != 1)
    fail(ErrorCode::invalid_argument, "the index base is 0 or 1, not {}", base);
}

template <class T>
Arrays<Native<T>> native_arrays(Runtime& runtime, const SparseArrays<T>& given) {
  constexpr std::array kNames{"offsets", "row_indices", "column_indices", "lengths", "links"};
  Arrays<Native<T>> arrays{
      shape_of(given),
      {given.offsets, given.row_indices, given.column_indices, given.lengths, given.links}};
  for (int part = 0; part < kPartCount; ++part) {
    const Count size = arrays.size_of(ArrayPart{part});
    arrays.parts[part] =
        size > 0 ? native_array(runtime, given.memory, arrays.parts[part], size, kNames.at(part))
                 : nullptr;
  }
  arrays.values = native_array(runtime, given.memory, given.values, arrays.value_count(), "values");
  return arrays;
}

}  // namespace detail

std::string full_format_name(std::string_view format) { return detail::Format::parse(format).name; }

template <class T>
CheckResult check(const Context& context, const SparseArrays<T>& arrays,
                  const CheckOptions& options, std::span<std::byte> workspace) {
  using namespace detail;
  Runtime& runtime = Access::state(context);
  const std::size_t needed = check_workspace_bytes(arrays, options);
  if (!workspace.empty())
    require_workspace(runtime, arrays.memory, workspace, needed, alignof(Finding));
  return find_fault(device_for(runtime, arrays.memory),
                    checked_arrays(native_arrays(runtime, arrays)), {options}, workspace);
}

template <class T>
std::size_t check_workspace_bytes(const SparseArrays<T>& arrays, const CheckOptions& options) {
  const detail::Shape shape = detail::shape_of(arrays);
  detail::require_checkable(shape.format);
  return detail::workspace_to_check(shape.slots, {options});
}

#define STRAKE_INSTANTIATE(T)                                                               \
  template detail::Arrays<detail::Native<T>> detail::native_arrays(Runtime&,                \
                                                                   const SparseArrays<T>&); \
  template CheckResult check(const Context&, const SparseArrays<T>&, const CheckOptions&,   \
                             std::span<std::byte>);                                         \
  template std::size_t check_workspace_bytes(const SparseArrays<T>&, const CheckOptions&);
STRAKE_EACH_PUBLIC_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake
