#include "core/triangular/dense_inverse.hpp"
#include "dist/api/callers_arrays.hpp"
#include "dist/triangular/dist_inverse.hpp"

namespace strake {

using namespace detail;

namespace {

TriangleKind kind_of(Triangle triangle, Diagonal diagonal) {
  return {triangle == Triangle::upper, diagonal == Diagonal::unit};
}

template <class T>
Index order_of(const DenseView<T>& a) {
  if (a.rows < 0) fail(ErrorCode::invalid_argument, "a matrix cannot have {} rows", a.rows);
  require_square(a.rows, a.columns);
  return to_index(a.rows, "rows");
}

template <class T>
Dense<Native<T>> square(Runtime& runtime, const DenseView<T>& a) {
  const Index n = order_of(a);
  const auto view = strided(runtime, a, "the matrix");
  if (view.stride != 1)
    fail(ErrorCode::invalid_argument, "the matrix must lie by column, with the stride 1");
  return {view.data, n, n, to_index(std::max<Count>(view.leading, 1), "values in a column")};
}

}  // namespace

template <class T>
std::size_t invert_triangle_workspace_bytes(const Context& context, DenseView<T> a) {
  const Backend backend = device_for(Access::state(context), a.memory).backend();
  return inverse_workspace_size(backend, order_of(a)) * sizeof(T);
}

template <class T>
Pivot invert_triangle(const Context& context, DenseView<T> a, Triangle triangle,
                      Diagonal diagonal) {
  Runtime& runtime = Access::state(context);
  Device& device = device_for(runtime, a.memory);
  const Dense<Native<T>> matrix = square(runtime, a);
  Buffer<Native<T>> workspace(device, inverse_workspace_size(device.backend(), matrix.rows));
  const Pivot pivot =
      invert_dense_triangle(device, matrix, kind_of(triangle, diagonal), workspace.data());
  device.wait();
  return pivot;
}

template <class T>
Pivot invert_triangle(const Context& context, DenseView<T> a, Triangle triangle, Diagonal diagonal,
                      void* stream, std::span<std::byte> workspace) {
  Runtime& runtime = Access::state(context);
  Device& device = device_for(runtime, a.memory);
  const Dense<Native<T>> matrix = square(runtime, a);
  require_workspace(runtime, a.memory, workspace, invert_triangle_workspace_bytes(context, a));
  device.follow(stream);
  const Pivot pivot = invert_dense_triangle(device, matrix, kind_of(triangle, diagonal),
                                            reinterpret_cast<Native<T>*>(workspace.data()));
  device.lead(stream);
  return pivot;
}

template <class T>
TriangleInverse<T> invert_triangle(const Matrix<T>& a, Triangle triangle, Diagonal diagonal) {
  const auto& given = Access::state(a);
  HostCommunicator& comm = given.runtime->comm();
  return given.runtime->enter("invert_triangle", [&]() -> TriangleInverse<T> {
    const TriangleKind kind = kind_of(triangle, diagonal);
    comm.require_same(fmt::format("{} {}", kind.is_upper, kind.has_unit_diagonal), "the triangle");
    auto result = inverse_of_triangle(given.matrix, kind);
    if (const Pivot* pivot = std::get_if<Pivot>(&result)) return {*pivot, {}};
    return {{}, Access::made_from(a, std::get<1>(std::move(result)))};
  });
}

#define STRAKE_INSTANTIATE(T)                                                             \
  template std::size_t invert_triangle_workspace_bytes(const Context&, DenseView<T>);     \
  template Pivot invert_triangle(const Context&, DenseView<T>, Triangle, Diagonal);       \
  template Pivot invert_triangle(const Context&, DenseView<T>, Triangle, Diagonal, void*, \
                                 std::span<std::byte>);                                   \
  template TriangleInverse<T> invert_triangle(const Matrix<T>&, Triangle, Diagonal);
STRAKE_EACH_PUBLIC_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake
