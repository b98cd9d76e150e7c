#include "dist/api/callers_arrays.hpp"
#include "dist/io/vector_files.hpp"
#include "dist/matrix/dist_product.hpp"
#include "dist/matrix/value_range.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake {

using namespace detail;

namespace {

template <class T>
const Partition& partition_along(const DistMatrix<T>& matrix, Along along) {
  return along == Along::rows ? matrix.rows : matrix.columns;
}

/// Zeros, on which fill(vectors, matrix) is then called.
template <class State, class T, class Filler>
std::unique_ptr<State> filled(const char* call, const Matrix<T>& matrix, Count columns, Filler fill,
                              Along along = Along::rows) {
  const auto& like = Access::state(matrix);
  return like.runtime->enter(call, [&] {
    like.runtime->comm().require_same(std::to_string(columns), "the number of columns");
    auto state = std::make_unique<State>(
        State{like.runtime, {*like.runtime, partition_along(like.matrix, along), columns}});
    fill(state->vectors, like.matrix);
    return state;
  });
}

}  // namespace

template <class T>
Vectors<T>::Vectors(std::unique_ptr<State> state) : state_(std::move(state)) {}
template <class T>
Vectors<T>::Vectors(Vectors&& other) noexcept = default;
template <class T>
Vectors<T>& Vectors<T>::operator=(Vectors&& other) noexcept = default;
template <class T>
Vectors<T>::~Vectors() = default;

template <class T>
Vectors<T> Vectors<T>::zeros(const Matrix<T>& matrix, std::int64_t columns, Along along) {
  return Vectors(filled<State>(
      "making zeros", matrix, columns, [](auto& /*vectors*/, const auto& /*matrix*/) {}, along));
}

template <class T>
Vectors<T> Vectors<T>::ones(const Matrix<T>& matrix) {
  return Vectors(filled<State>("making ones", matrix, 1, [](auto& vectors, const auto& /*matrix*/) {
    for_each(vectors.runtime.device(), vectors.local_rows(),
             Fill<Native<T>>{Native<T>(1), vectors.values.data()});
  }));
}

template <class T>
Vectors<T> Vectors<T>::row_sums(const Matrix<T>& matrix) {
  return Vectors(filled<State>("making row sums", matrix, 1, [](auto& sums, const auto& a) {
    using N = Native<T>;
    Device& device = a.runtime.device();
    // 0 − A·(−1), as the residual sums the values as given and without cancellation.
    Buffer<N> minus_ones(device, a.local_columns());
    for_each(device, minus_ones.size(), Fill<N>{N(-1), minus_ones.data()});
    Buffer<Wide<N>> zeros(device, a.local_rows());
    Buffer<Wide<N>> exact(device, a.local_rows());
    zeros.zero();
    DistProduct<N> product(a, StorageChoice::csr);
    product.residual(zeros.data(), minus_ones.data(), exact.data());
    device.wait();
    sums.adopt(std::move(exact));
  }));
}

template <class T>
Vectors<T> Vectors<T>::random(const Matrix<T>& matrix, std::uint64_t seed) {
  return Vectors(
      filled<State>("making random vectors", matrix, 1, [&](auto& vectors, const auto& /*matrix*/) {
        for_each(vectors.runtime.device(), vectors.local_rows(),
                 FillRandom<Native<T>>{seed, vectors.first_row(), vectors.values.data()});
      }));
}

template <class T>
Vectors<T> Vectors<T>::from_host(const Matrix<T>& matrix, std::span<const T> values,
                                 std::int64_t columns, Along along) {
  return Vectors(filled<State>(
      "copying vectors", matrix, columns,
      [&](auto& vectors, const auto& /*matrix*/) { vectors.assign(copy_as<Native<T>>(values)); },
      along));
}

template <class T>
Vectors<T> Vectors<T>::copy_of(const Matrix<T>& matrix, ReadView<T> view, Along along) {
  return Vectors(filled<State>(
      "copying vectors", matrix, view.columns,
      [&](auto& vectors, const auto& /*matrix*/) {
        copy_in<T>(view, "the array", vectors);
        VectorCheck(vectors.runtime.device()).require_finite(vectors, "the vectors");
      },
      along));
}

template <class T>
Vectors<T> Vectors<T>::from_double(const Matrix<T>& matrix, ReadView<DoubleOf<T>> view,
                                   Along along) {
  return Vectors(filled<State>(
      "copying vectors", matrix, view.columns,
      [&](auto& vectors, const auto& /*matrix*/) {
        copy_in_from_double<T>(view, "the array", "the vectors", vectors);
      },
      along));
}

template <class T>
Vectors<T> Vectors<T>::read(const Matrix<T>& matrix, Input input, Along along) {
  const auto& like = Access::state(matrix);
  return Vectors(like.runtime->enter("reading vectors", [&] {
    Source& source = Access::state(input);
    if (source.runtime() != like.runtime) {
      fail(ErrorCode::invalid_argument, "{} was opened in another context", source.name());
    }
    return std::make_unique<State>(
        State{like.runtime, read_vectors<Native<T>>(source, partition_along(like.matrix, along))});
  }));
}

template <class T>
std::int64_t Vectors<T>::columns() const {
  return Access::state(*this).vectors.columns;
}

template <class T>
std::vector<T> Vectors<T>::to_host() const {
  const State& state = Access::state(*this);
  const auto& values = state.vectors.values;
  std::vector<T> host(values.size());
  state.runtime->device().transfer(host.data(), values.data(), values.bytes());
  return host;
}

template <class T>
void Vectors<T>::write(const std::string& path) const {
  const State& state = Access::state(*this);
  state.runtime->enter("writing vectors", [&] { write_vectors(state.vectors, path); });
}

template <class T>
void Vectors<T>::check_writable(const std::string& path) const {
  const State& state = Access::state(*this);
  state.runtime->enter("checking an output", [&] { probe_vector_file(state.vectors, path); });
}

STRAKE_INSTANTIATE_PUBLIC(Vectors)

}  // namespace strake
