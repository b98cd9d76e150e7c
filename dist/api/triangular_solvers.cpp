#include <bit>

#include "dist/api/callers_arrays.hpp"
#include "dist/api/local_matrix_state.hpp"
#include "dist/triangular/dist_triangle.hpp"

namespace strake {

using namespace detail;

namespace {

TriangleSpec spec_of(const TriangularOptions& options) {
  return {{options.triangle == Triangle::upper, options.diagonal == Diagonal::unit},
          options.operation != Operation::none,
          options.operation == Operation::conjugate_transpose,
          options.level_analysis};
}

template <class T>
void require_same_or_apart(const Strided<const T>& b, const Strided<T>& x, Count columns) {
  if (b.rows * columns == 0) return;
  if (b.data == x.data && b.stride == x.stride && (b.leading == x.leading || columns == 1)) return;
  // Views with one layout may interleave, as two sets of columns of a matrix that lies by row do.
  if (b.stride == x.stride && b.leading == x.leading) return;
  const auto last = [&](const auto& view) -> const T* { return &view[view.rows * columns - 1]; };
  if (!std::less<const T*>()(last(b), x.data) && !std::less<const T*>()(last(x), b.data))
    fail(ErrorCode::invalid_argument, "b and x overlap, but are laid out differently");
}

}  // namespace

template <class T>
struct TriangularSolver<T>::State {
  std::shared_ptr<Runtime> runtime;
  DistTriangle<Native<T>> triangle;
};

template <class T>
TriangularSolver<T>::TriangularSolver(const Matrix<T>& a, const TriangularOptions& options) {
  const auto& given = Access::state(a);
  HostCommunicator& comm = given.runtime->comm();
  state_ = given.runtime->enter("making a triangular solver", [&] {
    const TriangleSpec spec = spec_of(options);
    comm.require_same(fmt::format("{} {} {} {}", spec.kind.is_upper, spec.kind.has_unit_diagonal,
                                  spec.transposes, spec.conjugates),
                      "the options");
    return std::make_unique<State>(State{given.runtime, {given.matrix, spec}});
  });
}

template <class T>
TriangularSolver<T>::TriangularSolver(TriangularSolver&& other) noexcept = default;
template <class T>
TriangularSolver<T>& TriangularSolver<T>::operator=(TriangularSolver&& other) noexcept = default;
template <class T>
TriangularSolver<T>::~TriangularSolver() = default;

template <class T>
void TriangularSolver<T>::set_values(const Matrix<T>& a) {
  State& state = Access::state(*this);
  state.runtime->enter("setting a triangle's values",
                       [&] { state.triangle.set_values(Access::state(a).matrix); });
}

template <class T>
Pivot TriangularSolver<T>::pivot() const {
  return Access::state(*this).triangle.pivot();
}

template <class T>
Pivot TriangularSolver<T>::solve(T alpha, const Vectors<T>& b, Vectors<T>& x) {
  State& state = Access::state(*this);
  state.runtime->enter("a triangular solve", [&] {
    state.triangle.solve(std::bit_cast<Native<T>>(alpha), Access::state(b).vectors,
                         Access::state(x).vectors);
  });
  return pivot();
}

template <class T>
struct LocalTriangularSolver<T>::State {
  LocalMatrix<T> matrix;
  SparseTriangle<Native<T>> triangle;
  Index entries;
  Pivot pivot;
};

template <class T>
LocalTriangularSolver<T>::LocalTriangularSolver(const LocalMatrix<T>& a,
                                                const TriangularOptions& options) {
  const auto& given = Access::state(a);
  const Format& format = given.arrays.format;
  require_square(given.arrays.rows, given.arrays.columns);
  if (format.family == Family::dense || format.family == Family::block) {
    fail(ErrorCode::invalid_argument,
         "{} cannot tell a zero from a missing entry; convert the matrix to csr first",
         format.name);
  }
  given.with_csr([&](const CsrView<Native<T>>& csr) {
    state_ = std::make_unique<State>(
        State{a, {given.device(), csr.pattern(), csr.entries, spec_of(options)}, csr.entries, {}});
    state_->pivot = state_->triangle.set_values(csr.values);
  });
}

template <class T>
LocalTriangularSolver<T>::LocalTriangularSolver(LocalTriangularSolver&& other) noexcept = default;
template <class T>
LocalTriangularSolver<T>& LocalTriangularSolver<T>::operator=(
    LocalTriangularSolver&& other) noexcept = default;
template <class T>
LocalTriangularSolver<T>::~LocalTriangularSolver() = default;

template <class T>
void LocalTriangularSolver<T>::refresh() {
  State& state = Access::state(*this);
  Access::state(state.matrix).with_csr([&](const CsrView<Native<T>>& csr) {
    if (csr.entries != state.entries)
      fail(ErrorCode::invalid_argument, "new values need the pattern that was analysed");
    state.pivot = state.triangle.set_values(csr.values);
  });
}

template <class T>
Pivot LocalTriangularSolver<T>::pivot() const {
  return Access::state(*this).pivot;
}

template <class T>
std::size_t LocalTriangularSolver<T>::workspace_bytes(std::int64_t columns) const {
  if (columns < 0) fail(ErrorCode::invalid_argument, "b cannot have {} columns", columns);
  return Access::state(*this).triangle.workspace_size(columns) * sizeof(T);
}

template <class T>
Pivot LocalTriangularSolver<T>::solve(T alpha, ReadView<T> b, DenseView<T> x,
                                      std::span<std::byte> workspace) {
  using N = Native<T>;
  const State& state = Access::state(*this);
  const auto& matrix = Access::state(state.matrix);
  Runtime& runtime = *matrix.runtime;
  const auto from = strided(runtime, b, "b");
  const auto to = strided(runtime, x, "x");
  if (b.rows != matrix.arrays.rows || x.rows != b.rows || x.columns != b.columns) {
    fail(ErrorCode::invalid_argument, "the matrix has {} rows, but b is {} x {} and x is {} x {}",
         matrix.arrays.rows, b.rows, b.columns, x.rows, x.columns);
  }
  if (&device_for(runtime, b.memory) != &matrix.device() ||
      &device_for(runtime, x.memory) != &matrix.device())
    fail(ErrorCode::invalid_argument, "b and x must lie in the matrix's memory");
  require_same_or_apart(from, to, b.columns);
  const std::size_t bytes = workspace_bytes(b.columns);
  if (!workspace.empty()) require_workspace(runtime, matrix.memory, workspace, bytes);
  if (state.pivot.is_zero()) return state.pivot;

  Buffer<std::byte> own(matrix.device(), workspace.empty() ? static_cast<Count>(bytes) : 0);
  state.triangle.solve(std::bit_cast<N>(alpha), {from.data, nullptr, from.stride, from.leading},
                       {to.data, nullptr, to.stride, to.leading}, b.columns,
                       reinterpret_cast<N*>(workspace.empty() ? own.data() : workspace.data()));
  matrix.device().wait();
  return {};
}

template <class T>
Pivot LocalTriangularSolver<T>::solve(const T* alpha, ReadView<T> b, DenseView<T> x, Pivot* pivot,
                                      std::span<std::byte> workspace) {
  if (alpha == nullptr) fail(ErrorCode::invalid_argument, "alpha is a null pointer");
  Runtime& runtime = *Access::state(Access::state(*this).matrix).runtime;
  Device& device = device_for(runtime, Memory::device);
  device.follow(runtime.callers_stream);
  T value{};
  device.transfer(&value, alpha, sizeof(T));
  const Pivot found = solve(value, b, x, workspace);
  if (pivot != nullptr) device.transfer(pivot, &found, sizeof(Pivot));
  return found;
}

STRAKE_INSTANTIATE_PUBLIC(TriangularSolver)
STRAKE_INSTANTIATE_PUBLIC(LocalTriangularSolver)

}  // namespace strake
