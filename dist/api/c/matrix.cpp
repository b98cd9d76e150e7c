#include "dist/api/c/handles.hpp"
#include "dist/api/callers_arrays.hpp"

using namespace strake;
using namespace strake::detail;

namespace {

Indices indices_of(int index, const void* data) {
  if (index == STRAKE_INT32) return static_cast<const std::int32_t*>(data);
  if (index == STRAKE_INT64) return static_cast<const std::int64_t*>(data);
  fail(ErrorCode::invalid_argument, "{} is neither STRAKE_INT32 nor STRAKE_INT64", index);
}

template <template <class> class Given>
strake_status make_matrix(const char* call, strake_context* context, int scalar, int memory,
                          int index, int base, int64_t local_rows, int64_t cols, int64_t entries,
                          const void* rows, const void* columns, const void* values,
                          strake_matrix** matrix) {
  return make_together(context, call, matrix, [&](strake_context& on) {
    return with_scalar(on.context, scalar, [&]<class T>(T /*zero*/) {
      const Given<T> given{local_rows,
                           cols,
                           entries,
                           indices_of(index, rows),
                           indices_of(index, columns),
                           static_cast<const T*>(values),
                           base,
                           memory_of(memory)};
      return std::make_unique<strake_matrix>(
          strake_matrix{on.context, Matrix<T>(on.context, given)});
    });
  });
}

}  // namespace

strake_status strake_matrix_from_csr(strake_context* context, int scalar, int memory, int index,
                                     int base, int64_t local_rows, int64_t cols, int64_t entries,
                                     const void* offsets, const void* columns, const void* values,
                                     strake_matrix** matrix) {
  return make_matrix<CompressedRows>("strake_matrix_from_csr", context, scalar, memory, index, base,
                                     local_rows, cols, entries, offsets, columns, values, matrix);
}

strake_status strake_matrix_from_coo(strake_context* context, int scalar, int memory, int index,
                                     int base, int64_t local_rows, int64_t cols, int64_t entries,
                                     const void* rows, const void* columns, const void* values,
                                     strake_matrix** matrix) {
  return make_matrix<Coordinates>("strake_matrix_from_coo", context, scalar, memory, index, base,
                                  local_rows, cols, entries, rows, columns, values, matrix);
}

strake_status strake_matrix_to_single(strake_matrix* matrix, strake_matrix** single) {
  return make_together(matrix, "strake_matrix_to_single", single, [](strake_matrix& handle) {
    const auto rounded = [&]<class T>(const Matrix<T>& typed) -> std::unique_ptr<strake_matrix> {
      if constexpr (kIsSingle<Native<T>>) {
        fail(ErrorCode::invalid_argument, "the matrix has single precision already");
      } else {
        using S = std::conditional_t<std::is_floating_point_v<T>, float, std::complex<float>>;
        return std::make_unique<strake_matrix>(
            strake_matrix{handle.context, Matrix<S>::from_double(typed)});
      }
    };
    return std::visit(rounded, handle.matrix);
  });
}

strake_status strake_matrix_set_values(strake_matrix* matrix, int scalar, int memory,
                                       int64_t entries, const void* values) {
  const strake_status idle = locally([&] {
    std::visit([](const auto& typed) { require_idle(Access::state(typed)); },
               required(matrix, "the handle").matrix);
  });
  if (idle != STRAKE_OK) return idle;
  return together(matrix, "strake_matrix_set_values", [&](strake_matrix& handle) {
    const bool is_double = is_double_for(scalar, handle.matrix.index());
    const auto count = static_cast<std::size_t>(size_of(entries, "entries"));
    const Memory where = memory_of(memory);
    const auto set = [&]<class T>(Matrix<T>& typed) {
      if (!is_double) return typed.set_values({static_cast<const T*>(values), count}, where);
      typed.set_values_from_double({static_cast<const DoubleOf<T>*>(values), count}, where);
    };
    std::visit(set, handle.matrix);
  });
}

strake_status strake_find_structure(strake_matrix* matrix, strake_structure* structure) {
  return together(matrix, "strake_find_structure", [&](strake_matrix& handle) {
    strake_structure& place = required(structure, "the place for the structure");
    const Structure found =
        std::visit([](const auto& typed) { return find_structure(typed); }, handle.matrix);
    place = {.fixed_unknowns = found.fixed_unknowns,
             .constraints = found.constraints,
             .eliminable_constraints = found.eliminable_constraints,
             .border_rows = found.border_rows,
             .node_size = found.node_size,
             .is_by_component = found.is_by_component ? 1 : 0,
             .is_scattered = found.is_scattered ? 1 : 0,
             .pressure = found.pressure.value_or(-1),
             .constant_null_field = found.constant_null_field.value_or(-1)};
  });
}

void strake_matrix_destroy(strake_matrix* matrix) { delete matrix; }
