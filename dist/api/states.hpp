// What the public classes hold. Not installed; tests and benchmarks look inside through Access.
#pragma once

#include <strake/strake.hpp>

#include <complex>
#include <cstring>
#include <vector>

#include "dist/io/source.hpp"
#include "dist/matrix/assembly_plan.hpp"
#include "dist/matrix/dist_vectors.hpp"

/// Expands X once for each of the callers' scalar types.
#define STRAKE_EACH_PUBLIC_SCALAR(X) \
  X(float) X(double) X(std::complex<float>) X(std::complex<double>)
/// Instantiates a public class template.
#define STRAKE_INSTANTIATE_PUBLIC(Class)     \
  template class Class<float>;               \
  template class Class<double>;              \
  template class Class<std::complex<float>>; \
  template class Class<std::complex<double>>;

namespace strake {
namespace detail {

/// The kernels' type for a caller's scalar type.
template <class T>
struct NativeOf {
  using Type = T;
};
template <class R>
struct NativeOf<std::complex<R>> {
  using Type = Complex<R>;
};
template <class T>
using Native = typename NativeOf<T>::Type;

/// A copy, as the two types are laid out alike but not aligned alike.
template <class To, class From>
std::vector<To> copy_as(std::span<const From> values) {
  static_assert(sizeof(To) == sizeof(From));
  std::vector<To> copy(values.size());
  if (!copy.empty())
    std::memcpy(static_cast<void*>(copy.data()), values.data(), values.size_bytes());
  return copy;
}

struct Access {
  template <class Public>
  static auto& pointer(Public& object) {
    if (!object.state_) fail(ErrorCode::invalid_argument, "the object has been moved from");
    return object.state_;
  }
  template <class Public>
  static auto& state(Public& object) {
    return *pointer(object);
  }
  /// A matrix in the context of `origin`.
  template <class T>
  static Matrix<T> made_from(const Matrix<T>& origin, DistMatrix<Native<T>> matrix) {
    using State = typename Matrix<T>::State;
    return Matrix<T>(std::make_shared<State>(
        State{state(origin).runtime, std::move(matrix), "auto", 0, state(origin).was_dense}));
  }
  template <class T>
  static Vectors<T> made_from(const Matrix<T>& origin, DistVectors<Native<T>> vectors) {
    using State = typename Vectors<T>::State;
    return Vectors<T>(std::make_unique<State>(State{state(origin).runtime, std::move(vectors)}));
  }
};

/// This check is local, since a callback may run on one rank alone.
template <class MatrixState>
void require_idle(const MatrixState& state) {
  if (state.running_solvers == 0) return;
  fail(ErrorCode::invalid_argument,
       "a matrix cannot get new values from a callback of its own solver");
}

}  // namespace detail

template <class T>
struct Matrix<T>::State {
  std::shared_ptr<detail::Runtime> runtime;
  detail::DistMatrix<detail::Native<T>> matrix;
  std::string partition;  ///< As resolved; "auto" for a caller's own rows.
  double read_seconds;
  bool was_dense = false;  ///< It, or what it was made from, came from a dense file.
  detail::AssemblyPlan plan{};
  int running_solvers = 0;
};

template <class T>
struct Vectors<T>::State {
  std::shared_ptr<detail::Runtime> runtime;
  detail::DistVectors<detail::Native<T>> vectors;
};

}  // namespace strake
