#include "dist/toolbox/operations.hpp"

#include "dist/api/states.hpp"
#include "dist/toolbox/display.hpp"
#include "dist/toolbox/scaling.hpp"
#include "dist/toolbox/slicing.hpp"
#include "dist/toolbox/source_check.hpp"

namespace strake {

using namespace detail;

namespace {

/// Runs body on what `a` holds, so that an error on any rank reaches all.
template <class T, class Body>
auto on_all_ranks(const std::string& call, const Matrix<T>& a, Body body) {
  const auto& matrix = Access::state(a).matrix;
  return matrix.runtime.enter(call, [&] { return body(matrix); });
}

template <class T, class Body>
Matrix<T> derived(const std::string& call, const Matrix<T>& a, Body body) {
  return Access::made_from(a, on_all_ranks(call, a, body));
}

}  // namespace

template <class T>
Matrix<T> transpose(const Matrix<T>& a) {
  return derived("transpose", a,
                 [](const auto& matrix) { return detail::transpose(matrix, false); });
}

template <class T>
Matrix<T> conjugate_transpose(const Matrix<T>& a) {
  return derived("conjugate_transpose", a,
                 [](const auto& matrix) { return detail::transpose(matrix, true); });
}

template <class T>
Matrix<T> triangle(const Matrix<T>& a, Triangle which) {
  return derived(which == Triangle::lower ? "the lower triangle" : "the upper triangle", a,
                 [&](const auto& matrix) {
                   return keep(matrix, which == Triangle::lower ? Kept::lower : Kept::upper);
                 });
}

template <class T>
Matrix<T> merge(const Matrix<T>& lower, const Matrix<T>& upper) {
  return derived("merge", lower, [&](const auto& matrix) {
    return detail::merge(matrix, Access::state(upper).matrix);
  });
}

template <class T>
Matrix<T> drop_zeros(const Matrix<T>& a) {
  return derived("drop_zeros", a, [](const auto& matrix) { return keep(matrix, Kept::nonzeros); });
}

template <class T>
Matrix<T> round_trip(const Matrix<T>& a, std::string_view format) {
  return derived("round_trip", a, [&](const auto& matrix) {
    return detail::round_trip(matrix, Format::parse(format));
  });
}

template <class T>
double diff(const Matrix<T>& a, const Matrix<T>& b) {
  return on_all_ranks("diff", a, [&](const auto& matrix) {
    return detail::distance(matrix, Access::state(b).matrix);
  });
}

template <class T>
Scaled<T> scale(const Matrix<T>& a, Scaling scaling) {
  return on_all_ranks("scale", a, [&](const auto& matrix) {
    matrix.runtime.comm().require_same(std::to_string(static_cast<int>(scaling)), "the scaling");
    auto scaled = scale_matrix(matrix, scaling);
    return Scaled<T>{Access::made_from(a, std::move(scaled.matrix)), std::move(scaled.row_factors),
                     std::move(scaled.column_factors), matrix.first_column()};
  });
}

template <class T>
MatrixSlice<T> slice(const Matrix<T>& a, std::int64_t slices, std::int64_t index) {
  return on_all_ranks("slice", a, [&](const auto& matrix) {
    matrix.runtime.comm().require_same(fmt::format("{} of {}", index, slices), "the slice");
    auto sliced = slice_matrix(matrix, slices, index);
    MatrixSlice<T> result{sliced.start,
                          sliced.end,
                          Access::made_from(a, std::move(sliced.padded)),
                          Access::made_from(a, std::move(sliced.local)),
                          Access::made_from(a, std::move(sliced.nonlocal)),
                          {},
                          {}};
    for (const auto [column, weight] : sliced.halo) {
      result.halo.push_back(column);
      result.halo_weight.push_back(weight);
    }
    return result;
  });
}

template <class T>
std::string to_text(const Matrix<T>& a) {
  return on_all_ranks("to_text", a, [](const auto& matrix) { return matrix_text(matrix); });
}

template <class T>
void write_spy(const Matrix<T>& a, const std::string& path) {
  on_all_ranks("write_spy", a, [&](const auto& matrix) { draw_pattern(matrix, path); });
}

CheckResult check(Input input, const CheckOptions& options, std::string_view format) {
  Source& source = Access::state(input);
  Runtime& runtime = *source.runtime();
  return runtime.enter("check", [&] {
    const Format parsed = Format::parse(format);
    runtime.comm().require_same(parsed.name, "the format");
    return check_source(source, parsed, options);
  });
}

#define STRAKE_INSTANTIATE(T)                                                  \
  template Matrix<T> transpose(const Matrix<T>&);                              \
  template Matrix<T> conjugate_transpose(const Matrix<T>&);                    \
  template Matrix<T> triangle(const Matrix<T>&, Triangle);                     \
  template Matrix<T> merge(const Matrix<T>&, const Matrix<T>&);                \
  template Matrix<T> drop_zeros(const Matrix<T>&);                             \
  template Matrix<T> round_trip(const Matrix<T>&, std::string_view);           \
  template double diff(const Matrix<T>&, const Matrix<T>&);                    \
  template Scaled<T> scale(const Matrix<T>&, Scaling);                         \
  template MatrixSlice<T> slice(const Matrix<T>&, std::int64_t, std::int64_t); \
  template std::string to_text(const Matrix<T>&);                              \
  template void write_spy(const Matrix<T>&, const std::string&);
STRAKE_EACH_PUBLIC_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake
